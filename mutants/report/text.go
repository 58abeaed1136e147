// Package report writes what a mutation run found: for people ([Terminal],
// [HTML], [Markdown]), for GitHub Actions ([Annotations]), for GitLab
// ([CodeQuality]) and for programs ([JSON]). It also reads JSON reports, merges
// the reports of shards, and reads and writes baseline files.
//
// Source code, names and test output come from the user. Every report escapes
// them, so that they cannot be mistaken for markup or commands.
package report

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/redhanded-go/redhanded/internal/text"
)

// Printable makes s safe to print to a terminal or a CI log. It writes control
// characters as Go escapes, except for tabs and line ends. It also escapes
// anything that the GitHub Actions runner would treat as a command.
func Printable(s string) string {
	var out strings.Builder
	for line := range strings.Lines(s) {
		body := chomp(line)
		out.WriteString(printableLine(body))
		out.WriteString(line[len(body):])
	}
	return out.String()
}

// chomp removes the line end from a line.
func chomp(line string) string {
	if body, ok := strings.CutSuffix(line, "\n"); ok {
		return strings.TrimSuffix(body, "\r")
	}
	return line
}

// printableLine is like [Printable], but it also escapes line ends.
func printableLine(s string) string { return escapeCommands(text.Escape(s)) }

// escapeCommands escapes the two forms of command that the GitHub Actions runner
// obeys: "::" at the start of a line, even after spaces, and "##[" anywhere.
func escapeCommands(line string) string {
	rest := strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == text.ByteOrderMark })
	if strings.HasPrefix(rest, "::") {
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	return strings.ReplaceAll(line, "##[", `##\x5b`)
}

// lines splits s into lines without their line ends. It drops trailing blank lines.
func lines(s string) []string {
	var all []string
	for line := range strings.Lines(strings.TrimRight(s, " \t\r\n")) {
		all = append(all, chomp(line))
	}
	return all
}

// join is like [strings.Join], but it skips empty parts.
func join(sep string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, sep)
}

// count returns n with a noun whose plural ends in "s", as in "2 mutants".
func count(n int, noun string) string { return text.Count(n, noun, noun+"s") }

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
