package effects

import (
	"go/ast"
	"path"
	"slices"
	"strconv"
	"strings"
)

// names lists members of packages. It maps an import path to prefixes of names.
type names map[string][]string

func (list names) has(pkg, name string) bool {
	return slices.ContainsFunc(list[pkg], func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// importNames holds the paths of a file's imports, by the names that they seem to
// have. Several imports can have the name ".".
type importNames map[string][]string

func readImports(f *ast.File) importNames {
	paths := importNames{}
	for _, spec := range f.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		paths[name] = append(paths[name], imported)
	}
	return paths
}

// uses reports whether the code under root seems to use a member that is in list.
func (paths importNames) uses(root ast.Node, list names) bool {
	for n := range ast.Preorder(root) {
		var qualifier, name string
		switch n := n.(type) {
		case *ast.Ident:
			qualifier, name = ".", n.Name
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok {
				qualifier, name = id.Name, n.Sel.Name
			}
		}
		if slices.ContainsFunc(paths[qualifier], func(pkg string) bool { return list.has(pkg, name) }) {
			return true
		}
	}
	return false
}
