package report

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// GapOptions control the output of [Gaps].
type GapOptions struct {
	// Top is the number of gaps to write.
	Top int
	// JSON selects JSON instead of text. Color turns on ANSI colours in text.
	JSON, Color bool
	// Check returns the words of the command that checks a mutant. The default is
	// "mutate check" and the ID.
	Check func(mutant.Mutant) []string
}

// testsNamed is the number of tests that the JSON names for a gap.
const testsNamed = 3

// A jsonGaps is the JSON form of a list of gaps. docs/gaps.md describes the fields.
type jsonGaps struct {
	Format  int       `json:"format"`
	Root    string    `json:"root"`
	Total   int       `json:"total"`
	Untried int       `json:"untried"`
	Error   string    `json:"error,omitempty"`
	Gaps    []jsonGap `json:"gaps"`
}

type jsonGap struct {
	Rank    int           `json:"rank"`
	ID      string        `json:"id"`
	Status  mutant.Status `json:"status"`
	File    string        `json:"file"`
	Line    int           `json:"line"`
	EndLine int           `json:"endLine"`
	Func    string        `json:"func"`
	Diff    string        `json:"diff"`
	Advice  string        `json:"advice,omitempty"`
	Mutants int           `json:"mutants"`
	Tests   []jsonGapTest `json:"tests,omitempty"`
	Check   string        `json:"check"`
}

type jsonGapTest struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Gaps writes the best gaps of r, each with the command that checks whether it is
// closed. It leaves out the survivors that a baseline accepts.
func Gaps(w io.Writer, r *mutant.Result, options GapOptions) error {
	all, err := indexResult(r)
	if err != nil {
		return err
	}
	gaps := openGaps(r)
	list := jsonGaps{Format: 1, Root: r.Root, Total: len(gaps), Error: r.Error, Gaps: []jsonGap{}}
	for _, o := range r.Outcomes {
		if o.Status == mutant.Pending || o.Status == mutant.RuntimeError {
			list.Untried++
		}
	}
	gaps = gaps[:min(max(options.Top, 0), len(gaps))]
	if options.JSON {
		for _, gap := range gaps {
			list.Gaps = append(list.Gaps, all.encodeGap(gap, options))
		}
		out := json.NewEncoder(w)
		out.SetEscapeHTML(false)
		return out.Encode(list)
	}

	t := terminal{bufio.NewWriter(w), TerminalOptions{Color: options.Color}}
	for _, gap := range gaps {
		t.section(section{findings: []finding{all.gapFinding(gap)}, shown: 1})
		t.indent(faint, []string{"check: " + options.command(gap)})
		fmt.Fprintln(t)
	}
	fmt.Fprintf(t, "%d of %s\n", len(gaps), count(list.Total, "gap"))
	if list.Untried > 0 {
		fmt.Fprintf(t, "no verdict for %s, so there may be better gaps\n", count(list.Untried, "mutant"))
	}
	return t.Flush()
}

func (all sources) encodeGap(gap mutant.Gap, options GapOptions) jsonGap {
	lead := gap.Mutants[0]
	at := all.gapFinding(gap).at
	change := all.finding("", lead).brief()
	encoded := jsonGap{
		Rank: gap.Rank, ID: lead.ID, Status: lead.Status,
		File: at.file, Line: at.first, EndLine: at.last, Func: lead.Func,
		Diff:   strings.Join(slices.Concat(change.removed, change.added), "\n"),
		Advice: gap.Advice, Mutants: len(gap.Mutants), Check: options.command(gap),
	}
	rest := slices.Clone(lead.CoveredBy)
	for len(rest) > 0 && len(encoded.Tests) < testsNamed {
		best := nearest(lead.Mutant, rest)
		encoded.Tests = append(encoded.Tests, jsonGapTest{cmp.Or(best.Name, best.Package), best.File, best.Line})
		rest = slices.DeleteFunc(rest, func(t mutant.Test) bool { return t == best })
	}
	return encoded
}

// command returns the command that checks the leading mutant of a gap. It leaves out
// the other mutants, because some of them may need another test or be equivalent.
func (options GapOptions) command(gap mutant.Gap) string {
	lead := gap.Mutants[0]
	if options.Check == nil {
		return shell([]string{"mutate", "check", lead.ID})
	}
	return shell(options.Check(lead.Mutant))
}
