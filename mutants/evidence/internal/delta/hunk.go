package delta

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A differ finds the hunks of one declaration, as edits that put the base's
// statements back into the head.
type differ struct {
	base, head *file
	hunks      []mutant.Edit
}

// A block is a list of statements, with the place of what holds them.
type block struct {
	from, to token.Pos
	list     []ast.Stmt
}

// blocks returns the outermost blocks of n: bodies, those of function literals too.
func blocks(n ast.Node) (found []block) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			found = append(found, block{n.Lbrace + 1, n.Rbrace, n.List})
		case *ast.CaseClause:
			found = append(found, block{n.Colon + 1, n.End(), n.Body})
		case *ast.CommClause:
			found = append(found, block{n.Colon + 1, n.End(), n.Body})
		default:
			return true
		}
		return false
	})
	return found
}

// parts returns the tokens of n outside its blocks, and those within.
func (f *file) parts(n ast.Node) (header, bodies string) {
	done := n.Pos()
	for _, b := range blocks(n) {
		header, bodies = header+tokens(f.between(done, b.from)), bodies+"{ "+tokens(f.between(b.from, b.to))
		done = b.to
	}
	return header + tokens(f.between(done, n.End())), bodies
}

// keys line statements up, the surest way first: a statement is the same, or
// has the same header, or the same bodies.
var keys = []func(header, bodies string) string{
	func(header, bodies string) string { return header + bodies },
	func(header, _ string) string { return header },
	func(header, bodies string) string {
		if bodies == "" {
			return header
		}
		return bodies
	},
}

func (f *file) keysOf(list []ast.Stmt, key func(header, bodies string) string) (all []string) {
	for _, stmt := range list {
		all = append(all, key(f.parts(stmt)))
	}
	return all
}

// statement compares two statements that stand for each other.
func (d *differ) statement(old, now ast.Stmt) {
	if match.Equal(old, now) {
		return
	}
	was, _ := d.base.parts(old)
	is, bodies := d.head.parts(now)
	whole := was != is || bodies == ""
	if whole {
		d.hunks = append(d.hunks, d.head.edit(now.Pos(), now.End(), d.base.source(old)))
	}
	d.bodies(old, now, whole)
}

// bodies compares block with block. Under another header, a body that has
// nothing of the old one left is no hunk of its own.
func (d *differ) bodies(old, now ast.Node, otherHeader bool) {
	was, is := blocks(old), blocks(now)
	if len(was) != len(is) {
		return
	}
	for i := range is {
		if !otherHeader || d.related(was[i].list, is[i].list) {
			d.list(was[i].list, is[i].list, 0, is[i].from, token.NoPos)
		}
	}
}

func (d *differ) related(old, now []ast.Stmt) bool {
	headers := map[string]bool{}
	for _, header := range d.base.keysOf(old, keys[1]) {
		headers[header] = true
	}
	return slices.ContainsFunc(d.head.keysOf(now, keys[1]), func(header string) bool { return headers[header] })
}

// list lines up two lists by the keys from level on. In the head, the list
// begins at after, and next is the statement that follows it, if there is one.
func (d *differ) list(old, now []ast.Stmt, level int, after, next token.Pos) {
	if level == len(keys) {
		d.gap(old, now, after, next)
		return
	}
	gaps := lcs.DiffLines(d.base.keysOf(old, keys[level]), d.head.keysOf(now, keys[level]))
	i, j := 0, 0
	for _, gap := range append(gaps, lcs.Diff{Start: len(old), End: len(old), ReplStart: len(now), ReplEnd: len(now)}) {
		for ; i < gap.Start; i, j = i+1, j+1 {
			d.statement(old[i], now[j])
			after = now[j].End()
		}
		follows := next
		if i, j = gap.End, gap.ReplEnd; j < len(now) {
			follows = now[j].Pos()
		}
		if gap.Start < i || gap.ReplStart < j {
			d.list(old[gap.Start:i], now[gap.ReplStart:j], level+1, after, follows)
		}
	}
}

// gap makes hunks of statements that have nothing in common. As in a diff,
// simple statements on neighbouring lines stay together.
func (d *differ) gap(old, now []ast.Stmt, after, next token.Pos) {
	for i := 1; i < len(now) && len(old) == len(now); i++ {
		apart := strings.Count(d.head.between(now[i-1].End(), now[i].Pos()), "\n") > 1
		if apart || len(blocks(old[i-1])) > 0 && len(blocks(now[i-1])) > 0 || len(blocks(old[i])) > 0 && len(blocks(now[i])) > 0 {
			d.gap(old[:i], now[:i], after, next)
			d.gap(old[i:], now[i:], after, next)
			return
		}
	}
	var text string
	if len(old) > 0 {
		text = d.base.between(old[0].Pos(), old[len(old)-1].End())
	}
	switch {
	case len(old) == 1 && len(now) == 1:
		d.statement(old[0], now[0])
	case len(now) > 0:
		d.hunks = append(d.hunks, d.head.edit(now[0].Pos(), now[len(now)-1].End(), text))
	case next.IsValid():
		d.hunks = append(d.hunks, d.head.edit(next, next, text+d.head.lineBreak(next)))
	default:
		d.hunks = append(d.hunks, d.head.edit(after, after, d.base.lineBreak(old[0].Pos())+text))
	}
}

// lineBreak ends a line, and indents the next as the line of pos is.
func (f *file) lineBreak(pos token.Pos) string {
	before := f.text[:f.offset(pos)]
	line := before[strings.LastIndex(before, "\n")+1:]
	return "\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
