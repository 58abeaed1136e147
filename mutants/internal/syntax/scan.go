package syntax

import (
	"go/scanner"
	"go/token"
	"iter"
)

// A Token is a lexical token and its offset in a text. Lit is as [scanner.Scanner.Scan] returns it.
type Token struct {
	Kind  token.Token
	Lit   string
	Start int
}

// Scan yields the tokens of text, without comments. It ignores syntax errors.
func Scan(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		file := token.NewFileSet().AddFile("", -1, len(text))
		var s scanner.Scanner
		s.Init(file, []byte(text), nil, 0)
		for {
			pos, kind, lit := s.Scan()
			if kind == token.EOF || !yield(Token{kind, lit, file.Offset(pos)}) {
				return
			}
		}
	}
}
