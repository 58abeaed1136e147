package operators

import (
	"go/ast"
	"go/token"

	"github.com/go-toolsmith/astcopy"
)

var logic = Operator{
	Name: "logic",
	Doc:  "&& and || are swapped, or an operand is dropped",
	Run: func(s *Site) {
		e, ok := s.Node.(*ast.BinaryExpr)
		if !ok || e.Op != token.LAND && e.Op != token.LOR {
			return
		}
		s.swap(e, map[token.Token]token.Token{token.LAND: token.LOR, token.LOR: token.LAND})
		s.propose(astcopy.Expr(e.X))
		// In a chain such as a && b && c, the left operand's own mutants drop a and b.
		if left, ok := e.X.(*ast.BinaryExpr); !ok || left.Op != e.Op {
			s.propose(astcopy.Expr(e.Y))
		}
	},
}
