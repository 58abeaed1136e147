package probes

import (
	"fmt"
	"io"
	"strings"
)

// maxMarkdown leaves room for a person's own words in a GitHub comment, which
// takes 65,536 characters.
const maxMarkdown = 60_000

// WriteMarkdown writes the report for a pull request: the table of
// [Report.WriteTable], with the logs of the gaps folded below it.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### Probes: %s\n\nTarget %s on %s", r.summary(), code(r.Target), code(r.Platform))
	if r.Revision != "" {
		fmt.Fprintf(&b, " at %s", code(r.Revision))
	}
	b.WriteString(".\n\n| probe | scene | cases | verdict | seen |\n| --- | --- | --- | --- | --- |\n")

	var lines, logs []string
	for _, row := range r.rows() {
		verdict := string(row.Verdict)
		if row.Verdict == Gap || row.Verdict == Error {
			verdict = "**" + verdict + "**"
		}
		lines = append(lines, fmt.Sprintf("| %s | %s | %d | %s | %s |\n",
			cell(row.Probe), row.scene(), len(row.cases), verdict, cell(row.seen())))
		if row.Verdict == Gap {
			logLines := strings.Join(row.logLines(), "\n")
			fence := "``" + backticks(logLines)
			logs = append(logs, fmt.Sprintf("\n<details><summary>Gap %d</summary>\n\n%stext\n%s\n%s\n\n</details>\n",
				len(logs)+1, fence, logLines, fence))
		}
	}
	for _, part := range append(lines, logs...) {
		if b.Len()+len(part) > maxMarkdown {
			b.WriteString("\nThe rest is in the JSON report.\n")
			break
		}
		b.WriteString(part)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// code returns s as a code span: the one place where GitHub makes nothing of
// links, mentions and HTML.
func code(s string) string {
	if s == "" {
		return ""
	}
	s = printable(s)
	fence := backticks(s)
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}

// cell is code for a table, where a bar ends the cell even inside a span.
// Parsers disagree on a bar that follows a backslash, so a space parts the two.
func cell(s string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(code(s))
}

// backticks returns a run of backticks that is longer than any in s.
func backticks(s string) string {
	run := "`"
	for strings.Contains(s, run) {
		run += "`"
	}
	return run
}
