package effects

import (
	"go/ast"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// Each draw from the global source of package math/rand changes what later tests draw. That
// matters only if the source has a fixed seed. Otherwise they draw other numbers in each run anyway.

// randomSource stands for that source. To assign to it means to give it a seed that may be fixed.
var randomSource = Resource{Package: "math/rand"}

// usesRandomSource reports whether obj is a function that uses the global source.
func usesRandomSource(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Pkg().Path() == randomSource.Package && fn.Signature().Recv() == nil &&
		!strings.HasPrefix(fn.Name(), "New")
}

// ofRandomSource returns what the use of a function does to the global source.
func (u use) ofRandomSource(fn types.Object) access {
	if call := u.call(); fn.Name() != "Seed" || call != nil && u.isClock(call.Args[0]) {
		return reads
	}
	return assigns
}

// isClock reports whether e is the present time as a number, or a local variable that gets no other value.
func (u use) isClock(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	if !ok {
		return u.readsClock(e)
	}
	defined := false
	for n := range ast.Preorder(u.path[0]) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if i := slices.IndexFunc(n.Lhs, func(to ast.Expr) bool { return types.ExprString(to) == id.Name }); i >= 0 {
				if len(n.Lhs) != len(n.Rhs) || !u.readsClock(n.Rhs[i]) {
					return false
				}
				defined = defined || u.info.Defs[n.Lhs[i].(*ast.Ident)] == u.info.Uses[id]
			}
		case *ast.UnaryExpr:
			if types.ExprString(n) == "&"+id.Name {
				return false
			}
		}
	}
	return defined
}

// readsClock reports whether e is a chain of method calls that begins with time.Now().
func (u use) readsClock(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	if fn := typeutil.StaticCallee(u.info, call); fn != nil && fn.FullName() == "time.Now" {
		return true
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && slices.Contains([]string{"UTC", "Unix", "UnixNano"}, method.Sel.Name) && u.readsClock(method.X)
}

// seedsElsewhere reports whether the global source may get a fixed seed from something
// other than the project's code. That is another module, or the setting randautoseed.
func (s *Suite) seedsElsewhere() bool {
	const setting = "randautoseed"
	hasSetting := func(text string) bool { return strings.Contains(text, setting) }
	if hasSetting(os.Getenv("GODEBUG")) || slices.ContainsFunc(s.analysis.program.Env, hasSetting) {
		return true
	}
	for _, pkg := range s.analysis.program.Targets {
		if anyFile([]string{pkg.Module.GoMod}, hasSetting) {
			return true
		}
	}
	for f := range s.Files {
		if hasSetting(f.Text) {
			return true
		}
	}
	callsSeed := func(text string) bool { return strings.Contains(text, ".Seed(") }
	for _, pkg := range s.Deps {
		isOther := pkg.Module != nil && s.analysis.program.Source(pkg) == nil
		if isOther && pkg.Imports[randomSource.Package] != nil && anyFile(pkg.GoFiles, callsSeed) {
			return true
		}
	}
	return false
}
