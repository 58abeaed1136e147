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

// A differ finds the hunks of one declaration. A hunk is a run of changed
// statements, given as the edit that puts the base's statements back into the head.
type differ struct {
	base, head *file
	hunks      []mutant.Edit
}

// A block is a list of statements, with the positions between which it stands.
type block struct {
	from, to token.Pos
	list     []ast.Stmt
}

// blocks returns the outermost blocks in n, including the bodies of function literals.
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

// parts returns the tokens of n that are outside its blocks, and the tokens inside them.
func (f *file) parts(n ast.Node) (header, bodies string) {
	done := n.Pos()
	for _, b := range blocks(n) {
		header += tokens(f.between(done, b.from))
		bodies += "{ " + tokens(f.between(b.from, b.to))
		done = b.to
	}
	return header + tokens(f.between(done, n.End())), bodies
}

// keys are the ways to match statements, the most certain first. Two statements
// match if they are the same, or have the same header, or have the same bodies.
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

// statement finds the hunks in two statements that have been matched.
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

// bodies finds the hunks in the corresponding blocks of two nodes. If the headers
// differ too, it skips a block that has no statement in common with the old block.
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

// related reports whether two lists have a statement with the same header.
func (d *differ) related(old, now []ast.Stmt) bool {
	headers := map[string]bool{}
	for _, header := range d.base.keysOf(old, keys[1]) {
		headers[header] = true
	}
	return slices.ContainsFunc(d.head.keysOf(now, keys[1]), func(header string) bool { return headers[header] })
}

// list matches the statements of two lists by keys[level:], and finds their hunks.
// In the head, the list begins at after. The position of the statement that follows
// the list is next, or token.NoPos if there is none.
func (d *differ) list(old, now []ast.Stmt, level int, after, next token.Pos) {
	if level == len(keys) {
		d.gap(old, now, after, next)
		return
	}
	gaps := lcs.DiffLines(d.base.keysOf(old, keys[level]), d.head.keysOf(now, keys[level]))
	i, j := 0, 0
	end := lcs.Diff{Start: len(old), End: len(old), ReplStart: len(now), ReplEnd: len(now)}
	for _, gap := range append(gaps, end) {
		for ; i < gap.Start; i, j = i+1, j+1 {
			d.statement(old[i], now[j])
			after = now[j].End()
		}
		follows := next
		i, j = gap.End, gap.ReplEnd
		if j < len(now) {
			follows = now[j].Pos()
		}
		if gap.Start < i || gap.ReplStart < j {
			d.list(old[gap.Start:i], now[gap.ReplStart:j], level+1, after, follows)
		}
	}
}

// gap makes hunks from two lists in which no statements match. As in a diff,
// simple statements on adjacent lines form one hunk.
func (d *differ) gap(old, now []ast.Stmt, after, next token.Pos) {
	compound := func(i int) bool { return len(blocks(old[i])) > 0 && len(blocks(now[i])) > 0 }
	for i := 1; i < len(now) && len(old) == len(now); i++ {
		apart := strings.Count(d.head.between(now[i-1].End(), now[i].Pos()), "\n") > 1
		if apart || compound(i-1) || compound(i) {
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

// lineBreak returns a newline followed by the indentation of the line that contains pos.
func (f *file) lineBreak(pos token.Pos) string {
	before := f.text[:f.offset(pos)]
	line := before[strings.LastIndex(before, "\n")+1:]
	return "\n" + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
