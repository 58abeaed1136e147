package delta

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// findRenames pairs the declarations that differ only in names. It records their
// new names, and those of renamed fields, in c.renamed.
func (c *Change) findRenames(scope func(*decl) string) {
	unpaired := map[string]bool{}
	for _, d := range slices.Concat(c.removed, c.added) {
		for _, id := range d.names {
			unpaired[id.Name] = true
		}
	}
	// Several methods of a renamed type may have the same body, so first match
	// the declarations that kept their own name.
	for _, keepName := range []bool{true, false} {
		shape := func(d *decl) []string {
			return []string{tokens(d.rewritten(func(id *ast.Ident) string {
				if (unpaired[id.Name] || d.isLocal(id)) && (!keepName || id != d.names[0]) {
					return "_"
				}
				return id.Name
			}))}
		}
		for _, p := range c.pairBy(scope, shape) {
			c.recordRenames(p.base.names, p.head.names)
		}
	}
	for _, p := range c.pairs {
		switch p.base.node.(type) {
		case *ast.TypeSpec:
			c.recordRenames(p.base.locals(), p.head.locals())
		case *ast.GenDecl:
			c.recordRenames(p.base.names, p.head.names)
		}
	}
}

func (c *Change) recordRenames(base, head []*ast.Ident) {
	for old, name := range renames(base, head) {
		if !slices.Contains(namesOf(base), name) && !slices.Contains(namesOf(head), old.Name) {
			c.renamed[old.Name] = name
		}
	}
}

// renames aligns two lists of declared names. It returns the new name for each
// identifier of base whose counterpart in head has a different name.
func renames(base, head []*ast.Ident) map[*ast.Ident]string {
	names := map[*ast.Ident]string{}
	for _, gap := range lcs.DiffLines(namesOf(base), namesOf(head)) {
		if gap.End-gap.Start != gap.ReplEnd-gap.ReplStart {
			continue
		}
		for i, old := range base[gap.Start:gap.End] {
			if name := head[gap.ReplStart+i].Name; name != "_" {
				names[old] = name
			}
		}
	}
	return names
}

func namesOf(ids []*ast.Ident) (names []string) {
	for _, id := range ids {
		names = append(names, id.Name)
	}
	return names
}

// locals returns the parameters, variables, labels and fields that d declares.
func (d *decl) locals() []*ast.Ident {
	return slices.DeleteFunc(identifiers(d.node), func(id *ast.Ident) bool {
		return declaration(id) != id.Pos() || !d.isLocal(id)
	})
}

// withHeadNames returns the base's text of a pair, with the names that the head
// uses. A rename then does not count as a change, and any part of the text fits
// into the head.
func (c *Change) withHeadNames(p pair) string {
	fieldKeys, selected := map[*ast.Ident]bool{}, map[*ast.Ident]bool{}
	for n := range ast.Preorder(p.base.node) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			selected[n.Sel] = true
		case *ast.CompositeLit:
			_, isMap := n.Type.(*ast.MapType)
			for _, element := range n.Elts {
				if keyed, ok := element.(*ast.KeyValueExpr); ok && !isMap {
					id, _ := keyed.Key.(*ast.Ident)
					fieldKeys[id] = true
				}
			}
		}
	}
	taken := map[string]bool{}
	for _, id := range identifiers(p.base.node) {
		taken[id.Name] = taken[id.Name] || !selected[id] && !fieldKeys[id]
	}
	locals := map[token.Pos]string{}
	for old, name := range renames(p.base.locals(), p.head.locals()) {
		// A name that is in use could capture other references, and hide a real change.
		if !taken[name] {
			locals[old.Pos()] = name
		}
	}
	aliases := map[string]string{}
	imported := c.imports(p.head.file)
	for old, was := range c.imports(p.base.file) {
		for name, is := range imported {
			if imported[old] == nil && is.Path.Value == was.Path.Value {
				aliases[old] = name
			}
		}
	}
	stillUsed := p.head.mentions()
	return p.base.rewritten(func(id *ast.Ident) string {
		switch {
		case p.base.isLocal(id) && !fieldKeys[id]:
			return cmp.Or(locals[declaration(id)], id.Name)
		case stillUsed[id.Name]:
			return id.Name
		case selected[id] || fieldKeys[id]:
			return cmp.Or(c.renamed[id.Name], id.Name)
		}
		return cmp.Or(aliases[id.Name], c.renamed[id.Name], id.Name)
	})
}

// rewritten returns the text of d with each identifier replaced by the result of name.
func (d *decl) rewritten(name func(*ast.Ident) string) string {
	var out strings.Builder
	done := d.node.Pos()
	for _, id := range identifiers(d.node) {
		out.WriteString(d.between(done, id.Pos()) + name(id))
		done = id.End()
	}
	return out.String() + d.between(done, d.node.End())
}
