package probes

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// A row represents the cases of one probe that have the same outcome. Its
// Result is that of the first case.
type row struct {
	Result
	cases []string
}

func (r *Report) rows() []row {
	var rows []row
	for _, res := range r.Results {
		i := slices.IndexFunc(rows, func(w row) bool {
			return w.Probe == res.Probe && w.Control == res.Control && w.Verdict == res.Verdict &&
				w.Reason == res.Reason && w.Facts.String() == res.Facts.String()
		})
		if i < 0 {
			i = len(rows)
			rows = append(rows, row{Result: res})
		}
		rows[i].cases = append(rows[i].cases, res.Case)
	}
	return rows
}

func (r row) scene() string {
	if r.Control {
		return "control"
	}
	return "hazard"
}

// seen returns the row's last column.
func (r row) seen() string {
	if r.Verdict == Skip || r.Verdict == Error {
		return r.Reason
	}
	return r.Facts.String()
}

// logLines returns the lines that explain a gap.
func (r row) logLines() []string {
	lines := []string{r.id() + ": " + r.Reason}
	for _, line := range r.Log {
		lines = append(lines, "    "+line)
	}
	if len(r.cases) > 1 {
		lines = append(lines, "    likewise: "+strings.Join(r.cases[1:], ", "))
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return lines
}

func (r *Report) summary() string {
	count := make(map[Verdict]int)
	for _, res := range r.Results {
		count[res.Verdict]++
	}
	return fmt.Sprintf("%d pass, %d gap, %d skip, %d error", count[Pass], count[Gap], count[Skip], count[Error])
}

// WriteTable writes the report for a terminal. It has a table in which cases
// with the same outcome share a row, followed by the log of each gap.
func (r *Report) WriteTable(w io.Writer) error {
	var b strings.Builder
	rows := r.rows()
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROBE\tSCENE\tCASES\tVERDICT\tSEEN")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n",
			printable(row.Probe), row.scene(), len(row.cases), row.Verdict, printable(row.seen()))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, row := range rows {
		if row.Verdict == Gap {
			fmt.Fprintf(&b, "\n%s\n", strings.Join(row.logLines(), "\n"))
		}
	}
	fmt.Fprintf(&b, "\n%s: %s\n", printable(r.Target), r.summary())
	_, err := io.WriteString(w, b.String())
	return err
}

// printable escapes the characters that could move the cursor, end a line or
// reverse the direction of text. It uses Go's escape sequences.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
