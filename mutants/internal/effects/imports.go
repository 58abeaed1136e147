package effects

import (
	"go/ast"
	"iter"
	"path"
	"strconv"
)

// importNames has the paths of a file's imports, by the names that they seem to
// have. Several can have the name ".".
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

// origins returns a name, and the packages that it looks like a member of.
func (paths importNames) origins(n ast.Node) (from []string, name string) {
	switch n := n.(type) {
	case *ast.Ident:
		return paths["."], n.Name
	case *ast.SelectorExpr:
		if id, ok := n.X.(*ast.Ident); ok && paths[id.Name] != nil {
			return paths[id.Name], n.Sel.Name
		}
		return []string{""}, n.Sel.Name
	}
	return nil, ""
}

// selected yields each name under root that is taken from something, after the
// path of its package, or "" if it is a field or a method.
func (paths importNames) selected(root ast.Node) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for n := range ast.Preorder(root) {
			origins, name := paths.origins(n)
			for _, from := range origins {
				if !yield(from, name) {
					return
				}
			}
		}
	}
}
