package operators

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/go-toolsmith/astcopy"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// parent returns the nearest ancestor of the site that is not a parenthesized expression.
func (s *Site) parent() ast.Node {
	for _, n := range slices.Backward(s.Parents) {
		if _, ok := n.(*ast.ParenExpr); !ok {
			return n
		}
	}
	return nil
}

// is reports whether e is the site's node, ignoring parentheses.
func (s *Site) is(e ast.Expr) bool { return e != nil && ast.Unparen(e) == s.Node }

// swap proposes e with the operator that table gives for e.Op, if there is one.
func (s *Site) swap(e *ast.BinaryExpr, table map[token.Token]token.Token) {
	if op, ok := table[e.Op]; ok {
		c := astcopy.BinaryExpr(e)
		c.Op = op
		s.propose(c)
	}
}

// has reports whether e's type is a basic type with one of the properties.
func (s *Site) has(e ast.Expr, properties types.BasicInfo) bool {
	return syntax.Has(s.Info.TypeOf(e), properties)
}

// equals reports whether e is the constant number n.
func (s *Site) equals(e ast.Expr, n int64) bool {
	v := s.Info.Types[e].Value
	return v != nil && s.has(e, types.IsNumeric) && constant.Compare(v, token.EQL, constant.MakeInt64(n))
}

// callee returns the name of the called function, such as "len", "fmt.Errorf" or
// "(*sync.Mutex).Lock". It returns "" for a function value or a conversion.
func (s *Site) callee(call *ast.CallExpr) string {
	switch f := typeutil.Callee(s.Info, call).(type) {
	case *types.Func:
		return f.FullName()
	case *types.Builtin:
		return f.Name()
	}
	return ""
}

// results returns the result types of the innermost function around the site.
func (s *Site) results() *types.Tuple { return syntax.Results(s.Info, s.Parents) }

// returned returns the return statement of which the site is an operand, and the declared type of
// that result. It returns nil if there is no such statement.
func (s *Site) returned() (*ast.ReturnStmt, types.Type) {
	ret, ok := s.Parents[len(s.Parents)-1].(*ast.ReturnStmt)
	if !ok || len(ret.Results) != s.results().Len() {
		return nil, nil
	}
	return ret, s.results().At(slices.Index(ret.Results, s.Node.(ast.Expr))).Type()
}

func isError(t types.Type) bool {
	return t != nil && types.Identical(t, types.Universe.Lookup("error").Type())
}

func isDuration(t types.Type) bool { return t != nil && types.Unalias(t).String() == "time.Duration" }

// same reports whether two expressions have the same text.
func same(a, b ast.Expr) bool {
	return types.ExprString(ast.Unparen(a)) == types.ExprString(ast.Unparen(b))
}

func number(text string) *ast.BasicLit { return &ast.BasicLit{Kind: token.INT, Value: text} }
