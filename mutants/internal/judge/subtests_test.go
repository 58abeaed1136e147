package judge

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestAFailedSubtestIsRepeatedByItself(t *testing.T) {
	for name, c := range map[string]struct {
		// needsOthers makes the subtest fail whenever it runs by itself. once makes it fail only once with the mutant.
		needsOthers, once bool
		want              mutant.Status
		wholeRuns         int
	}{
		"steady":               {want: mutant.Killed, wholeRuns: 1},
		"needs others":         {needsOthers: true, want: mutant.Killed, wholeRuns: 2},
		"chance":               {once: true, want: mutant.Survived},
		"chance, needs others": {needsOthers: true, once: true, want: mutant.Survived},
	} {
		t.Run(name, func(t *testing.T) {
			f, failures, wholeRuns := newFake(t, 1), 0, 0
			f.respond = func(req runner.Request, _ []int) *runner.Result {
				alone, result := strings.Contains(req.Run, "/"), passing()
				if alone && c.needsOthers || req.Mutant != nil && (!c.once || failures == 0) {
					result = failing(0)
					result.Failures = append(result.Failures, "Test0/a", "Test0/a/b", "Test0/c")
					failures++
				}
				if alone {
					assert.Equal(t, "^Test0$/^a$/^b$", req.Run)
					return result
				}
				if req.Mutant != nil {
					wholeRuns++
				}
				result.Wall, result.CPU = 100*time.Millisecond, 100*time.Millisecond
				result.Recorded.Tests = []weave.TestTrace{{Elapsed: result.Wall, CPU: result.CPU}}
				return result
			}
			require.Equal(t, c.want, f.judge().Status)
			if c.want == mutant.Killed {
				assert.Equal(t, c.wholeRuns, wholeRuns)
			}
		})
	}
}

func TestASubtestIsNotRepeatedByItselfOnceThatHasSavedNoTime(t *testing.T) {
	for _, c := range []struct {
		aloneTakes time.Duration
		want       int
	}{{time.Millisecond, 3}, {100 * time.Millisecond, 1}} {
		f, subtest, alone := newFake(t, 1), 0, 0
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			result := passing()
			if strings.Contains(req.Run, "/") {
				result, alone = failing(0), alone+1 // it needs the other subtests
				result.Wall = c.aloneTakes
				return result
			}
			if req.Mutant != nil {
				result = failing(0)
				result.Failures = append(result.Failures, fmt.Sprint("Test0/", subtest))
			}
			result.Wall, result.CPU = 100*time.Millisecond, 100*time.Millisecond
			result.Recorded.Tests = []weave.TestTrace{{Elapsed: result.Wall, CPU: result.CPU}}
			return result
		}
		j := New(f.config)
		for ; subtest < 3; subtest++ {
			require.NoError(t, j.Try(t.Context(), f.run, f.mutant, nil))
		}
		assert.Equal(t, c.want, alone, c.aloneTakes)
	}
}

func TestARunWithoutSomeSubtestsDecidesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		partFails, wholeFails, writes bool
		want                          mutant.Status
		partRuns                      int
	}{
		"only the part fails":  {partFails: true, want: mutant.Survived, partRuns: 1},
		"only the whole fails": {wholeFails: true, want: mutant.Killed, partRuns: 1},
		"both fail":            {partFails: true, wholeFails: true, want: mutant.Killed, partRuns: 1},
		"state outside":        {writes: true, want: mutant.Survived},
	} {
		f, partRuns := newFake(t, 1), 0
		if c.writes {
			f.suite.Baseline.Written = []string{"/var/app"}
		}
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			fails := c.wholeFails
			if req.Mutant != nil && req.Without != "" {
				fails, partRuns = c.partFails, partRuns+1
			}
			if req.Mutant == nil || !fails {
				return passing()
			}
			return failing(0)
		}
		j := New(f.config)
		require.NoError(t, j.Try(t.Context(), f.run, f.mutant, []Hint{{f.suite, []int{0}, "7 "}}))
		require.NoError(t, j.Confirm(t.Context(), f.run, true))
		assert.Equal(t, c.want, f.findings[0].Status, name)
		assert.Equal(t, c.partRuns, partRuns, name)
	}
}

func TestARepeatOfOneSubtestExcusesNoSetupTest(t *testing.T) {
	f := newFake(t, 2)
	f.deps.Uses[1], f.deps.ChangedBy[effects.Files] = []effects.Resource{effects.Files}, []int{0}
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		result := passing()
		if req.Mutant != nil && len(tests) == 1 {
			result = failing(1)
			result.Failures, result.Recorded.Untouched = append(result.Failures, "Test1/peek"), true
		}
		if result.UsesNoFile = strings.Contains(req.Run, "/"); !result.UsesNoFile && req.Mode != weave.Trace {
			result.Wall, result.CPU = 100*time.Millisecond, 100*time.Millisecond
			result.Recorded.Tests = []weave.TestTrace{{}, {Elapsed: result.Wall, CPU: result.CPU}}
		}
		return result
	}
	assert.Equal(t, mutant.Survived, f.judge([]int{1}).Status)
}

func TestARunThatMissesASkippedTestIsMadeAgain(t *testing.T) {
	for _, blocks := range []bool{true, false} {
		f := newFake(t, 1)
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			result := passing()
			switch {
			case req.Mutant == nil:
			case req.Budget.SkipsCleanups:
				result.OverTime, result.Blocked, result.Recorded.CutShort = blocks, blocks, true
			default:
				result = failing(0)
			}
			return result
		}
		assert.Equal(t, mutant.Killed, f.judge().Status, blocks)
	}
}

func TestAFullRunReplacesAPartWhoseFailuresDoNotCount(t *testing.T) {
	f := newFake(t, 2)
	f.callUnknown(0, 1)
	f.suite.Trace.Tests[1].Fingerprint = 0
	f.config.Advisor = fakeAdvisor{}
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		if req.Mutant != nil {
			return failing(1)
		}
		return passing()
	}
	j := New(f.config)
	var firstRuns [][]int
	for range 3 {
		f.runs = nil
		require.NoError(t, j.Try(t.Context(), f.run, f.mutant, []Hint{{Suite: f.suite, Tests: []int{1}}}))
		firstRuns = append(firstRuns, f.mutatedRuns()[0].tests)
	}
	assert.Equal(t, [][]int{{1}, {1}, {0, 1}}, firstRuns)
}

func TestAControlThatWaitsForAMissingSubtestIsGivenUpSoon(t *testing.T) {
	f := newFake(t, 1)
	var limits []time.Duration
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		result := passing()
		if req.Without != "" {
			limits = append(limits, req.Limits.Time)
			result.OverTime, result.Crowded = true, true
		}
		return result
	}
	require.NoError(t, New(f.config).Try(t.Context(), f.run, f.mutant, []Hint{{f.suite, []int{0}, "7 "}}))
	assert.Equal(t, []time.Duration{time.Second + f.suite.Baseline.Wall}, limits)
	assert.Equal(t, mutant.Survived, f.findings[0].Status)
}
