package load

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"
	"strings"
)

// TouchesState reports whether the declaration at an offset of the file seems
// to use something that outlasts a test: a variable of the package that is
// changed after it is initialised, the environment, or a file that is written.
// It goes by names alone.
func (f *File) TouchesState(offset int) bool {
	decls := f.Syntax.Decls
	i := sort.Search(len(decls), func(i int) bool { return f.Offset(decls[i].End()) > offset })
	return i < len(decls) && f.stateful()[i]
}

func (f *File) findStateful() []bool {
	changed := f.Package.changed()
	stateful := make([]bool, len(f.Syntax.Decls))
	for i, decl := range f.Syntax.Decls {
		for n := range ast.Preorder(decl) {
			if id, ok := n.(*ast.Ident); ok && changed[id.Name] {
				stateful[i] = true
			}
		}
		for path, name := range f.selected(decl) {
			stateful[i] = stateful[i] || begins(name, sharing[path]) || begins(name, settings[path])
		}
	}
	return stateful
}

// settings has, by package, how the names begin that change a whole process.
var settings = map[string][]string{"os": {"Setenv", "Unsetenv", "Clearenv", "Chdir"}}

func begins(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// findChanged returns the package's variables that a function, of the package
// or of its tests, assigns to, takes the address of, or calls a method on.
func (pkg *Package) findChanged() map[string]bool {
	// fixed says that a variable's methods change nothing.
	declared, fixed := map[string]bool{}, map[string]bool{}
	for _, f := range pkg.Files {
		for _, decl := range f.Syntax.Decls {
			gen, ok := decl.(*ast.GenDecl)
			for i := 0; ok && gen.Tok == token.VAR && i < len(gen.Specs); i++ {
				spec := gen.Specs[i].(*ast.ValueSpec)
				for _, name := range spec.Names {
					declared[name.Name] = name.Name != "_"
					for path := range f.selected(spec) {
						fixed[name.Name] = fixed[name.Name] || slices.Contains([]string{"regexp", "errors", "reflect", "strings", "unicode"}, path)
					}
				}
			}
		}
	}
	changed := map[string]bool{}
	for _, variant := range pkg.program.variants[pkg.Dir] {
		for _, f := range variant.Files {
			for _, decl := range f.Syntax.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "init" && f.Package == variant {
					eachChange(fn, func(name string, byMethod bool) {
						changed[name] = changed[name] || declared[name] && (!byMethod || !fixed[name])
					})
				}
			}
		}
	}
	return changed
}

func eachChange(fn *ast.FuncDecl, yield func(name string, byMethod bool)) {
	// Any name on the way may be the variable, as in pkg.Var.field[i].
	var names func(e ast.Expr, byMethod bool)
	names = func(e ast.Expr, byMethod bool) {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			yield(e.Name, byMethod)
		case *ast.SelectorExpr:
			yield(e.Sel.Name, byMethod)
			names(e.X, byMethod)
		case *ast.IndexExpr:
			names(e.X, byMethod)
		case *ast.StarExpr:
			names(e.X, byMethod)
		}
	}
	for n := range ast.Preorder(fn) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i := 0; n.Tok != token.DEFINE && i < len(n.Lhs); i++ {
				names(n.Lhs[i], false)
			}
		case *ast.IncDecStmt:
			names(n.X, false)
		case *ast.SendStmt:
			names(n.Chan, false)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				names(n.X, false)
			}
		case *ast.CallExpr:
			if method, ok := n.Fun.(*ast.SelectorExpr); ok {
				names(method.X, true)
			}
		}
	}
}
