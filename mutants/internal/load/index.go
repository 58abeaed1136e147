package load

import (
	"go/ast"
	"maps"
	"slices"
)

// A Decl identifies a top-level declaration by its file and its index there.
type Decl struct {
	File  *File
	Index int
}

// Syntax returns the declaration's syntax tree.
func (d Decl) Syntax() ast.Decl { return d.File.Syntax.Decls[d.Index] }

// References returns the top-level declarations that contain an identifier with
// the given name. It does not resolve identifiers, so it needs no types.
func (p *Program) References(name string) []Decl { return p.names()[name] }

func (p *Program) indexNames() map[string][]Decl {
	index := map[string][]Decl{}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		f := p.Files[name]
		for i, decl := range f.Syntax.Decls {
			here := Decl{f, i}
			for n := range ast.Preorder(decl) {
				if id, ok := n.(*ast.Ident); ok {
					if seen := index[id.Name]; len(seen) == 0 || seen[len(seen)-1] != here {
						index[id.Name] = append(seen, here)
					}
				}
			}
		}
	}
	return index
}
