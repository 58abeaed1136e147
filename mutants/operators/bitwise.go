package operators

import (
	"go/ast"
	"go/token"

	"github.com/go-toolsmith/astcopy"
)

var bitwise = Operator{
	Name: "bitwise",
	Doc:  "& and |, << and >> are swapped, ^ and &^ become &, or a complement is dropped",
	Run: func(s *Site) {
		switch e := s.Node.(type) {
		case *ast.BinaryExpr:
			if !s.neutral(e.Op, e.Y) {
				s.swap(e, bitOperators)
			}
		case *ast.UnaryExpr:
			if e.Op == token.XOR {
				s.propose(astcopy.Expr(e.X))
			}
		}
	},
}

var bitOperators = map[token.Token]token.Token{
	token.AND: token.OR, token.OR: token.AND,
	token.SHL: token.SHR, token.SHR: token.SHL,
	token.XOR: token.AND, token.AND_NOT: token.AND,
}
