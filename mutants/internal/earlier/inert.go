package earlier

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// inertPackages register nothing and start nothing when they are initialized. The list
// leaves out the packages that every test binary links.
var inertPackages = strings.Fields(`
	container/heap container/list container/ring encoding/base32 encoding/csv encoding/hex encoding/pem encoding/xml
	io/ioutil log log/internal maps math/big math/cmplx math/rand/v2 net/netip net/url testing/fstest testing/iotest
	text/scanner text/template text/template/parse unique weak
	github.com/stretchr/testify/assert github.com/stretchr/testify/require`)

func isInertPackage(pkg *packages.Package) bool { return slices.Contains(inertPackages, pkg.PkgPath) }

// isPredeclared reports whether declaring a name could change the meaning of old code.
// Any other name that old code uses is declared already, and cannot be declared again.
func isPredeclared(name string) bool { return types.Universe.Lookup(name) != nil }

// importName returns the name by which a file knows the package of an import.
func importName(f *load.File, spec *ast.ImportSpec) (name, path string) {
	path, _ = strconv.Unquote(spec.Path.Value)
	switch pkg := f.Package.Imports[path]; {
	case spec.Name != nil:
		return spec.Name.Name, path
	case pkg != nil:
		return pkg.Name, path
	}
	return "_", path
}

// isInertImport reports whether an import only gives a name to a package. The package
// is a part of its own.
func isInertImport(f *load.File, spec *ast.ImportSpec) bool {
	name, _ := importName(f, spec)
	return name != "_" && !isPredeclared(name) // a dot import declares only exported names
}

// isInertDecl reports whether a declaration runs no code before the tests, and hides no name.
func isInertDecl(f *load.File, decl ast.Decl) bool {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		return fn.Recv != nil || fn.Name.Name != "init" && !syntax.RunsTests(fn) && !isPredeclared(fn.Name.Name)
	}
	for _, spec := range decl.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if isPredeclared(spec.Name.Name) {
				return false
			}
		case *ast.ValueSpec:
			hides := func(id *ast.Ident) bool { return isPredeclared(id.Name) }
			acts := func(e ast.Expr) bool { return decl.(*ast.GenDecl).Tok == token.VAR && hasEffect(f, e) }
			if slices.ContainsFunc(spec.Names, hides) || slices.ContainsFunc(spec.Values, acts) {
				return false
			}
		}
	}
	return true
}

// hasEffect reports whether evaluating e may do more than compute a value. Without
// types, most conversions look like calls.
func hasEffect(f *load.File, e ast.Expr) (found bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			found = found || !syntax.Is[*ast.ArrayType](n.Fun) && !isErrorsNew(f, n.Fun)
		case *ast.UnaryExpr:
			found = found || n.Op == token.ARROW
		}
		return !syntax.Is[*ast.FuncLit](n)
	})
	return found
}

func isErrorsNew(f *load.File, fun ast.Expr) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		name, path := importName(f, spec)
		return path == "errors" && types.ExprString(fun) == name+".New"
	})
}

// extendsOldType reports whether any of the added declarations is a method of a type
// that is not among them. Old code can find such a method through an interface.
func extendsOldType(added map[load.Decl]bool) bool {
	type typeName struct{ pkg, name string }
	isNew := map[typeName]bool{}
	var receivers []typeName
	for d := range added {
		pkg := d.File.Syntax.Name.Name
		switch decl := d.Syntax().(type) {
		case *ast.FuncDecl:
			if decl.Recv != nil {
				receivers = append(receivers, typeName{pkg, receiverName(decl.Recv)})
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if t, ok := spec.(*ast.TypeSpec); ok && !t.Assign.IsValid() {
					isNew[typeName{pkg, t.Name.Name}] = true
				}
			}
		}
	}
	return slices.ContainsFunc(receivers, func(t typeName) bool { return !isNew[t] })
}

// receiverName returns the name of a receiver's type.
func receiverName(receiver *ast.FieldList) string {
	for _, field := range receiver.List {
		for n := range ast.Preorder(field.Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name
			}
		}
	}
	return ""
}
