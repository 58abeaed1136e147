package report_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func TestTheSummaryClaimsNoMoreThanWasCaught(t *testing.T) {
	type summary struct{ headline, totals string }
	var (
		killed   = mutant.Outcome{Verdict: mutant.Verdict{Status: mutant.Killed}}
		missed   = mutant.Outcome{Verdict: survived("")}
		accepted = mutant.Outcome{Verdict: survived(""), Accepted: true}
		gap      = mutant.Outcome{Mutant: mutant.Mutant{Named: &mutant.Named{Survives: true}}, Verdict: survived("")}
		bug      = mutant.Outcome{Mutant: mutant.Mutant{Named: &mutant.Named{}}, Verdict: killed.Verdict}
	)
	for want, outcomes := range map[summary][]mutant.Outcome{
		{"the tests miss 1 generated mutant", "generated 1 of 2 (50.0%)"}:           {killed, missed},
		{"no new survivor", "generated 0 of 1 (0.0%) 1 in the baseline"}:            {accepted},
		{"no new survivor", "named 2 of 2 (1 known gap)"}:                           {gap, bug},
		{"the tests caught every mutant", "named 1 of 1 generated 1 of 1 (100.0%)"}: {killed, bug},
	} {
		b := build("a.go", "a")
		gate := mutant.Gate{}
		b.Shard, b.Elapsed = &mutant.Shard{Count: 2}, 1500*time.Millisecond
		for i, o := range outcomes {
			added := b.add(fmt.Sprint(i), "a.go", "F", "a", "b", o.Verdict)
			added.Named = o.Named
			if o.Accepted {
				gate.Baseline = map[string]bool{added.ID: true}
			}
		}
		text := strings.Join(strings.Fields(terminal(t, b.Result, gate, report.TerminalOptions{})), " ")
		assert.Contains(t, text, "PASS "+want.headline)
		assert.Contains(t, text, want.totals+" shard 0/2 1.5 s")
	}
}

func TestUncoveredMutantsHideNoOtherFinding(t *testing.T) {
	uncovered := mutant.Verdict{Status: mutant.NoCoverage}
	b := build("a.go", "a")
	b.Sources["b.go"] = "a"
	b.add("1", "a.go", "F", "a", "b", uncovered)
	b.add("survivor", "a.go", "F", "a", "b", survived(""))
	b.add("2", "a.go", "F", "a", "b", uncovered)
	name(b.add("bug", "a.go", "F", "a", "b", uncovered), mutant.Named{})
	b.add("3", "a.go", "F", "a", "b", uncovered)
	b.add("4", "a.go", "G", "a", "b", uncovered)
	b.add("5", "b.go", "G", "a", "b", uncovered)
	b.add("6", "b.go", "G", "a", "b", uncovered)
	text := terminal(t, b.Result, mutant.Gate{Baseline: map[string]bool{"6": true}}, report.TerminalOptions{})
	assert.Contains(t, text, "survivor")
	assert.Contains(t, text, "NOT REACHED")
	assert.Equal(t, 5, strings.Count(text, "(1 mutant)"))
}

func TestEveryReportSaysWhatIsUncertainOrMissing(t *testing.T) {
	b := build("a.go", "a")
	b.add("id", "a.go", "F", "a", "b", mutant.Verdict{Status: mutant.Killed, Flaky: true})
	b.FlakyTests = []mutant.Test{testFee}
	b.LeftOut = []mutant.LeftOut{{Path: "tools/width.go", Reason: "in another module"}}
	b.Audited = 3
	assert.Contains(t, terminal(t, b.Result, mutant.Gate{}, report.TerminalOptions{}), "PASS  the tests kill 1 generated mutant only sometimes")

	b.Error = "the tests of broken fail"
	b.Shard = &mutant.Shard{Count: 2}
	other := shard(1, 2, "")
	other.LeftOut, other.FlakyTests = b.LeftOut, b.FlakyTests
	read, err := report.ReadJSON(strings.NewReader(asJSON(t, b.Result)))
	require.NoError(t, err)
	merged, err := report.Merge(other, read)
	require.NoError(t, err)
	b.Shard = nil
	require.Equal(t, b.Result, merged)

	html := written(t, func(w io.Writer) error { return report.HTML(w, merged, mutant.Gate{}.Decide(merged)) })
	for title, got := range map[string]string{
		"terminal":    terminal(t, merged, mutant.Gate{}, report.TerminalOptions{}),
		"markdown":    markdown(t, merged, mutant.Gate{}),
		"annotations": annotations(t, merged, ""),
		"html":        regexp.MustCompile(`(?s)<script>.*`).ReplaceAllString(html, ""),
	} {
		for _, want := range []string{"(?i)killed only sometimes", "flaky.*TestFee", "not judged.*tools/width.go", "broken fail"} {
			assert.Regexp(t, want, got, title)
		}
		assert.NotContains(t, got, "PASS", title)
	}
}
