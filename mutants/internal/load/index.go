package load

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"iter"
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

// words returns the identifiers in a text.
func words(text string) map[string]bool {
	found := map[string]bool{}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	for _, kind, word := s.Scan(); kind != token.EOF; _, kind, word = s.Scan() {
		if kind == token.IDENT {
			found[word] = true
		}
	}
	return found
}

func (p *Program) indexViewers() map[string][]*Package {
	viewers := map[string][]*Package{}
	for _, pkg := range p.Packages {
		viewers[pkg.PkgPath] = append(viewers[pkg.PkgPath], pkg)
		for _, dep := range pkg.Imports {
			if p.source[dep] != nil {
				viewers[dep.PkgPath] = append(viewers[dep.PkgPath], pkg)
			}
		}
	}
	return viewers
}

// idents yields the identifiers of the files that have pkg as their Package.
// The parents are valid only until the next one.
func (pkg *Package) idents(yield func(f *File, parents []ast.Node, id *ast.Ident)) {
	for _, f := range pkg.Files {
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				yield(f, parents, id)
			}
			return f.Package == pkg
		})
	}
}

func (pkg *Package) indexWords() map[string]bool {
	found := map[string]bool{}
	pkg.idents(func(_ *File, _ []ast.Node, id *ast.Ident) { found[id.Name] = true })
	return found
}

func (pkg *Package) indexConstantUses() map[token.Pos][]place {
	uses, info := map[token.Pos][]place{}, pkg.Checked().Info
	pkg.idents(func(f *File, parents []ast.Node, id *ast.Ident) {
		if c, ok := info.Uses[id].(*types.Const); ok && c.Pkg() != nil {
			uses[c.Pos()] = append(uses[c.Pos()], place{f, slices.Concat(parents, []ast.Node{id})})
		}
	})
	return uses
}

// isTopLevel reports whether the node is a line of a top-level declaration.
func (p place) isTopLevel() bool { return len(p.path) == 3 }

// usesOf yields the uses of a constant that the node declares. It checks the
// types of only those packages in which the name occurs.
func (p place) usesOf(name *ast.Ident) iter.Seq[place] {
	return func(yield func(place) bool) {
		own := p.file.Package
		for _, pkg := range own.program.viewers()[own.PkgPath] {
			visible := pkg == own || p.isTopLevel() && (name.IsExported() || pkg.PkgPath == own.PkgPath)
			if !visible || !pkg.words()[name.Name] {
				continue
			}
			for _, use := range pkg.constantUses()[name.Pos()] {
				if !yield(use) {
					return
				}
			}
		}
	}
}
