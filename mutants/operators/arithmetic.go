package operators

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/go-toolsmith/astcopy"
)

var arithmetic = Operator{
	Name: "arithmetic",
	Doc:  "+ and -, * and / are swapped, % becomes /, or a sign is dropped",
	Run: func(s *Site) {
		switch e := s.Node.(type) {
		case *ast.BinaryExpr:
			if !s.has(e, types.IsString) && !s.neutral(e.Op, e.Y) && !s.inDuration() {
				s.swap(e, inverses)
			}
		case *ast.UnaryExpr:
			if e.Op == token.SUB && s.Info.Types[e].Value == nil {
				s.propose(astcopy.Expr(e.X))
			}
		}
	},
}

var inverses = map[token.Token]token.Token{
	token.ADD: token.SUB, token.SUB: token.ADD,
	token.MUL: token.QUO, token.QUO: token.MUL,
	token.REM: token.QUO,
}

// neutral reports whether the right operand y gives the same result for op and for its inverse, as
// in x*1 and x/1.
func (s *Site) neutral(op token.Token, y ast.Expr) bool {
	switch op {
	case token.ADD, token.SUB, token.SHL, token.SHR,
		token.ADD_ASSIGN, token.SUB_ASSIGN, token.SHL_ASSIGN, token.SHR_ASSIGN:
		return s.equals(y, 0)
	case token.MUL, token.QUO, token.MUL_ASSIGN, token.QUO_ASSIGN:
		return s.equals(y, 1) || s.equals(y, -1)
	}
	return false
}
