package generate

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A lexeme is a token and its place in a text.
type lexeme struct {
	kind       token.Token
	text       string
	start, end int
}

// tokenize leaves out what is only layout: comments, and the commas and
// semicolons that stand before a closing bracket or the end.
func tokenize(text string) []lexeme {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	tokens := make([]lexeme, 0, len(text)/5+2)
	for {
		pos, kind, lit := s.Scan()
		if n := len(tokens); n > 0 && (tokens[n-1].kind == token.COMMA || tokens[n-1].kind == token.SEMICOLON) {
			switch kind {
			case token.RPAREN, token.RBRACK, token.RBRACE, token.EOF:
				tokens = tokens[:n-1]
			}
		}
		if kind == token.EOF {
			return tokens
		}
		t := lexeme{kind: kind, text: lit, start: file.Offset(pos)}
		if !kind.IsLiteral() {
			t.text = kind.String()
		}
		switch {
		case lit == "\n":
			// The line end stays in the gap after this semicolon.
			t.start = tokens[len(tokens)-1].end
			t.end = t.start
		case t.text[0] == '`':
			// The scanner drops carriage returns from a raw string.
			t.end = t.start + strings.IndexByte(text[t.start+1:], '`') + 2
		default:
			t.end = t.start + len(t.text)
		}
		tokens = append(tokens, t)
	}
}

func alike(a, b lexeme) bool { return a.text == b.text }

func joined(tokens []lexeme) string {
	var b strings.Builder
	for _, t := range tokens {
		b.WriteString(t.text)
		b.WriteByte(' ')
	}
	return b.String()
}

// flatten puts code on one line, without its comments.
func flatten(text string) string {
	tokens := tokenize(text)
	return layOut(tokens, nil, "", slices.Repeat([]int{-1}, len(tokens)))
}

// align finds for each token of is the token of was that it stands for, or -1.
// It knows the shapes that operators make: tokens exchanged, something put
// around the original, and a part of it kept.
func align(is, was []lexeme) []int {
	from := slices.Repeat([]int{-1}, len(is))
	match := func(i, j, n int) {
		for k := range n {
			from[i+k] = j + k
		}
	}
	find := func(in, part []lexeme) int {
		if at := strings.Index(" "+joined(in), " "+joined(part)); at >= 0 {
			for i, t := range in {
				if at == 0 {
					return i
				}
				at -= len(t.text) + 1
			}
		}
		return -1
	}
	if len(is) == len(was) {
		match(0, 0, len(is))
	} else if at := find(is, was); at >= 0 {
		match(at, 0, len(was))
	} else if at := find(was, is); at >= 0 {
		match(0, at, len(is))
	} else {
		head, tail, most := 0, 0, min(len(is), len(was))
		for head < most && alike(is[head], was[head]) {
			head++
		}
		for head+tail < most && alike(is[len(is)-1-tail], was[len(was)-1-tail]) {
			tail++
		}
		match(0, 0, head)
		match(len(is)-tail, len(was)-tail, tail)
	}
	return from
}

// layOut writes the tokens is. Where neighbours stand for
// neighbours in source, the spaces and comments between those are kept. No
// other line is broken.
func layOut(is, was []lexeme, source string, from []int) string {
	var b strings.Builder
	follows := func(i int) bool { return i > 0 && i < len(is) && from[i-1] >= 0 && from[i] == from[i-1]+1 }
	for i, t := range is {
		switch {
		case follows(i):
			b.WriteString(source[was[from[i-1]].end:was[from[i]].start])
		case i > 0 && (is[i-1].end < t.start || is[i-1].kind == token.SEMICOLON):
			b.WriteByte(' ')
		}
		if follows(i+1) && alike(t, was[from[i]]) {
			b.WriteString(source[was[from[i]].start:was[from[i]].end])
		} else {
			b.WriteString(t.text)
		}
	}
	return b.String()
}

// breakable returns the offset of the last place in text at which a line may
// be broken, or -1.
func breakable(text string) int {
	for _, t := range slices.Backward(tokenize(text)) {
		switch t.kind {
		case token.RPAREN, token.RBRACK, token.RBRACE, token.INC, token.DEC, token.SEMICOLON:
		default:
			if t.kind.IsOperator() {
				return t.end
			}
		}
	}
	return -1
}
