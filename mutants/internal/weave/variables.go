package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// Watching a variable makes the go command compile its package again, and every package that
// depends on that package. These constants limit the bytes of source that are compiled for no other reason.
const (
	extraSource          = 200 << 10
	extraSourcePerMutant = 2 << 10
)

// watchPackages watches the variables of the mutated packages and of all that depend on them, since
// those are compiled again anyway. In other packages it watches the variables in [Options.MayChange],
// as far as the limits allow.
func (w *Woven) watchPackages(program *load.Program, mutated map[*load.Package]bool) {
	compiled := withImporters(program, mutated)
	watch := func(pkg *load.Package, wanted func(token.Pos) bool) {
		for _, f := range pkg.Files {
			if f.Package == pkg && !f.IsTest() {
				instrumenter{w.file(f)}.watchVariables(wanted)
			}
		}
	}
	// The other packages come first, so that their variables usually keep their numbers, and the build
	// cache can serve them.
	room := extraSource + extraSourcePerMutant*len(w.variants)
	for _, pkg := range slices.Backward(program.Packages) { // each comes before its imports
		if compiled[pkg.PkgPath] {
			continue
		}
		for _, f := range pkg.Files {
			room -= len(f.Text)
		}
		if room >= 0 && len(mutated) > 0 && w.opts.MayChange != nil && keepsInitOrder(pkg) {
			watch(pkg, w.opts.MayChange)
		}
	}
	for _, pkg := range program.Packages {
		if compiled[pkg.PkgPath] {
			watch(pkg, everyVariable)
		}
	}
}

// keepsInitOrder reports whether a package already depends on all that the run time imports. Otherwise
// importing the run time would put off its initialization, and other packages might get ahead of it.
func keepsInitOrder(pkg *load.Package) bool {
	for dep := range packages.Postorder([]*packages.Package{pkg.Package}) {
		if dep.PkgPath == "fmt" { // it depends on reflect and syscall
			return true
		}
	}
	return false
}

// withImporters returns the import paths of the given packages and of all that depend on them.
func withImporters(program *load.Program, given map[*load.Package]bool) map[string]bool {
	paths := map[string]bool{}
	for pkg := range given {
		paths[pkg.PkgPath] = true
	}
	for _, pkg := range program.Packages { // each comes after its imports
		for _, dep := range pkg.Imports {
			paths[pkg.PkgPath] = paths[pkg.PkgPath] || paths[dep.PkgPath]
		}
	}
	return paths
}

func everyVariable(token.Pos) bool { return true }

// watchVariables appends a function that hands the file's wanted package-level variables to the
// run time. A run can then record which tests change them; see [Events.ChangedBy].
func (f instrumenter) watchVariables(wanted func(token.Pos) bool) {
	if !f.weavable() || f.Package.UsesCgo() {
		return
	}
	var calls strings.Builder
	for _, decl := range f.Syntax.Decls {
		vars, ok := decl.(*ast.GenDecl)
		if !ok || vars.Tok != token.VAR {
			continue
		}
		for _, spec := range vars.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				if name.Name != "_" && wanted(name.Pos()) {
					fmt.Fprintf(&calls, "%s.Watch(%d, &%s);", f.woven.name, len(f.woven.variables), name.Name)
					f.woven.variables = append(f.woven.variables, name.Pos())
				}
			}
		}
	}
	if calls.Len() > 0 {
		f.insert(f.Syntax.Decls[len(f.Syntax.Decls)-1].End(), "; func init() {"+calls.String()+"}")
	}
}
