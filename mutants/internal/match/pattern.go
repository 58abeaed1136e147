// Package match finds Go code by its syntax, and words what replaces it.
//
// A [Pattern] is blind to layout, comments, trailing commas and redundant
// brackets. In it, $x stands for any expression, the same one each time. No
// tree is ever changed: a replacement is text for a range of bytes, or a new tree.
package match

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Pattern is a piece of Go: an expression, statements, declarations, case
// clauses, fields, or elements of a literal such as "Key: value".
type Pattern struct {
	text string
	// readings holds every way to parse text. "n = 1" is a statement, and also
	// a line of a const group.
	readings []reading
	// wildcards maps the offset of each $ in text to the name after it.
	wildcards map[int]string
}

// A reading is a run of neighbouring nodes.
type reading struct {
	nodes []ast.Node
	// start is the position of the pattern's first byte.
	start token.Pos
	// group, if set, is the keyword of the bracketed declaration that the
	// nodes must be in: "const n = 1" also matches within "const ( ... )".
	group token.Token
}

// A frame is code that makes a file of a pattern.
type frame struct {
	before, after string
	// depth is how many nodes enclose the pattern's, the file included.
	depth int
}

var (
	elements   = frame{"var _ = _{", "}", 4}
	statements = frame{"func _() {", "}", 3}
	frames     = []frame{
		elements,
		statements,
		{"", "", 1},
		{"func _() { switch {", "}}", 5},
		{"func _() { select {", "}}", 5},
		{"const (", ")", 2},
		{"type (", ")", 2},
		{"type _ struct {", "}", 5},
		{"type _ interface {", "}", 5},
	}
)

// Parse reads a pattern.
func Parse(text string) (*Pattern, error) {
	text, wildcards := trim(text)
	if text == "" {
		return nil, errors.New("there is no code in it")
	}
	// An underscore for each $ makes valid Go, and keeps the offsets.
	code := []byte(text)
	for offset := range wildcards {
		code[offset] = '_'
	}
	p := &Pattern{text: text, wildcards: wildcards}
	problem := errors.New("its brackets do not pair up")
	for _, f := range frames {
		r, err := f.read(string(code))
		if list := (scanner.ErrorList{}); f == statements && errors.As(err, &list) {
			problem = errors.New(list[0].Msg)
		}
		if len(r.nodes) == 0 {
			continue
		}
		p.readings = append(p.readings, r)
		if len(r.nodes) > 1 {
			continue
		}
		if f == elements && isExpression(r.nodes[0]) {
			break
		}
		if d, ok := r.nodes[0].(*ast.GenDecl); ok && !d.Lparen.IsValid() {
			p.readings = append(p.readings, reading{[]ast.Node{d.Specs[0]}, r.start, d.Tok})
		}
	}
	if p.readings == nil {
		return nil, problem
	}
	return p, nil
}

// String returns the pattern without the space and comments around it.
func (p *Pattern) String() string { return p.text }

// Wildcards returns the sorted names, without the $, of the wildcards in a
// pattern or a replacement.
func Wildcards(text string) []string {
	_, wildcards := trim(text)
	var names []string
	for _, name := range wildcards {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// read parses code within the frame. It gives no nodes for code that closes
// the frame's brackets and opens others.
func (f frame) read(code string) (reading, error) {
	before := "package p;" + f.before
	file, err := parser.ParseFile(token.NewFileSet(), "", before+code+f.after, parser.SkipObjectResolution)
	if err != nil {
		return reading{}, err
	}
	r := reading{start: file.FileStart + token.Pos(len(before))}
	end := r.start + token.Pos(len(code))
	escapes := false
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if n.End() <= r.start || n.Pos() >= end || isEmpty(n) {
			return false
		}
		if len(stack) == f.depth {
			r.nodes = append(r.nodes, n)
			escapes = escapes || n.Pos() < r.start || n.End() > end
			return false
		}
		escapes = escapes || n.Pos() >= r.start || n.End() < end
		return true
	})
	if escapes {
		return reading{}, nil
	}
	return r, nil
}

// wildcard returns the name of the wildcard that n is in reading r, or "".
func (p *Pattern) wildcard(r reading, n ast.Node) string {
	if id, ok := n.(*ast.Ident); ok {
		return p.wildcards[int(id.Pos()-r.start)]
	}
	return ""
}

// trim cuts the space, comments and separators from the ends of text, and
// finds the wildcards in what is left.
func trim(text string) (trimmed string, wildcards map[int]string) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	wildcards = map[int]string{}
	start, end := -1, 0
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			return text[max(start, 0):end], wildcards
		}
		if tok == token.SEMICOLON || tok == token.COMMA {
			continue
		}
		offset := file.Offset(pos)
		if start < 0 {
			start = offset
		}
		if tok == token.IDENT && offset > start && offset == end && text[offset-1] == '$' {
			wildcards[offset-1-start] = lit
		}
		if lit == "" {
			lit = tok.String()
		}
		end = min(offset+len(lit), len(text))
	}
}

// isExpression reports whether n can stand outside a composite literal.
func isExpression(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.KeyValueExpr, *ast.Ellipsis:
		return false
	case *ast.CompositeLit:
		return n.Type != nil
	}
	_, ok := n.(ast.Expr)
	return ok
}

func isEmpty(n ast.Node) bool {
	_, ok := n.(*ast.EmptyStmt)
	return ok
}
