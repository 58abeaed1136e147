package delta

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Reverts returns a mutant that undoes each changed declaration, and one for each
// hunk in it. It considers the files of the head for which takes returns true. No
// two of the mutants produce the same code.
func (c *Change) Reverts(takes func(file string) bool) (reverts []mutant.Mutant) {
	alike := map[string]int{}
	add := func(f *file, name string, edits []mutant.Edit) {
		e := edits[0]
		m := mutant.Mutant{Operator: mutant.RevertOperator, Func: name, Edits: edits}
		m.Before, m.After = f.text[e.Start:e.End], e.Text
		key := strings.Join([]string{f.dir(), name, tokens(m.Before), tokens(m.After)}, "\x00")
		hash := sha256.Sum256(fmt.Append(nil, key, alike[key]))
		alike[key]++
		m.ID = fmt.Sprintf("revert-%x", hash[:6])
		reverts = append(reverts, m)
	}
	mutable := func(f *file) bool { return !f.forTests && takes(f.name) && !ast.IsGenerated(f.syntax) }
	for _, p := range c.pairs {
		if !mutable(p.head.file) {
			continue
		}
		for _, e := range c.undo(p) {
			add(p.head.file, p.head.name(), c.complete(p, e))
		}
	}
	before := map[string]*file{}
	for _, f := range c.base {
		before[f.name] = f
	}
	for _, f := range c.head {
		if before[f.name] == nil || !mutable(f) {
			continue
		}
		// Only the import path may have changed, as from math/rand to crypto/rand.
		was := c.imports(before[f.name])
		for _, is := range f.syntax.Imports {
			if old := was[c.importName(is)]; old != nil && old.Path.Value != is.Path.Value {
				add(f, "import", []mutant.Edit{f.edit(is.Path.Pos(), is.Path.End(), old.Path.Value)})
			}
		}
	}
	slices.SortFunc(reverts, mutant.Compare)
	return reverts
}

// undo returns the edits that undo each hunk of a pair, and the edit that undoes them all.
func (c *Change) undo(p pair) (edits []mutant.Edit) {
	old, now := c.older(p), p.head
	if old == nil || onlyExtends(old.node, now.node) {
		return nil
	}
	d := differ{base: old.file, head: now.file}
	d.bodies(old.node, now.node, false)
	from, to := now.offset(now.node.Pos()), now.offset(now.node.End())
	seen := map[[sha256.Size]byte]bool{sha256.Sum256([]byte(now.tokens)): true}
	// Hunks come first. If one hunk is the entire change, it is the clearer of the two edits.
	for _, e := range append(d.hunks, restore(old, now)) {
		result := sha256.Sum256([]byte(tokens(now.text[from:e.Start] + e.Text + now.text[e.End:to])))
		if !seen[result] {
			seen[result] = true
			edits = append(edits, e)
		}
	}
	return edits
}

// restore returns the edit that puts back a whole declaration. If a function's
// signature is unchanged, the edit covers only the body, so the packages that
// import the function need not be built.
func restore(old, now *decl) mutant.Edit {
	was, _ := old.node.(*ast.FuncDecl)
	is, _ := now.node.(*ast.FuncDecl)
	haveBodies := is != nil && is.Body != nil && was.Body != nil
	if haveBodies && tokens(old.between(was.Pos(), was.Body.Pos())) == tokens(now.between(is.Pos(), is.Body.Pos())) {
		return now.edit(is.Body.Lbrace+1, is.Body.Rbrace, old.between(was.Body.Lbrace+1, was.Body.Rbrace))
	}
	return now.edit(now.node.Pos(), now.node.End(), old.source(old.node))
}

// onlyExtends reports whether an enumeration only gained or lost lines at its
// end, so that every other constant keeps its value.
func onlyExtends(old, now ast.Node) bool {
	was, ok1 := old.(*ast.GenDecl)
	is, ok2 := now.(*ast.GenDecl)
	if !ok1 || !ok2 {
		return false
	}
	n := min(len(was.Specs), len(is.Specs))
	return slices.EqualFunc(was.Specs[:n], is.Specs[:n], func(a, b ast.Spec) bool { return match.Equal(a, b) })
}

