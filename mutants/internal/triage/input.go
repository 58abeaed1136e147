package triage

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// maxHops is the number of local variables through which an input is usually followed.
const maxHops = 2

// hasInput reports whether a caller can probably choose the value of n, which is in the
// function that path leads into. That is so if n mentions a parameter, an exported field or
// a literal text. It is also so for a variable that is assigned only once, from such code.
// At most hops such variables are followed.
//
// A condition without an input is about the code's own state, and is often never true.
func (f *file) hasInput(path syntax.Path, n ast.Node, hops int) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BasicLit:
			found = found || n.Kind == token.CHAR || n.Kind == token.STRING
		case *ast.CallExpr:
			// The name of the function and its constant arguments are no input.
			if method, ok := n.Fun.(*ast.SelectorExpr); ok {
				found = found || f.hasInput(path, method.X, hops)
			}
			found = found || slices.ContainsFunc(n.Args, func(e ast.Expr) bool {
				return !syntax.Is[*ast.BasicLit](e) && f.hasInput(path, e, hops)
			})
			return false
		case *ast.SelectorExpr:
			found = found || n.Sel.IsExported() || f.hasInput(path, n.X, hops)
			return false
		case *ast.Ident:
			found = found || isParameter(path, n.Name)
			if !found && hops > 0 {
				sources := f.assigned(path[1])[n.Name]
				found = len(sources) == 1 && f.hasInput(path, sources[0], hops-1)
			}
		}
		return !found
	})
	return found
}

// isParameter reports whether a function on path has a parameter with the name.
func isParameter(path syntax.Path, name string) bool {
	hasName := func(f *ast.Field) bool {
		return slices.ContainsFunc(f.Names, func(id *ast.Ident) bool { return id.Name == name })
	}
	return slices.ContainsFunc(path, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return slices.ContainsFunc(n.Type.Params.List, hasName)
		case *ast.FuncLit:
			return slices.ContainsFunc(n.Type.Params.List, hasName)
		}
		return false
	})
}

// assigned returns the expressions from which the variables of decl get their values, by name.
func (f *file) assigned(decl ast.Node) map[string][]ast.Expr {
	if sources := f.assignments[decl]; sources != nil {
		return sources
	}
	sources := map[string][]ast.Expr{}
	note := func(target, source ast.Expr) {
		if id, ok := target.(*ast.Ident); ok {
			sources[id.Name] = append(sources[id.Name], source)
		}
	}
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				note(target, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.IncDecStmt:
			note(n.X, n.X)
		case *ast.RangeStmt:
			note(n.Key, n.X)
			note(n.Value, n.X)
		}
	}
	f.assignments[decl] = sources
	return sources
}
