package operators

import (
	"go/ast"
	"go/token"

	"github.com/go-toolsmith/astcopy"
)

var branch = Operator{
	Name: "branch",
	Doc:  "the body of an if, an else, a range or a case is emptied",
	Run: func(s *Site) {
		switch n := s.Node.(type) {
		case *ast.BlockStmt:
			switch s.parent().(type) {
			case *ast.IfStmt, *ast.RangeStmt:
				s.propose(&ast.BlockStmt{})
			}
		case *ast.CaseClause:
			if !onlyBreaks(n.Body) {
				s.propose(&ast.CaseClause{List: astcopy.ExprList(n.List)})
			}
		case *ast.CommClause:
			if !onlyBreaks(n.Body) {
				s.propose(&ast.CommClause{Comm: astcopy.Stmt(n.Comm)})
			}
		}
	},
}

// onlyBreaks reports whether the body of a case is a single break, which does nothing.
func onlyBreaks(body []ast.Stmt) bool {
	if len(body) != 1 {
		return false
	}
	jump, ok := body[0].(*ast.BranchStmt)
	return ok && jump.Tok == token.BREAK && jump.Label == nil
}
