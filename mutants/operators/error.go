package operators

import (
	"go/ast"
	"go/token"
	"regexp"

	"github.com/go-toolsmith/astcopy"
)

var swallowError = Operator{
	Name: "error",
	Doc:  "an error is swallowed, %w becomes %v, or errors.Is becomes ==",
	Run: func(s *Site) {
		if ret, result := s.returned(); ret != nil && isError(result) && s.fallibleCall(s.Node) == nil {
			s.propose(ast.NewIdent("nil"))
		}
		switch n := s.Node.(type) {
		case *ast.ReturnStmt:
			s.swallowCall(n)
		case *ast.BasicLit:
			s.unwrap(n)
		case *ast.CallExpr:
			if s.callee(n) == "errors.Is" && len(n.Args) == 2 {
				s.propose(&ast.BinaryExpr{X: astcopy.Expr(n.Args[0]), Op: token.EQL, Y: astcopy.Expr(n.Args[1])})
			}
		}
	},
}

// swallowCall turns `return f()` into a return of nil that still calls f.
func (s *Site) swallowCall(ret *ast.ReturnStmt) {
	if len(ret.Results) != 1 || s.fallibleCall(ret.Results[0]) == nil {
		return
	}
	s.propose(&ast.BlockStmt{List: []ast.Stmt{
		&ast.AssignStmt{Lhs: []ast.Expr{ast.NewIdent("_")}, Tok: token.ASSIGN, Rhs: astcopy.ExprList(ret.Results)},
		&ast.ReturnStmt{Results: []ast.Expr{ast.NewIdent("nil")}},
	}})
}

// fallibleCall returns n if it is a call that does not just create an error, and both the call and
// the enclosing function return only an error. Otherwise it returns nil.
func (s *Site) fallibleCall(n ast.Node) *ast.CallExpr {
	call, ok := n.(*ast.CallExpr)
	if !ok || s.results().Len() != 1 || !isError(s.results().At(0).Type()) ||
		!isError(s.Info.TypeOf(call)) || s.makesError(call) {
		return nil
	}
	return call
}

func (s *Site) makesError(call *ast.CallExpr) bool {
	name := s.callee(call)
	return name == "errors.New" || name == "fmt.Errorf"
}

var verbs = regexp.MustCompile(`%[%w]`)

func (s *Site) unwrap(format *ast.BasicLit) {
	call, ok := s.parent().(*ast.CallExpr)
	if !ok || s.callee(call) != "fmt.Errorf" || !s.is(call.Args[0]) {
		return
	}
	for _, at := range verbs.FindAllStringIndex(format.Value, -1) {
		if format.Value[at[0]:at[1]] == "%w" {
			c := astcopy.BasicLit(format)
			c.Value = c.Value[:at[0]] + "%v" + c.Value[at[1]:]
			s.propose(c)
		}
	}
}
