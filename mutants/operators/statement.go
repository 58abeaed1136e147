package operators

import (
	"go/ast"
	"go/token"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

var statement = Operator{
	Name: "statement",
	Doc:  "a call, assignment, send, go or defer is dropped",
	Run: func(s *Site) {
		switch n := s.Node.(type) {
		case *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				return
			}
		default:
			return
		}
		if syntax.InList(s.parent(), s.Node) {
			s.propose(&ast.EmptyStmt{})
		}
	},
}
