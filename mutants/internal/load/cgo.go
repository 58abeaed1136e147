package load

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"
)

// IsCgoExportError reports whether err is the harmless error that the type checker reports for each
// use of a lower-case name from package C.
func IsCgoExportError(err error) bool {
	return strings.HasSuffix(err.Error(), " not exported by package C")
}

// fakeC returns a package "C" that declares the names that cgo generated for pkg. With it, the
// user's own files can be type-checked and therefore mutated.
func (pkg *Package) fakeC() *types.Package {
	p := pkg.Program
	c := types.NewPackage("C", "C")
	defer c.MarkComplete()
	loaded, err := packages.Load(p.config(packages.NeedCompiledGoFiles, false), pkg.PkgPath)
	if err != nil || len(loaded) != 1 {
		return c // the names are then reported as undefined
	}
	var files []*ast.File
	for _, path := range loaded[0].CompiledGoFiles {
		f := &File{Name: path, Path: path}
		if pkg.read(f) == nil {
			files = append(files, f.Syntax)
		}
	}
	scope := pkg.checkFiles(files, nil, (*Package).Checked).Types.Scope()
	for _, name := range scope.Names() {
		kind, short, _ := strings.Cut(strings.TrimPrefix(name, "_C"), "_")
		switch obj := scope.Lookup(name).(type) {
		case *types.TypeName:
			if kind == "type" {
				c.Scope().Insert(types.NewTypeName(0, c, short, obj.Type()))
			}
		case *types.Const:
			if strings.HasSuffix(kind, "const") {
				c.Scope().Insert(types.NewConst(0, c, short, obj.Type(), obj.Val()))
			}
		case *types.Var:
			if pointer, ok := obj.Type().(*types.Pointer); ok && kind == "var" {
				c.Scope().Insert(types.NewVar(0, c, short, pointer.Elem()))
			}
		case *types.Func:
			if short == "_CMalloc" {
				short = "malloc"
			}
			if kind == "func" {
				c.Scope().Insert(types.NewVar(0, c, short, obj.Type()))
			}
		}
	}
	return c
}

// UsesCgo reports whether a file of the package imports "C". If so, its types are approximate, and
// a type error does not mean that the package fails to build.
func (pkg *Package) UsesCgo() bool {
	for _, f := range pkg.Files {
		for _, spec := range f.Syntax.Imports {
			if spec.Path.Value == `"C"` {
				return true
			}
		}
	}
	return false
}
