package operators

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/go-toolsmith/astcopy"
)

var assign = Operator{
	Name: "assign",
	Doc:  "+= and -=, ++ and -- and similar pairs are swapped",
	Run: func(s *Site) {
		switch n := s.Node.(type) {
		case *ast.IncDecStmt:
			c := astcopy.IncDecStmt(n)
			c.Tok = assignments[n.Tok]
			s.propose(c)
		case *ast.AssignStmt:
			op, ok := assignments[n.Tok]
			if !ok || s.neutral(n.Tok, n.Rhs[0]) {
				return
			}
			if s.has(n.Lhs[0], types.IsString) {
				op = token.ASSIGN
			}
			c := astcopy.AssignStmt(n)
			c.Tok = op
			s.propose(c)
		}
	},
}

var assignments = map[token.Token]token.Token{
	token.INC: token.DEC, token.DEC: token.INC,
	token.ADD_ASSIGN: token.SUB_ASSIGN, token.SUB_ASSIGN: token.ADD_ASSIGN,
	token.MUL_ASSIGN: token.QUO_ASSIGN, token.QUO_ASSIGN: token.MUL_ASSIGN,
	token.REM_ASSIGN: token.QUO_ASSIGN,
	token.AND_ASSIGN: token.OR_ASSIGN, token.OR_ASSIGN: token.AND_ASSIGN,
	token.SHL_ASSIGN: token.SHR_ASSIGN, token.SHR_ASSIGN: token.SHL_ASSIGN,
	token.XOR_ASSIGN: token.AND_ASSIGN, token.AND_NOT_ASSIGN: token.AND_ASSIGN,
}
