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
		f.judgeMany(mutants)
		survived := func(finding Finding) bool { return finding.Status == mutant.Survived }
		assert.Len(t, slices.DeleteFunc(f.findings, survived), c.kills, name)
		assert.Equal(t, c.wasted, wasted, name)
		assert.Equal(t, c.wasted > 0, screened > 0, name)
	}
}

// twoSlowTests is an Advisor for which test 0 takes ten times as long as test 1.
type twoSlowTests struct{ fakeAdvisor }

func (twoSlowTests) Cost(_ *Suite, tests []int) (total time.Duration) {
	for _, test := range tests {
		total += []time.Duration{10 * time.Second, time.Second}[test]
	}
	return total
}

func TestACheapSlowTestFindsItsKillsWithoutTheSlowest(t *testing.T) {
	const mutants = 120
	isKilled := func(m int) bool { return m%20 == 3 }
	f, wasted := newFake(t, 2), 0
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		result := passing()
		if req.Mutant != nil && slices.Contains(tests, 1) && slices.ContainsFunc(append(req.Others, req.Mutant.Index), isKilled) {
			if result = failing(1); slices.Contains(tests, 0) {
				wasted++
			}
		}
		result.Wall, result.Recorded.Tests = f.config.Advisor.Cost(nil, tests), f.suite.Trace.Tests
		return result
	}
	f.config.Advisor = twoSlowTests{fakeAdvisor{slow: []int{0, 1}}}
	f.judgeMany(mutants)
	survived := func(finding Finding) bool { return finding.Status == mutant.Survived }
	assert.Len(t, slices.DeleteFunc(f.findings, survived), mutants/20)
	assert.Equal(t, 1, wasted)
}

// judgeMany judges mutants of different functions, which the two tests of the suite reach.
func (f *fake) judgeMany(mutants int) {
	f.config.CanCombine, f.config.MaxCombined = func(int, int) bool { return true }, 16
	j, ctx, trace := New(f.config), f.t.Context(), f.suite.Trace
	for i := range mutants {
		trace.Coverage[i], trace.Tests[0].Coverage[i], trace.Tests[1].Coverage[i] = weave.Reached, weave.Reached, weave.Reached
		require.NoError(f.t, j.Try(ctx, f.run, f.mutantIn(fmt.Sprint("F", i), i), nil))
		require.NoError(f.t, j.Combine(ctx, f.run, false))
	}
	require.NoError(f.t, j.Combine(ctx, f.run, true))
	require.NoError(f.t, j.Confirm(ctx, f.run, true))
	require.Len(f.t, f.findings, mutants)
}
