package operators

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/go-toolsmith/astcopy"
)

var loop = Operator{
	Name: "loop",
	Doc:  "break and continue are swapped",
	Run: func(s *Site) {
		jump, ok := s.Node.(*ast.BranchStmt)
		if !ok || jump.Label == nil && !s.breaksLoop() {
			return
		}
		c := astcopy.BranchStmt(jump)
		switch jump.Tok {
		case token.BREAK:
			c.Tok = token.CONTINUE
		case token.CONTINUE:
			c.Tok = token.BREAK
		}
		s.propose(c)
	},
}

// breaksLoop reports whether an unlabeled break at the site would leave a loop. A break in a switch
// at the end of a loop does the same as continue, so it is not worth mutating.
func (s *Site) breaksLoop() bool {
	for _, n := range slices.Backward(s.Parents) {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.CaseClause, *ast.CommClause:
			return false
		}
	}
	return false
}
