package evidence

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// detailsLimit is the number of bytes that the details of all sections share.
// GitHub accepts a comment of 65,536 characters, so this leaves room for the
// table and for the author's own words.
const detailsLimit = 56_000

// A section is a row of the table, with details that are folded below the table.
type section struct {
	title, line string
	// details are pieces of Markdown, the most important first.
	details []string
}

// WriteMarkdown writes the report for a pull request: the verdict, a line for
// each section, and the details folded below. It is under GitHub's 65,536
// characters however large the change is, and says what it left out.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var sections []section
	if r.files > 0 {
		sections = []section{
			r.testsSection(), r.newTestsSection(), r.revertsSection(), r.mutantsSection(), r.waiversSection(),
		}
	}
	if r.probes != nil {
		sections = append(sections, r.probesSection())
	}
	sections = append(sections, r.sourceSection())

	var out strings.Builder
	fmt.Fprintf(&out, "## mutate evidence: %s\n\n", r.heading())
	if len(r.Decision.Causes) > 0 {
		fmt.Fprintf(&out, "**%s**\n\n", strings.Join(r.Decision.Causes, ", "))
	}
	if r.files == 0 {
		out.WriteString("The change is empty: nothing differs from the base.\n\n")
	}
	out.WriteString("| section | result |\n| --- | --- |\n")
	for _, s := range sections {
		fmt.Fprintf(&out, "| %s | %s |\n", s.title, text.TableCell(s.line))
	}
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.details) == 0 })
	room := detailsLimit
	for i, s := range sections {
		room -= s.fold(&out, room/(len(sections)-i))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Report) heading() string {
	word, conjunction := "PASS", ", but "
	switch r.Decision.Ruling {
	case mutant.NoVerdict:
		return "NO VERDICT"
	case mutant.Failed:
		word, conjunction = "FAIL", ", and "
	}
	if caveat := r.caveat(); caveat != "" {
		return word + conjunction + caveat
	}
	return word
}

// fold writes as many details as fit in room bytes, and returns the number of bytes that they took.
func (s section) fold(out *strings.Builder, room int) (used int) {
	fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n", s.title)
	for i, detail := range s.details {
		if used+len(detail) > room {
			fmt.Fprintf(out, "\nThere is no room for %d more: see `--json`.\n", len(s.details)-i)
			break
		}
		out.WriteString(detail)
		used += len(detail)
	}
	out.WriteString("\n</details>\n")
	return used
}

// longestLine is the number of bytes after which a line of the user's text is cut.
const longestLine = 200

// span returns s as a code span. The user's text appears only in code spans and
// code blocks, where GitHub does not interpret HTML, "#12" or "@name".
func span(s string) string {
	return text.CodeSpan(strings.Join(strings.Fields(report.Printable(text.Clip(s, longestLine))), " "))
}

// fenced returns at most maxLines lines of s as an indented code block.
func fenced(language, s string, maxLines int, indent string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(s, "\r\n", "\n"), "\n"), "\n")
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("… %d more lines", len(lines)-maxLines+1))
	}
	var body string
	for _, line := range lines {
		body += indent + text.Clip(report.Printable(line), longestLine) + "\n"
	}
	fence := indent + text.Fence(body)
	return fence + language + "\n" + body + fence + "\n"
}

// item returns a list item, with a code block below it unless code is empty.
func item(heading, language, code string) string {
	if code == "" {
		return "- " + heading + "\n"
	}
	return "- " + heading + "\n" + fenced(language, code, 14, "  ")
}

// phrases collects the parts of a section's line.
type phrases []string

// add adds a count and the text after it, unless the count is zero.
func (p *phrases) add(n int, singular, plural, after string) {
	if n > 0 {
		*p = append(*p, text.Count(n, singular, plural)+after)
	}
}

// or returns the joined phrases, or none if there are no phrases.
func (p phrases) or(none string) string { return cmp.Or(strings.Join(p, "; "), none) }
