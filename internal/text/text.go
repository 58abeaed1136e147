// Package text shortens and quotes strings for the reports of mutate and probes.
package text

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Clip returns s if it has at most n bytes. Otherwise it returns the whole
// characters within the first n bytes, followed by an ellipsis.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// ClipStart is like [Clip], but keeps the last n bytes of s.
func ClipStart(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - n
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return "…" + s[start:]
}

// Count returns n followed by the singular or the plural phrase, as in
// "1 test fails" and "2 tests fail".
func Count(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return strconv.Itoa(n) + " " + plural
}

// CodeSpan returns s as a Markdown code span, or "" if s is empty. Inside a code
// span GitHub does not interpret HTML, "#12" or "@name". The caller must have
// escaped or removed any line breaks in s.
func CodeSpan(s string) string {
	if s == "" {
		return ""
	}
	longest := longestBacktickRun(s)
	if longest > 0 {
		s = " " + s + " "
	}
	delimiter := strings.Repeat("`", longest+1)
	return delimiter + s + delimiter
}

// Fence returns a line of backticks that can open and close a Markdown code
// block whose content is body.
func Fence(body string) string {
	return strings.Repeat("`", max(3, longestBacktickRun(body)+1))
}

func longestBacktickRun(s string) int {
	longest, run := 0, 0
	for _, r := range s {
		if r != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	return longest
}

// Markdown parsers disagree about a bar that follows a backslash, so a space is
// put between the two.
var barEscaper = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)

// TableCell escapes the vertical bars in a line of Markdown. An unescaped bar
// ends a table cell even inside a code span.
func TableCell(markdown string) string { return barEscaper.Replace(markdown) }
