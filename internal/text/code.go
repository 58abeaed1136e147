package text

import (
	"strconv"
	"strings"
	"unicode"
)

// shortLine is the length in bytes to which a one-line summary of code is cut.
const shortLine = 80

// Escape returns s as one line of visible characters and tabs. It writes other
// characters as Go escapes.
func Escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) || r == '\t' || r == ByteOrderMark {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// ClipCommonPrefix cuts the common prefix of a and b to its last n bytes, so
// that the two strings still differ after their ends have been clipped.
func ClipCommonPrefix(a, b string, n int) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	head := ClipStart(a[:same], n)
	return head + a[same:], head + b[same:]
}

func collapseSpace(code string) string { return strings.Join(strings.Fields(code), " ") }

// OneLine returns the start of some code as one short, printable line.
func OneLine(code string) string { return Escape(Clip(collapseSpace(code), shortLine)) }

// Change describes in one short line that the code before became the code after.
func Change(before, after string) string {
	before, after = ClipCommonPrefix(collapseSpace(before), collapseSpace(after), shortLine/2)
	before, after = OneLine(before), OneLine(after)
	switch {
	case before == "" && after == "":
		return ""
	case after == "":
		return "drop " + before
	case before == "":
		return "add " + after
	}
	return before + " → " + after
}
