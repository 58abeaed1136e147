// Package report writes what a mutation run found: for a person ([Terminal],
// [HTML], [Markdown]), for GitHub Actions ([Annotations]) and for programs
// ([JSON]). It also reads JSON reports back, joins those of shards, and keeps
// the baseline file.
//
// Source code, names and test output are the user's text. Every report keeps
// them from being taken for markup or commands.
package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = '\ufeff'

// Printable makes text safe for a terminal or a CI log. It writes control
// characters, but for tabs and line ends, as Go escapes, and likewise whatever
// the GitHub Actions runner would take for a command.
func Printable(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		body := chomp(line)
		out.WriteString(disarm(escape(body)))
		out.WriteString(line[len(body):])
	}
	return out.String()
}

func chomp(line string) string {
	if body, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(body, "\r")
	}
	return line
}

// escape returns text as one line of visible characters and tabs.
func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\t' || r == byteOrderMark {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// disarm breaks the runner's two forms of command: "::" after any space at the
// start of a line, and "##[" anywhere in it.
func disarm(line string) string {
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark })
	if strings.HasPrefix(rest, "::") {
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	return strings.ReplaceAll(line, "##[", `##\x5b`)
}

// lines splits text, and drops the line ends and any blank lines at its end.
func lines(text string) []string {
	var all []string
	for line := range strings.Lines(strings.TrimRight(text, " \t\r\n")) {
		all = append(all, chomp(line))
	}
	return all
}

// clip keeps about the first n bytes of text.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n] + "…"
}

// clipStart keeps about the last n bytes of text.
func clipStart(text string, n int) string {
	if len(text) <= n {
		return text
	}
	start := len(text) - n
	for start < len(text) && !utf8.RuneStart(text[start]) {
		start++
	}
	return "…" + text[start:]
}

// focus cuts what a and b begin with to about n bytes, so that they still differ
// when their ends are cut.
func focus(a, b string, n int) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	head := clipStart(a[:same], n)
	return head + a[same:], head + b[same:]
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

const shortLine = 80

// oneLine squeezes code into a short line.
func oneLine(code string) string { return escape(clip(squeeze(code), shortLine)) }

// join puts sep between those parts that are not empty.
func join(sep string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, sep)
}

// count gives "1 mutant" or "2 mutants".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

var bareWord = regexp.MustCompile(`^[\w./:=,@+-]+$`)

// shell quotes the words of a command for a POSIX shell.
func shell(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !bareWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
