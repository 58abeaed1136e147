package named

import (
	"fmt"
	"go/ast"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxSiblings is the number of adjacent statements that an anchor may add on each side.
const maxSiblings = 4

// Anchor returns an entry that resolves to the same program as the generated mutant m. The entry's
// Path names the mutants.toml in the directory of m's file. Its Why is empty.
func (r *Resolver) Anchor(m mutant.Mutant, name string) (config.Entry, error) {
	if len(m.Edits) != 1 {
		return config.Entry{}, fmt.Errorf("mutant %s has %d edits, and only one can be named", m.ID, len(m.Edits))
	}
	edit := m.Edits[0]
	f, err := r.read(edit.File)
	if err != nil {
		return config.Entry{}, err
	}
	want := newFile(f.name, m.Apply(f.name, f.Text))
	dir := path.Dir(f.name)
	e := config.Entry{Name: name, Dir: dir, Path: path.Join(dir, config.FileName)}
	for spec := range f.anchors(edit) {
		if !utf8.ValidString(spec.Text + *spec.Replace) {
			continue
		}
		got, err := r.edit(e, spec)
		if err != nil || got.File != f.name {
			continue
		}
		if want.same(newFile(f.name, mutant.Mutant{Edits: []mutant.Edit{got}}.Apply(f.name, f.Text))) {
			e.Edit = spec
			return e, nil
		}
	}
	return config.Entry{}, fmt.Errorf("no anchor in %s gives mutant %s: write its entry by hand", f.name, m.ID)
}

// anchors yields the ways to describe an edit in an entry, the most readable first.
func (f *file) anchors(edit mutant.Edit) iter.Seq[config.Edit] {
	texts := func(s span) (old, mutated string) {
		return unixLines(s.text()), unixLines(f.Text[s.start:edit.Start] + edit.Text + f.Text[edit.End:s.end])
	}
	return func(yield func(config.Edit) bool) {
		function := f.funcAt(edit.Start)
		for _, s := range f.around(edit) {
			find, replace := texts(s)
			if !strings.Contains(find+replace, "`") {
				find, replace = f.excerpt(s.start, find), f.excerpt(s.start, replace)
			}
			spec := config.Edit{Func: function, Find: find, Replace: &replace}
			if !yield(spec) {
				return
			}
			// Try again with the file's name, because several files can declare init.
			spec.File = path.Base(f.name)
			if !yield(spec) {
				return
			}
		}
		starts := f.lineStarts()
		first, last := f.line(edit.Start)-1, f.line(edit.End)
		for more := 0; more/2 < len(starts); more = max(1, 2*more) {
			text, replace := texts(span{f, starts[max(first-more, 0)], starts[min(last+more, len(starts)-1)]})
			if !yield(config.Edit{File: path.Base(f.name), Text: text, Replace: &replace}) {
				return
			}
		}
	}
}

// around returns the spans of syntax that contain an edit, the shortest first. It omits single
// names and literals, because a later change to the code could easily make them ambiguous.
func (f *file) around(edit mutant.Edit) []span {
	if f.Syntax == nil {
		return nil
	}
	var spans []span
	add := func(first, last ast.Node) {
		s := span{f, f.Offset(first.Pos()), f.Offset(last.End())}
		if s.start <= edit.Start && edit.End <= s.end {
			spans = append(spans, s)
		}
	}
	for _, n := range f.enclosing(edit.Start, edit.End) {
		switch n.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.BlockStmt, *ast.File:
		default:
			add(n, n)
		}
		for _, nodes := range match.Lists(n) {
			i := slices.IndexFunc(nodes, func(n ast.Node) bool { return f.Offset(n.End()) > edit.Start })
			j := slices.IndexFunc(nodes, func(n ast.Node) bool { return f.Offset(n.End()) >= edit.End })
			if i < 0 || j < 0 {
				continue
			}
			if !syntax.Is[ast.Stmt](nodes[i]) {
				continue
			}
			for from := max(i-maxSiblings, 0); from <= i; from++ {
				for to := max(j, from+1); to < min(j+1+maxSiblings, len(nodes)); to++ {
					add(nodes[from], nodes[to])
				}
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return (a.end - a.start) - (b.end - b.start) })
	return slices.Compact(spans)
}
