package report_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

type writer func(io.Writer, *mutant.Result) error

var writers = map[string]writer{
	"JSON":     report.JSON,
	"HTML":     func(w io.Writer, r *mutant.Result) error { return report.HTML(w, r, mutant.Decision{}) },
	"List":     report.List,
	"Markdown": func(w io.Writer, r *mutant.Result) error { return report.Markdown(w, r, mutant.Decision{}) },
	"Terminal": func(w io.Writer, r *mutant.Result) error {
		return report.Terminal(w, r, mutant.Decision{}, report.TerminalOptions{})
	},
	"Annotations": func(w io.Writer, r *mutant.Result) error { return report.Annotations(w, r, "") },
	"CodeQuality": func(w io.Writer, r *mutant.Result) error { return report.CodeQuality(w, r, "") },
	"Diff":        func(w io.Writer, r *mutant.Result) error { return report.Diff(w, r.Outcomes[1].Mutant, r.Sources) },
}

func TestAReportThatWasNotWrittenIsAnError(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	for name, write := range writers {
		assert.NoError(t, write(io.Discard, shop()), name)
		assert.ErrorIs(t, write(closed, shop()), io.ErrClosedPipe, name)
	}
	assert.ErrorIs(t, report.WriteBaseline(closed, shop(), nil, true), io.ErrClosedPipe)
}

func TestABaselineThatWasReadInPartIsAnError(t *testing.T) {
	cut := io.MultiReader(strings.NewReader("a41f09c2\n"), iotest.ErrReader(io.ErrClosedPipe))
	assert.ErrorIs(t, report.WriteBaseline(io.Discard, shop(), cut, false), io.ErrClosedPipe)
}

func TestAnEditOutsideItsFileIsAnError(t *testing.T) {
	const file = "pay/fee.go"
	for _, edits := range [][]mutant.Edit{nil, {{File: "gone"}}, {{File: file, Start: -1}}, {{File: file, Start: 1}}, {{File: file, End: len(feeSource) + 1}}} {
		r := shop()
		r.Outcomes[1].Edits = edits
		for name, write := range writers {
			assert.ErrorContains(t, write(io.Discard, r), r.Outcomes[1].ID, "%s of %v", name, edits)
		}
	}
}
