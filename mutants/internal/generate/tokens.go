package generate

import (
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A lexeme is a token and its byte range in a text.
type lexeme struct {
	kind       token.Token
	text       string
	start, end int
}

// tokenize returns the tokens of text. It omits comments, and any comma or semicolon that comes
// before a closing delimiter or the end of the text.
func tokenize(text string) []lexeme {
	tokens := make([]lexeme, 0, len(text)/5+2)
	dropSeparator := func() {
		if n := len(tokens); n > 0 && (tokens[n-1].kind == token.COMMA || tokens[n-1].kind == token.SEMICOLON) {
			tokens = tokens[:n-1]
		}
	}
	for next := range syntax.Scan(text) {
		t := lexeme{kind: next.Kind, text: next.Lit, start: next.Start}
		if t.kind == token.RPAREN || t.kind == token.RBRACK || t.kind == token.RBRACE {
			dropSeparator()
		}
		if !t.kind.IsLiteral() {
			t.text = t.kind.String()
		}
		switch {
		case next.Lit == "\n":
			// This semicolon is implicit. The line break belongs to the gap after it.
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
	dropSeparator()
	return tokens
}

func sameToken(a, b lexeme) bool { return a.text == b.text }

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

// align returns, for each new token in is, the index of the matching old token in was, or -1. It
// recognizes what operators do: exchange tokens, wrap the original, or keep a part of it.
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
		for head < most && sameToken(is[head], was[head]) {
			head++
		}
		for head+tail < most && sameToken(is[len(is)-1-tail], was[len(was)-1-tail]) {
			tail++
		}
		match(0, 0, head)
		match(len(is)-tail, len(was)-tail, tail)
	}
	return from
}

// layOut returns the text of the tokens in is, given the result of align. Between two tokens that
// were also adjacent in source, it keeps the original spaces and comments. It adds no line breaks.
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
		if follows(i+1) && sameToken(t, was[from[i]]) {
			b.WriteString(source[was[from[i]].start:was[from[i]].end])
		} else {
			b.WriteString(t.text)
		}
	}
	return b.String()
}

// lastBreak returns the last offset in text at which a line break is allowed, or -1.
func lastBreak(text string) int {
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
