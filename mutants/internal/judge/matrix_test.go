package judge

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// matrix returns a word for each test, which says what the matrix shows about it.
func (f *fake) matrix(verdict mutant.Verdict) (cells []string) {
	j := New(f.config)
	columns := j.Columns(f.suite)
	for _, c := range columns {
		require.NoError(f.t, j.Prepare(f.t.Context(), f.run, c))
	}
	killers, unknown, err := j.Row(f.t.Context(), f.run, f.mutant, verdict, columns)
	require.NoError(f.t, err)
	for _, c := range columns {
		require.NoError(f.t, j.Recheck(f.t.Context(), f.run, c))
		switch {
		case c.Excluded():
			cells = append(cells, "excluded")
		case slices.Contains(killers, c):
			cells = append(cells, "kills")
		case slices.Contains(unknown, c):
			cells = append(cells, "unknown")
		default:
			cells = append(cells, "passes")
		}
	}
	assert.Empty(f.t, f.findings, "the matrix gives no verdict")
	return cells
}

// reaching returns a run that passed, and whose trace has the given reach for the mutant.
func reaching(reach weave.Reach) *runner.Result {
	r := passing()
	r.Recorded.Coverage = weave.Coverage{0: reach}
	return r
}

func TestMatrixRunsEachCoveringTestOnce(t *testing.T) {
	f := newFake(t, 5)
	damaged := false
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		require.Len(t, tests, 1)
		switch test := tests[0]; {
		case test == 0 && req.Mutant != nil, test == 3:
			return failing(test)
		case test == 2:
			return reaching(weave.Same)
		case test == 4 && (req.Mutant != nil || damaged):
			damaged = true
			return failing(test)
		}
		return reaching(weave.Differed)
	}
	assert.Equal(t, []string{"kills", "passes", "passes", "excluded", "excluded"}, f.matrix(mutant.Verdict{Status: mutant.Killed}))
	var ran []int
	for _, r := range f.mutatedRuns() {
		ran = append(ran, r.tests...)
	}
	assert.Equal(t, []int{0, 1, 4}, ran)
}

func TestMatrixRepeatsADoubtfulFailure(t *testing.T) {
	failsOnce := func(verdict mutant.Verdict, prepare func(*fake)) []string {
		f := newFake(t, 2)
		prepare(f)
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant != nil && (tests[0] == 1 || len(f.mutatedRuns()) == 0) {
				return failing(tests...)
			}
			return reaching(weave.Differed)
		}
		return f.matrix(verdict)
	}
	killed := mutant.Verdict{Status: mutant.Killed}
	assert.Equal(t, []string{"unknown", "kills"}, failsOnce(mutant.Verdict{Status: mutant.Survived}, func(*fake) {}))
	assert.Equal(t, []string{"unknown", "kills"}, failsOnce(killed, func(f *fake) { f.mutant.Erratic = true }))
	assert.Equal(t, []string{"unknown", "kills"}, failsOnce(killed, func(f *fake) { f.suite.SharesOutside = true }))
	assert.Equal(t, []string{"unknown", "unknown"}, failsOnce(mutant.Verdict{Status: mutant.Killed, Flaky: true}, func(*fake) {}))
}
