package operators

import (
	"go/ast"
	"go/token"

	"github.com/go-toolsmith/astcopy"
)

var negate = Operator{
	Name: "negate",
	Doc:  "a comparison or condition is negated, or a ! is dropped",
	Run: func(s *Site) {
		switch e := s.Node.(type) {
		case *ast.BinaryExpr:
			if _, ok := opposites[e.Op]; ok {
				s.swap(e, opposites)
				return
			}
		case *ast.UnaryExpr:
			if e.Op == token.NOT {
				s.propose(astcopy.Expr(e.X))
				return
			}
		}
		if s.isCondition() {
			s.propose(&ast.UnaryExpr{Op: token.NOT, X: astcopy.Expr(s.Node.(ast.Expr))})
		}
	},
}

var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL,
	token.LSS: token.GEQ, token.GEQ: token.LSS,
	token.GTR: token.LEQ, token.LEQ: token.GTR,
}

func (s *Site) isCondition() bool {
	switch p := s.parent().(type) {
	case *ast.IfStmt:
		return s.is(p.Cond)
	case *ast.ForStmt:
		return s.is(p.Cond)
	}
	return false
}
