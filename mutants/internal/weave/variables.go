package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// withImporters returns the files of the given packages and of all that depend on them, without test
// files. The go command has to compile those again anyway, so it costs little to watch their variables.
func withImporters(program *load.Program, given map[*load.Package]bool) (files []*load.File) {
	paths := map[string]bool{}
	for pkg := range given {
		paths[pkg.PkgPath] = true
	}
	for _, pkg := range program.Packages { // each comes after its imports
		for _, dep := range pkg.Imports {
			paths[pkg.PkgPath] = paths[pkg.PkgPath] || paths[dep.PkgPath]
		}
		for _, f := range pkg.Files {
			if paths[pkg.PkgPath] && f.Package == pkg && !f.IsTest() {
				files = append(files, f)
			}
		}
	}
	return files
}

// watchVariables appends a function that hands the file's package-level variables to the
// run time. A run can then record which tests change them; see [Events.ChangedBy].
func (f instrumenter) watchVariables() {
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
				if name.Name != "_" {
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
