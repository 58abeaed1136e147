package evidence

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// GitHub takes a comment of 65,536 characters. The details share this many
// bytes, which leaves room for the table and for the author's own words.
const detailsLimit = 56_000

// A section is a row of the table, and details that are folded below it.
type section struct {
	title, line string
	// details are pieces of Markdown, the most urgent first.
	details []string
}

// WriteMarkdown writes the report for a pull request: the verdict, a line for
// each section, and the details folded below. It is under GitHub's 65,536
// characters however large the change is, and says what it left out.
func (r *Report) WriteMarkdown(w io.Writer) error {
	sections := []section{r.testsSection(), r.newTestsSection(), r.revertsSection(), r.mutantsSection(), r.waiversSection()}
	if r.files == 0 {
		sections = nil
	}
	if r.probes != nil {
		sections = append(sections, r.probesSection())
	}
	sections = append(sections, r.sourceSection())

	var out strings.Builder
	word := map[mutant.Ruling]string{mutant.Passed: "PASS", mutant.Failed: "FAIL", mutant.NoVerdict: "NO VERDICT"}[r.Decision.Ruling]
	fmt.Fprintf(&out, "## mutate evidence: %s\n\n", word)
	if len(r.Decision.Causes) > 0 {
		fmt.Fprintf(&out, "**%s**\n\n", strings.Join(r.Decision.Causes, ", "))
	}
	if r.files == 0 {
		out.WriteString("The change is empty: nothing differs from the base.\n\n")
	}
	out.WriteString("| section | result |\n| --- | --- |\n")
	for _, s := range sections {
		fmt.Fprintf(&out, "| %s | %s |\n", s.title, strings.ReplaceAll(s.line, "|", `\|`))
	}
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.details) == 0 })
	room := detailsLimit
	for i, s := range sections {
		room -= s.fold(&out, room/(len(sections)-i))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// fold writes as many details as fit, and returns how much room they took.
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

// The user's text stands only in spans and fences. Only there does GitHub make
// nothing of HTML, "#12" and "@name".

func span(text string) string {
	text = strings.Join(strings.Fields(report.Printable(clip(text))), " ")
	if ticks := fenceFor(text, "`"); ticks != "`" {
		return ticks + " " + text + " " + ticks
	}
	return "`" + text + "`"
}

// fenced returns the first lines of text as a block, each line after indent.
func fenced(language, text string, most int, indent string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	if len(lines) > most {
		lines = append(lines[:most-1], fmt.Sprintf("… %d more lines", len(lines)-most+1))
	}
	var body string
	for _, line := range lines {
		body += indent + clip(report.Printable(line)) + "\n"
	}
	ticks := indent + fenceFor(body, "```")
	return ticks + language + "\n" + body + ticks + "\n"
}

func fenceFor(text, ticks string) string {
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

func clip(line string) string {
	const longest = 200
	if len(line) <= longest {
		return line
	}
	return strings.ToValidUTF8(line[:longest], "") + "…"
}

// item returns an item of a list, with a block below it unless text is empty.
func item(heading, language, text string) string {
	if text == "" {
		return "- " + heading + "\n"
	}
	return "- " + heading + "\n" + fenced(language, text, 14, "  ")
}

// A tally collects the phrases of a section's line.
type tally []string

func (t *tally) add(n int, one, many, after string) {
	if n > 0 {
		*t = append(*t, count(n, one, many)+after)
	}
}

func (t tally) or(none string) string { return cmp.Or(strings.Join(t, "; "), none) }
