package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// inert spells out whatever a terminal would act on or hide.
func inert(s string) string {
	if printable(s) {
		return s
	}
	return strconv.Quote(s)
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) })
}

var plainWord = regexp.MustCompile(`^[\w./:,+@-]+$`)

// shellLine joins words into a line that is safe to show and to paste.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case printable(word):
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			var bytes strings.Builder
			for _, b := range []byte(word) {
				if b < ' ' || b > '~' || b == '\'' || b == '\\' {
					fmt.Fprintf(&bytes, `\%03o`, b)
				} else {
					bytes.WriteByte(b)
				}
			}
			quoted[i] = "$'" + bytes.String() + "'"
		}
	}
	return strings.Join(quoted, " ")
}
