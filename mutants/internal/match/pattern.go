// Package match finds Go code by its syntax, and builds the code that replaces it.
//
// A [Pattern] ignores layout, comments, trailing commas and redundant parentheses. In a pattern, $x
// matches any expression, and must match the same one each time. The package never modifies a
// syntax tree: a replacement is either text for a byte range or a new tree.
package match

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A Pattern is a fragment of Go code: an expression, statements, declarations, case clauses,
// fields, or elements of a literal such as "Key: value".
type Pattern struct {
	text string
	// readings holds every way to parse text. For example, "n = 1" is both a statement and a line
	// of a const group.
	readings []reading
	// wildcards maps the offset of each $ in text to the name after it.
	wildcards map[int]string
}

// A reading is one way to parse a pattern, as a list of adjacent nodes.
type reading struct {
	nodes []ast.Node
	// start is the position of the pattern's first byte.
	start token.Pos
	// group, if set, is the keyword of the grouped declaration that must contain the nodes. It lets
	// "const n = 1" match within "const ( ... )".
	group token.Token
}

// A wrapper is the code that must surround a pattern to make it a valid Go file.
type wrapper struct {
	before, after string
	// depth is the number of nodes that enclose the pattern, including the file.
	depth int
}

var (
	elements   = wrapper{"var _ = _{", "}", 4}
	statements = wrapper{"func _() {", "}", 3}
	wrappers   = []wrapper{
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

// Parse parses a pattern.
func Parse(text string) (*Pattern, error) {
	text, wildcards := trim(text)
	if text == "" {
		return nil, errors.New("there is no code in it")
	}
	// Replacing each $ with an underscore gives valid Go with the same offsets.
	code := []byte(text)
	for offset := range wildcards {
		code[offset] = '_'
	}
	p := &Pattern{text: text, wildcards: wildcards}
	problem := errors.New("its parentheses, brackets or braces are not balanced")
	for _, f := range wrappers {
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

// read parses code within the wrapper. It returns no nodes if code reaches outside the wrapper, as
// "a} + T{b" does.
func (f wrapper) read(code string) (reading, error) {
	before := "package p;" + f.before
	file, err := parser.ParseFile(token.NewFileSet(), "", before+code+f.after, parser.SkipObjectResolution)
	if err != nil {
		return reading{}, err
	}
	r := reading{start: file.FileStart + token.Pos(len(before))}
	end := r.start + token.Pos(len(code))
	escapes := false
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if n.End() <= r.start || n.Pos() >= end || syntax.Is[*ast.EmptyStmt](n) {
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

// trim removes spaces, comments and separators from both ends of text, and finds the wildcards in
// the rest.
func trim(text string) (trimmed string, wildcards map[int]string) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	wildcards = map[int]string{}
	start, end := -1, 0
	for t := range syntax.Scan(text) {
		if t.Kind == token.SEMICOLON || t.Kind == token.COMMA {
			continue
		}
		if start < 0 {
			start = t.Start
		}
		if t.Kind == token.IDENT && t.Start > start && t.Start == end && text[t.Start-1] == '$' {
			wildcards[t.Start-1-start] = t.Lit
		}
		end = min(t.Start+len(cmp.Or(t.Lit, t.Kind.String())), len(text))
	}
	return text[max(start, 0):end], wildcards
}

// isExpression reports whether n can stand outside a composite literal.
func isExpression(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.KeyValueExpr, *ast.Ellipsis:
		return false
	case *ast.CompositeLit:
		return n.Type != nil
	}
	return syntax.Is[ast.Expr](n)
}
