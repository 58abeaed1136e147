package named

import (
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A draft is a mutant that is still gaining edits.
type draft struct {
	mutant.Mutant
	sources map[string]string
}

// text returns the mutated text of a file.
func (d *draft) text(name string) string { return d.Apply(name, d.sources[name]) }

// A placed edit knows where its text stands in the mutated file.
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

// amend adds edits whose offsets are in the mutated text. One that falls
// within an earlier edit becomes part of it; one that straddles is dropped.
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

// keepLines makes the code after each edit keep its line numbers, which tests
// can see. Blank lines do it where they can, and a line directive elsewhere.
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
		if lineBreak := strings.Index(text[gap:next], "\n"); extra < 0 && lineBreak >= 0 {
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

// A lexeme is the range of a token.
type lexeme struct{ start, end int }

// tokenize leaves out comments and implied semicolons. It also leaves out the
// word import, so that keepLines sees the "C" below a comment that is C code.
func tokenize(text string) []lexeme {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	var tokens []lexeme
	for {
		pos, tok, lit := s.Scan()
		start := file.Offset(pos)
		switch {
		case tok == token.EOF:
			return tokens
		case tok == token.IMPORT, lit == "\n":
		case tok == token.STRING && lit[0] == '`': // lit lacks carriage returns
			tokens = append(tokens, lexeme{start, start + strings.Index(text[start+1:], "`") + 2})
		default:
			tokens = append(tokens, lexeme{start, start + max(len(lit), 1)})
		}
	}
}
