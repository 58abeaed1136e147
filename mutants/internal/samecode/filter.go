package samecode

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxSize is the size in bytes of the largest function that is copied. Without a limit,
// the cost would grow with the square of the size.
const maxSize = 4000

// Promising reports whether a missed mutant is worth the time to compile it. The
// compiler does not know what a call returns or does. So it can only remove a change that
// never made a difference, a value that is not used, or a branch that is never taken.
func Promising(program *load.Program, o mutant.Outcome) bool {
	f, fn := function(program, o.Mutant)
	if fn == nil || fn.End()-fn.Pos() > maxSize {
		return false
	}
	edit := o.Edits[0]
	path, _ := astutil.PathEnclosingInterval(f.Syntax, f.Token.Pos(edit.Start), f.Token.Pos(edit.End))
	switch {
	case o.Status == mutant.NoCoverage:
		i := slices.IndexFunc(path, syntax.Is[*ast.IfStmt])
		return i >= 0 && isPlain(path[i].(*ast.IfStmt).Cond)
	case strings.HasPrefix(o.Reason, "no test made it differ"):
		return isPlain(path[0])
	}
	return isPlain(path[slices.IndexFunc(path, syntax.Is[ast.Stmt])])
}

// isPlain reports whether n only computes and assigns values, and has no use of nil.
// The code around it seldom shows whether a pointer or an error is nil.
func isPlain(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		switch n := n.(type) {
		case *ast.ReturnStmt, *ast.BranchStmt, *ast.SendStmt, *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				return false
			}
		case *ast.Ident:
			if n.Name == "nil" || n.Name == "err" {
				return false
			}
		case *ast.CallExpr:
			if id, ok := n.Fun.(*ast.Ident); !ok || types.Universe.Lookup(id.Name) == nil || id.Name == "panic" {
				return false
			}
		}
	}
	return true
}
