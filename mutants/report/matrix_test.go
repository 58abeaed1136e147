package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// withMatrix returns a result in which the name of each test says what the matrix shows about it.
func withMatrix() *mutant.Result {
	const file = "pay/fee.go"
	b := build(file, feeSource)
	tests := func(names string) (list []mutant.Test) {
		for name := range strings.FieldsSeq(names) {
			list = append(list, mutant.Test{Package: "example.com/shop/pay", Name: "Test" + name, File: "pay/fee_test.go", Line: 1})
		}
		return list
	}
	killed := func(id, before, killedBy, coveredBy string, row mutant.Row) {
		v := mutant.Verdict{Status: mutant.Killed, KilledBy: tests(killedBy), CoveredBy: tests(coveredBy)}
		b.add(id, file, "Fee", before, "0", v).Row = &row
	}
	b.Tests = tests("Only Twin Weak Apart Chancy Together InOrder Dependent")
	b.Matrix = &mutant.Matrix{Excluded: tests("Dependent")}
	killed("1", "limit", "Only Twin", "Only Twin Weak", mutant.Row{Killers: tests("Only Twin")})
	killed("2", "100", "Only Only/sub", "Only Weak Chancy", mutant.Row{Killers: tests("Only"), Unknown: tests("Chancy")})
	killed("3", "errUnknown", "", "Together", mutant.Row{})
	killed("4", "nil", "InOrder", "InOrder", mutant.Row{})
	killed("5", "seen[key]", "Dependent", "Dependent", mutant.Row{})
	return b.done()
}

func TestTerminalNamesTheTestsOfEachRole(t *testing.T) {
	r := withMatrix()
	assert.Contains(t, terminal(t, r, mutant.Gate{}, report.TerminalOptions{}), `
tests that kill nothing (2): TestWeak, TestApart
tests whose kills other tests cover (1): TestTwin
tests that are the only killer of a mutant (2): TestOnly, TestInOrder
tests whose result with some mutant is unknown (2): TestChancy, TestTogether
tests that fail, are flaky or are skipped when run alone (1): TestDependent
`)
	r.Matrix = nil
	assert.NotContains(t, terminal(t, r, mutant.Gate{}, report.TerminalOptions{}), "TestWeak")
}

func TestAMatrixSurvivesJSONAndMerge(t *testing.T) {
	throughJSON := func(r *mutant.Result) *mutant.Result {
		read, err := report.ReadJSON(strings.NewReader(asJSON(t, r)))
		require.NoError(t, err)
		return read
	}
	first, second := withMatrix(), withMatrix()
	first.Shard, first.Outcomes = &mutant.Shard{Index: 0, Count: 2}, first.Outcomes[:2]
	second.Shard, second.Outcomes = &mutant.Shard{Index: 1, Count: 2}, second.Outcomes[2:]
	first.Matrix.Excluded = nil
	merged, err := report.Merge(throughJSON(first), throughJSON(second))
	require.NoError(t, err)
	assert.Equal(t, withMatrix(), merged)

	second.Matrix = nil
	merged, err = report.Merge(throughJSON(first), throughJSON(second))
	require.NoError(t, err)
	assert.Nil(t, merged.Matrix, "a test may kill a mutant of the shard that has no matrix")
}

func TestJSONSaysWhetherKilledByIsComplete(t *testing.T) {
	r := withMatrix()
	complete := asJSON(t, r)
	assert.Contains(t, complete, `"config":{"disableBail":true}`)
	assert.NotContains(t, complete, "other tests may kill it too")
	assert.Regexp(t, `(?s)"testFiles".*TestApart`, complete)

	r.Matrix = nil
	for i := range r.Outcomes {
		r.Outcomes[i].Row = nil
	}
	partial := asJSON(t, r)
	assert.Contains(t, partial, `"config":{"disableBail":false}`)
	assert.Contains(t, partial, `"1 in Fee (other tests may kill it too)"`)
	assert.Contains(t, partial, `"testFiles"`)
	assert.NotRegexp(t, `(?s)"testFiles".*TestApart`, partial)
}
