package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"
)

// inert quotes s if it has characters that a terminal would act on or hide.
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

// shellLine joins words into a command line that is safe to show and to paste
// into a shell.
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

// jsonFormat changes only if a field is removed or changes its meaning.
const jsonFormat = 1

type table struct{ *tabwriter.Writer }

func newTable(out io.Writer, heads ...string) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(heads...)
	return t
}

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(inert(cell), "-")
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func when(t time.Time) string { return t.Format(time.DateTime) }
