package named

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A draft is a mutant to which repairs may still add edits.
type draft struct {
	mutant.Mutant
	sources map[string]string
}

// text returns the mutated text of a file.
func (d *draft) text(name string) string { return d.Apply(name, d.sources[name]) }

// A placed edit is an edit together with the range of its text in the mutated file.
type placed struct {
	*mutant.Edit
	start, end int
}

// placed returns the edits to a file, in order.
func (d *draft) placed(name string) []placed {
	var edits []placed
	for i := range d.Edits {
		if d.Edits[i].File == name {
			edits = append(edits, placed{Edit: &d.Edits[i]})
		}
	}
	slices.SortStableFunc(edits, func(a, b placed) int { return byPosition(*a.Edit, *b.Edit) })
	growth := 0
	for i, e := range edits {
		edits[i].start = e.Start + growth
		edits[i].end = edits[i].start + len(e.Text)
		growth = edits[i].end - e.End
	}
	return edits
}

// amend adds edits whose offsets refer to the mutated text. An edit inside an earlier edit becomes
// part of it. An edit that only partly overlaps an earlier edit is dropped.
func (d *draft) amend(fixes ...mutant.Edit) {
	slices.SortStableFunc(fixes, byPosition)
	for _, fix := range slices.Backward(fixes) {
		d.amendOne(fix)
	}
}

func (d *draft) amendOne(fix mutant.Edit) {
	growth := 0
	for _, e := range d.placed(fix.File) {
		switch {
		case e.start <= fix.Start && fix.End <= e.end:
			e.Text = e.Text[:fix.Start-e.start] + fix.Text + e.Text[fix.End-e.start:]
			return
		case e.end <= fix.Start:
			growth = e.end - e.End
		case e.start < fix.End:
			return
		}
	}
	fix.Start, fix.End = fix.Start-growth, fix.End-growth
	d.Edits = append(d.Edits, fix)
}

// keepLines preserves the line numbers of the code after each edit, because tests can see them. It
// adds blank lines where it can, and line directives elsewhere.
func (d *draft) keepLines(f *file) {
	edits := d.placed(f.name)
	growth := func(e placed) int { return strings.Count(e.Text, "\n") - strings.Count(f.Text[e.Start:e.End], "\n") }
	if !slices.ContainsFunc(edits, func(e placed) bool { return growth(e) != 0 }) {
		return
	}
	text := d.text(f.name)
	tokens := tokenize(text)
	var fixes []mutant.Edit
	extra := 0
	for i, e := range edits {
		extra += growth(e)
		limit := len(text)
		if i+1 < len(edits) {
			limit = edits[i+1].start
		}
		n, _ := slices.BinarySearchFunc(tokens, e.end, func(t lexeme, offset int) int { return t.start - offset })
		if extra == 0 || n == 0 || n == len(tokens) || tokens[n].start >= limit {
			continue
		}
		next := tokens[n].start
		if strings.HasPrefix(text[next:], `"C"`) {
			continue
		}
		gap := max(tokens[n-1].end, e.end-1)
		lineBreak := strings.Index(text[gap:next], "\n")
		if extra < 0 && lineBreak >= 0 {
			fixes = append(fixes, insert(f.name, gap+lineBreak+1, f.withEndings(strings.Repeat("\n", -extra))))
		} else {
			was := f.fset.Position(f.Syntax.FileStart + token.Pos(next-e.end+e.End))
			directive := fmt.Sprintf("/*line :%d:%d*/", was.Line, max(was.Column, 1))
			if text[next-1] == '/' {
				directive = " " + directive
			}
			fixes = append(fixes, insert(f.name, next, directive))
		}
		extra = 0
	}
	d.amend(fixes...)
}

func insert(name string, offset int, text string) mutant.Edit {
	return mutant.Edit{File: name, Start: offset, End: offset, Text: text}
}

// A lexeme is the byte range of a token.
type lexeme struct{ start, end int }

// tokenize returns the tokens of text, without comments and implicit semicolons. It also omits the
// keyword import, so that keepLines sees the "C" that follows a cgo preamble.
func tokenize(text string) []lexeme {
	var tokens []lexeme
	for t := range syntax.Scan(text) {
		switch {
		case t.Kind == token.IMPORT, t.Lit == "\n":
		case t.Kind == token.STRING && t.Lit[0] == '`': // the scanner drops carriage returns from raw strings
			tokens = append(tokens, lexeme{t.Start, t.Start + strings.Index(text[t.Start+1:], "`") + 2})
		default:
			tokens = append(tokens, lexeme{t.Start, t.Start + max(len(t.Lit), 1)})
		}
	}
	return tokens
}