// complete returns e and the further edits that the old code needs in order to
// build. They restore removed declarations, and adjust the imports.
func (c *Change) complete(p pair, e mutant.Edit) []mutant.Edit {
	f := p.head.file
	edits := []mutant.Edit{e}
	oldImports := c.imports(p.base.file)
	var appendix string
	headName := func(id *ast.Ident) string { return cmp.Or(c.renamed[id.Name], id.Name) }
	for _, d := range c.needed(p.base.file, e.Text) {
		appendix += "\n" + d.keyword() + d.rewritten(headName) + "\n"
		maps.Copy(oldImports, c.imports(d.file))
	}
	if appendix != "" {
		edits = append(edits, mutant.Edit{File: f.name, Start: len(f.text), End: len(f.text), Text: appendix})
	}

	// Parsing a large file is slow. Skip it if no selector, and so no use of an import, changed.
	if !strings.Contains(f.text[e.Start:e.End]+e.Text+appendix, ".") {
		return edits
	}
	after := parse(f.name, mutant.Mutant{Edits: edits}.Apply(f.name, f.text))
	if after == nil {
		return edits
	}
	used, wasUsed := after.qualifiers(), f.qualifiers()
	imported := c.imports(f)
	for _, name := range slices.Sorted(maps.Keys(oldImports)) {
		if used[name] && !wasUsed[name] && imported[name] == nil {
			edits = append(edits, f.importing(name, oldImports[name]))
		}
	}
	for _, spec := range f.syntax.Imports {
		if name := c.importName(spec); wasUsed[name] && !used[name] && name != "C" {
			edits = append(edits, f.edit(spec.Pos(), spec.Path.Pos(), "_ "))
		}
	}
	return edits
}

// needed returns the removed declarations that code uses, directly or indirectly.
// The code comes from the base's file from.
func (c *Change) needed(from *file, code string) (found []*decl) {
	var gone []*decl
	removed := map[string]bool{}
	for _, d := range c.removed {
		if !d.forTests && d.dir() == from.dir() && !removed[d.name()] {
			gone = append(gone, d)
			removed[d.name()] = true
		}
	}
	used := map[string]bool{}
	for more := true; more; {
		for word := range strings.FieldsSeq(tokens(code)) {
			used[word] = word != "_"
		}
		code = ""
		gone = slices.DeleteFunc(gone, func(d *decl) bool {
			wanted := slices.ContainsFunc(d.names, func(id *ast.Ident) bool { return used[id.Name] })
			if removed[d.receiver] {
				wanted = used[d.receiver] // A type is restored with all its methods.
			}
			if wanted {
				found = append(found, d)
				code += "\n" + d.source(d.node)
			}
			return wanted
		})
		more = code != ""
	}
	return found
}

// importing returns an edit that adds an import. It uses the line of the package
// clause, so that no line number changes.
func (f *file) importing(name string, spec *ast.ImportSpec) mutant.Edit {
	return f.edit(f.syntax.Name.End(), f.syntax.Name.End(), "; import "+name+" "+spec.Path.Value)
}

// imports returns a file's imports, keyed by the names that they declare.
func (c *Change) imports(f *file) map[string]*ast.ImportSpec {
	specs := map[string]*ast.ImportSpec{}
	for _, spec := range f.syntax.Imports {
		if name := c.importName(spec); name != "_" && name != "." {
			specs[name] = spec
		}
	}
	return specs
}

func (c *Change) importName(spec *ast.ImportSpec) string {
	if spec.Name != nil {
		return spec.Name.Name
	}
	importPath, _ := strconv.Unquote(spec.Path.Value)
	return c.packageName(importPath)
}

// qualifiers returns the names that stand before a dot and are not declared in the file.
func (f *file) qualifiers() map[string]bool {
	names := map[string]bool{}
	for n := range ast.Preorder(f.syntax) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && !declaration(id).IsValid() {
				names[id.Name] = true
			}
		}
	}
	return names
}
