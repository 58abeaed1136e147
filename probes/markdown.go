package probes

import (
	"fmt"
	"io"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
)

// maxMarkdown leaves room for other text in a GitHub comment, whose limit is
// 65,536 characters.
const maxMarkdown = 60_000

// WriteMarkdown writes the report for a pull request. It has the table of
// [Report.WriteTable], followed by the log of each gap in a collapsed section.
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
			fence := text.Fence(logLines)
			const details = "\n<details><summary>Gap %d</summary>\n\n%stext\n%s\n%s\n\n</details>\n"
			logs = append(logs, fmt.Sprintf(details, len(logs)+1, fence, logLines, fence))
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

// code returns s as a code span, in which GitHub interprets no links, mentions or HTML.
func code(s string) string { return text.CodeSpan(printable(s)) }

// cell returns s as a code span for a table cell.
func cell(s string) string { return text.TableCell(code(s)) }
