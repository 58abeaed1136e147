package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/types/objectpath"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A library is a package of another module whose source is analyzed like that of the project; see
// [load.Program.Library]. It differs from the project in three ways. A trace cannot watch its variables.
// Packages that are not analyzed may use those variables too. Its initialization counts only for the
// tests that use a variable which that initialization uses.

// libraries holds the declarations of the libraries that have been read.
type libraries struct {
	mu        sync.Mutex
	byPackage map[*load.Package]func() []*declaration
}

// declarations returns the declarations of a library.
func (all *libraries) declarations(pkg *load.Package) []*declaration {
	all.mu.Lock()
	if all.byPackage[pkg] == nil {
		all.byPackage[pkg] = sync.OnceValue(func() (decls []*declaration) {
			for _, source := range pkg.Files {
				decls = append(decls, (&file{File: source, program: pkg.Program, inLibrary: true}).declarations()...)
			}
			return decls
		})
	}
	read := all.byPackage[pkg]
	all.mu.Unlock()
	return read()
}

// locate returns where the source declares an object that f uses, or [token.NoPos] if that source is
// not analyzed. If the object is in another library, locate returns that too.
func (f *file) locate(obj types.Object) (token.Pos, *load.Package) {
	if obj.Pkg() == f.Package.Checked().Types || declares(f.program, obj) {
		return obj.Pos(), nil
	}
	path := obj.Pkg().Path()
	// A type refers to all its methods, although a test may call only the harmless ones.
	if _, isType := obj.(*types.TypeName); isHarmless(path, obj.Name()) || isType && statelessMembers[path] != nil {
		return token.NoPos, nil
	}
	library := f.program.Library(path)
	if library == nil {
		return token.NoPos, nil
	}
	if fn, ok := obj.(*types.Func); ok {
		obj = fn.Origin()
	}
	inPackage, err := objectpath.For(obj)
	if err == nil {
		obj, err = objectpath.Object(library.Checked().Types, inPackage)
	}
	if err != nil {
		return token.NoPos, nil
	}
	return obj.Pos(), library
}

// locate is [file.locate] for an object that d uses. It adds to d.libraries.
func (d *declaration) locate(f *file, obj types.Object) token.Pos {
	at, library := f.locate(obj)
	if library != nil && !slices.Contains(d.libraries, library) {
		d.libraries = append(d.libraries, library)
	}
	return at
}

// linkInitializers moves the declarations of libraries from g.atInit to g.initializers.
func (g *graph) linkInitializers() {
	initializers := map[token.Pos][]*declaration{}
	g.atInit = slices.DeleteFunc(g.atInit, func(d *declaration) bool {
		if d.inLibrary {
			for r := range g.accesses(d) {
				initializers[r.Variable] = append(initializers[r.Variable], d)
			}
		}
		return d.inLibrary
	})
	g.initializers = initializers
}

// isWritten reports whether u is a slice of plain values that goes to a Write method, which must not change it.
func (u use) isWritten() bool {
	call, ok := u.parent().(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || call.Args[0] != u.node() || !holdsValues(u.info.TypeOf(call.Args[0])) {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "Write"
}
