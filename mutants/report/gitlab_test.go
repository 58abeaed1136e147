package report_test

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// A qualityIssue has the properties that GitLab's documentation requires.
type qualityIssue struct {
	Description, Fingerprint, Severity string
	Check                              string `json:"check_name"`
	Location                           struct {
		Path  string
		Lines struct{ Begin int }
	}
}

func codeQuality(t *testing.T, r *mutant.Result, prefix string) (issues []qualityIssue) {
	file := written(t, func(w io.Writer) error { return report.CodeQuality(w, r, prefix) })
	require.NoError(t, json.Unmarshal([]byte(file), &issues))
	require.NotNil(t, issues, "GitLab needs an array, even an empty one")
	seen := map[string]bool{}
	for _, issue := range issues {
		assert.False(t, seen[issue.Fingerprint], "GitLab would hide %q", issue.Description)
		seen[issue.Fingerprint] = true
		assert.NotContains(t, issue.Description, "\n")
	}
	return issues
}

func TestCodeQuality(t *testing.T) {
	r := shop()
	mutant.Gate{Baseline: map[string]bool{"7be2d310": true}}.Accept(r)
	issues := codeQuality(t, r, "services/shop")
	var got [][]any
	for _, issue := range issues {
		got = append(got, []any{issue.Check, issue.Severity, issue.Location.Path, issue.Location.Lines.Begin})
	}
	assert.ElementsMatch(t, [][]any{
		{"mutate/stale", "critical", "services/shop/lease/mutants.toml", 2},
		{"mutate/survived", "critical", "services/shop/pay/fee.go", 19},
		{"mutate/gap", "minor", "services/shop/pay/fee.go", 4},
		{"mutate/gap", "minor", "services/shop/pay/fee.go", 11},
	}, got)
	assert.Contains(t, issues[1].Description, "refund-twice in Refund: A retried refund must not pay twice.; if seen[key] { → if false {")
	assert.Equal(t, "pay/fee.go", codeQuality(t, r, ".")[1].Location.Path, `GitLab refuses "./"`)

	assert.Empty(t, codeQuality(t, &mutant.Result{}, ""))
	assert.Len(t, codeQuality(t, manySurvivors(30), ""), 60)
	assert.NotEmpty(t, codeQuality(t, marked(), ""))
}

func TestCodeQualityFingerprintsDoNotDependOnLines(t *testing.T) {
	const added = "// A new line.\n"
	moved := shop()
	moved.Sources["pay/fee.go"] = added + feeSource
	for _, o := range moved.Outcomes[1:] {
		o.Edits[0].Start += len(added)
		o.Edits[0].End += len(added)
	}
	before, after := codeQuality(t, shop(), ""), codeQuality(t, moved, "")
	require.Len(t, after, len(before))
	for i := 1; i < len(before); i++ {
		assert.Equal(t, before[i].Location.Lines.Begin+1, after[i].Location.Lines.Begin)
		assert.Equal(t, before[i].Fingerprint, after[i].Fingerprint)
	}
}
