package recheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A packageIndex finds the uses of constants in one build of a package. It covers only the files
// whose Package is that build, so that each file is indexed once.
type packageIndex struct {
	*load.Package
	names func() map[string]bool
	// uses maps the position of a constant's declaration to its uses.
	uses func() map[token.Pos][]location
}

func (c *Checker) indexPackages() map[string][]*packageIndex {
	importers := map[string][]*packageIndex{}
	for _, pkg := range c.program.Packages {
		index := &packageIndex{Package: pkg}
		index.names = sync.OnceValue(index.findNames)
		index.uses = sync.OnceValue(func() map[token.Pos][]location { return index.findUses(c) })
		importers[pkg.PkgPath] = append(importers[pkg.PkgPath], index)
		for _, dep := range pkg.Imports {
			if c.program.Source(dep) != nil {
				importers[dep.PkgPath] = append(importers[dep.PkgPath], index)
			}
		}
	}
	return importers
}

// eachIdent calls visit for each identifier. The parents are valid only during the call.
func (x *packageIndex) eachIdent(visit func(f *load.File, parents []ast.Node, id *ast.Ident)) {
	for _, f := range x.Files {
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				visit(f, parents, id)
			}
			return f.Package == x.Package
		})
	}
}

func (x *packageIndex) findNames() map[string]bool {
	found := map[string]bool{}
	x.eachIdent(func(_ *load.File, _ []ast.Node, id *ast.Ident) { found[id.Name] = true })
	return found
}

func (x *packageIndex) findUses(c *Checker) map[token.Pos][]location {
	uses := map[token.Pos][]location{}
	info := x.Checked().Info
	x.eachIdent(func(f *load.File, parents []ast.Node, id *ast.Ident) {
		if obj, ok := info.Uses[id].(*types.Const); ok && obj.Pkg() != nil {
			uses[obj.Pos()] = append(uses[obj.Pos()], location{syntax.PathTo(parents, id), f, c})
		}
	})
	return uses
}

// isTopLevel reports whether the node is a specification in a top-level declaration.
func (l location) isTopLevel() bool { return len(l.Path) == 3 }

// usesOf returns the uses of a constant that the node declares. It type-checks only the packages
// in which the name occurs.
func (l location) usesOf(name *ast.Ident) (uses []location) {
	own := l.file.Package
	for _, pkg := range l.checker.importers[own.PkgPath] {
		visible := pkg.Package == own || l.isTopLevel() && (name.IsExported() || pkg.PkgPath == own.PkgPath)
		if visible && pkg.names()[name.Name] {
			uses = append(uses, pkg.uses()[name.Pos()]...)
		}
	}
	return uses
}

// identifiers returns the set of identifiers in text.
func identifiers(text string) map[string]bool {
	found := map[string]bool{}
	for t := range syntax.Scan(text) {
		if t.Kind == token.IDENT {
			found[t.Lit] = true
		}
	}
	return found
}
