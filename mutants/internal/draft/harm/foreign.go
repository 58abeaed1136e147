package harm

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// foreign judges the code outside the project. The standard library is judged by lists.
// A package of another module is judged as a whole, by its syntax: it is harmless if
// everything that it names in other packages is.
type foreign struct {
	packages map[string]*packages.Package
	harmless map[*packages.Package]bool
	// calls caches mayCall, and holds the methods in the interfaces of harmless modules.
	calls map[string]bool
}

func newForeign(program *load.Program) *foreign {
	f := &foreign{
		packages: map[string]*packages.Package{}, harmless: map[*packages.Package]bool{}, calls: map[string]bool{},
	}
	for _, pkg := range program.Dependencies() {
		f.packages[pkg.PkgPath] = pkg
		if pkg.Module != nil && program.Source(pkg) == nil {
			f.harmless[pkg] = f.read(pkg) // its imports come before it
		}
	}
	return f
}

// harm returns the harm in a mention of a function, a method or a variable, or "".
func (f *foreign) harm(obj types.Object) string {
	_, isVar := obj.(*types.Var)
	if pkg := f.packages[obj.Pkg().Path()]; pkg != nil {
		if f.allows(pkg, memberName(obj)) || isVar && pkg.Module == nil && isError(obj.Type()) {
			return ""
		}
		if pkg.Module != nil {
			return "uses " + pkg.PkgPath + ", which is not shown to be harmless"
		}
	}
	return "uses " + QualifiedName(obj)
}

func (f *foreign) allows(pkg *packages.Package, member string) bool {
	if pkg.Module == nil {
		return isHarmlessStandard(pkg.PkgPath, member)
	}
	return f.harmless[pkg]
}

// mayCall reports whether harmless code outside the project may call methods of the
// given name through an interface.
func (f *foreign) mayCall(method string) bool {
	may, known := f.calls[method]
	if !known {
		may = matches(standardCalls, method)
		f.calls[method] = may
	}
	return may
}

// read reports whether a package of another module is harmless.
func (f *foreign) read(pkg *packages.Package) bool {
	for _, dep := range pkg.Imports {
		usable := f.harmless[dep] ||
			dep.Module == nil && (matches(harmlessPackages, dep.PkgPath) || harmlessMembers[dep.PkgPath] != nil)
		if !usable {
			return false
		}
	}
	var methods []string
	for _, name := range pkg.GoFiles {
		text, err := os.ReadFile(name)
		if err != nil || strings.Contains(string(text), "//go:linkname ") {
			return false
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil || !f.isHarmlessFile(pkg, file) {
			return false
		}
		for n := range ast.Preorder(file) {
			if n, ok := n.(*ast.InterfaceType); ok {
				for _, field := range n.Methods.List {
					for _, name := range field.Names {
						methods = append(methods, name.Name)
					}
				}
			}
		}
	}
	for _, method := range methods {
		f.calls[method] = true
	}
	return true
}

func (f *foreign) isHarmlessFile(pkg *packages.Package, file *ast.File) bool {
	imports := map[string]*packages.Package{}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		dep := pkg.Imports[importPath]
		switch {
		case dep == nil || spec.Name != nil && spec.Name.Name == ".":
			return false
		case spec.Name != nil:
			imports[spec.Name.Name] = dep
		default:
			imports[dep.Name] = dep
		}
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.GoStmt:
			return false
		case *ast.FuncDecl:
			if n.Body == nil {
				return false
			}
		case *ast.SelectorExpr:
			dep := imports[types.ExprString(n.X)]
			if dep != nil && !f.allows(dep, n.Sel.Name) || isExceptedMethod(n.Sel.Name) {
				return false
			}
		}
	}
	return true
}

// isExceptedMethod reports whether a harmless type of the standard library has a method
// of this name that is not harmless. Without types, the name alone must decide.
func isExceptedMethod(name string) bool {
	for _, members := range exceptions {
		for _, member := range members {
			if path.Ext(member) == "."+name {
				return true
			}
		}
	}
	return false
}
