package operators

import (
	"go/ast"
	"go/token"
	"go/types"
)

var boundary = Operator{
	Name: "boundary",
	Doc:  "a comparison is off by one: < and <=, > and >=",
	Run: func(s *Site) {
		if e, ok := s.Node.(*ast.BinaryExpr); ok && !s.clamps(e) {
			s.swap(e, boundaries)
		}
	},
}

var boundaries = map[token.Token]token.Token{
	token.LSS: token.LEQ, token.LEQ: token.LSS,
	token.GTR: token.GEQ, token.GEQ: token.GTR,
}

// clamps reports whether e is the condition of `if a > b { a = b }`. When a equals b, it makes no
// difference whether that body runs.
func (s *Site) clamps(e *ast.BinaryExpr) bool {
	cond, ok := s.parent().(*ast.IfStmt)
	if !ok || cond.Else != nil || len(cond.Body.List) != 1 || !s.has(e.X, types.IsInteger) {
		return false
	}
	set, ok := cond.Body.List[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return false
	}
	to, from := set.Lhs[0], set.Rhs[0]
	return same(to, e.X) && same(from, e.Y) || same(to, e.Y) && same(from, e.X)
}
