package operators

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/go-toolsmith/astcopy"
)

var constantValue = Operator{
	Name: "constant",
	Doc:  "a named constant is off by one or negated, or a duration is zero or doubled",
	Run: func(s *Site) {
		e, ok := s.Node.(ast.Expr)
		if !ok {
			return
		}
		parent, _ := s.Parents[len(s.Parents)-1].(ast.Expr)
		switch {
		case s.isFixedDuration(parent):
		case s.isFixedDuration(e):
			if s.isUnit(e) {
				return
			}
			// Multiplying keeps the type time.Duration, which a plain 0 would lose.
			s.propose(&ast.BinaryExpr{X: number("0"), Op: token.MUL, Y: astcopy.Expr(e)})
			s.propose(&ast.BinaryExpr{X: number("2"), Op: token.MUL, Y: astcopy.Expr(e)})
		case !s.isConstantValue():
		case s.neighbor(e) != nil:
			s.propose(s.neighbor(e))
		case s.has(e, types.IsNumeric):
			s.propose(&ast.BinaryExpr{X: astcopy.Expr(e), Op: token.ADD, Y: number("1")})
		case s.has(e, types.IsBoolean):
			s.propose(&ast.UnaryExpr{Op: token.NOT, X: astcopy.Expr(e)})
		}
	},
}

// isConstantValue reports whether the site is the complete value of a named constant.
func (s *Site) isConstantValue() bool {
	spec, ok := s.Parents[len(s.Parents)-1].(*ast.ValueSpec)
	if !ok || s.Info.Types[s.Node.(ast.Expr)].Value == nil {
		return false
	}
	_, ok = s.Info.Defs[spec.Names[0]].(*types.Const)
	return ok
}

func (s *Site) isFixedDuration(e ast.Expr) bool {
	tv := s.Info.Types[e]
	return tv.Value != nil && isDuration(tv.Type) && !s.equals(e, 0)
}

// isUnit reports whether the duration e is mutated elsewhere. The literal operator mutates plain
// numbers, and the package's own constants are mutated where they are declared.
func (s *Site) isUnit(e ast.Expr) bool {
	switch e.(type) {
	case *ast.BasicLit, *ast.Ident, *ast.UnaryExpr:
		return true
	}
	return false
}

// inDuration reports whether the site is, or is an operand of, a product such as 5 * time.Second.
// Tests cannot be expected to tell five seconds from six.
func (s *Site) inDuration() bool {
	for _, n := range []ast.Node{s.Node, s.parent()} {
		if e, ok := n.(*ast.BinaryExpr); ok && s.isFixedDuration(e) {
			return true
		}
	}
	return false
}
