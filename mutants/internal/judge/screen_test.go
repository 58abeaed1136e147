package judge

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// slowFirstTest is an Advisor for which only test 0 takes time.
type slowFirstTest struct{ fakeAdvisor }

func (slowFirstTest) Cost(_ *Suite, tests []int) time.Duration {
	return time.Duration(len(common(tests, []int{0}))) * time.Second
}

func TestAQuickTestFailsFewSlowRuns(t *testing.T) {
	const mutants = 120
	// fails reports whether the quick test 1 fails with some mutants, the first of which has had the given number of runs.
	for name, c := range map[string]struct {
		fails         func(on []int, runs int) bool
		kills, wasted int
	}{
		"never": {func([]int, int) bool { return false }, 0, 0},
		"pairs of mutants clash": {func(on []int, _ int) bool {
			return slices.ContainsFunc(on, func(m int) bool { return m%4 == 0 && slices.Contains(on, m+1) })
		}, 0, 1},
		"some mutants pass only their first run": {func(on []int, runs int) bool {
			return (len(on) > 1 || runs > 0) && slices.ContainsFunc(on, func(m int) bool { return m%30 == 3 })
		}, 4, 1},
	} {
		f, runs, wasted, screened := newFake(t, 2), map[int]int{}, 0, 0
		f.share([]int{0, 1})
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			result := passing()
			if req.Mutant != nil {
				on := append([]int{req.Mutant.Index}, req.Others...)
				if runs[on[0]]++; slices.Contains(tests, 1) && c.fails(on, runs[on[0]]-1) {
					result = failing(1)
				}
			}
			if combined := len(req.Others) > 0; combined && !slices.Contains(tests, 0) {
				screened++
			} else if combined && result.Failed() {
				wasted++
			}
			result.Recorded.Tests = f.suite.Trace.Tests
			return result
		}
		f.config.Advisor = slowFirstTest{fakeAdvisor{slow: []int{0}}}
		f.config.CanCombine, f.config.MaxCombined = func(int, int) bool { return true }, 16
		j := New(f.config)
		for i := range mutants {
			f.suite.Trace.Coverage[i], f.suite.Trace.Tests[0].Coverage[i], f.suite.Trace.Tests[1].Coverage[i] = weave.Reached, weave.Reached, weave.Reached
			require.NoError(t, j.Try(t.Context(), f.run, f.mutantIn(fmt.Sprint("F", i), i), nil))
			require.NoError(t, j.Combine(t.Context(), f.run, false))
		}
		require.NoError(t, j.Combine(t.Context(), f.run, true))
		require.NoError(t, j.Confirm(t.Context(), f.run, true))
		require.Len(t, f.findings, mutants, name)
		survived := func(finding Finding) bool { return finding.Status == mutant.Survived }
		assert.Len(t, slices.DeleteFunc(f.findings, survived), c.kills, name)
		assert.Equal(t, c.wasted, wasted, name)
		assert.Equal(t, c.wasted > 0, screened > 0, name)
	}
}
