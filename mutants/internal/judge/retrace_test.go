package judge

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

func TestAFingerprintMayMatchMostTracesOfTheFullRun(t *testing.T) {
	// Test 1 fails with the mutant, but only by itself. It has the fingerprint 2 there, and 1 in the first trace.
	// A full run takes 3 s.
	const tries = 20
	for name, c := range map[string]struct {
		change func(*fake)
		// inFull holds the fingerprints in the further traces.
		inFull        []uint32
		kills, traces int
	}{
		"most have it":            {func(*fake) {}, []uint32{1, 2, 2, 2}, tries - 4, 4},
		"half have it":            {func(*fake) {}, []uint32{2, 1, 2, 1, 2, 1, 2}, 0, maxRetraces},
		"none has it":             {func(*fake) {}, nil, 0, maxRetraces},
		"a trace is slow":         {func(f *fake) { f.suite.Baseline.Wall, f.suite.Baseline.CPU = 15*time.Second, 15*time.Second }, []uint32{2, 2}, tries - 10, 2},
		"the suite mostly waits":  {func(f *fake) { f.suite.Baseline.CPU = time.Second }, []uint32{2, 2}, 0, 0},
		"nothing is left to luck": {func(f *fake) { f.deps.Deterministic = []int{1} }, []uint32{2, 2}, 0, 0},
		"a test fails when woven": {func(f *fake) { f.suite.FailsWoven = []int{0} }, []uint32{2, 2}, 0, 0},
	} {
		f, traces := newFake(t, 3), 0
		f.reachInTest1(weave.Differed)
		f.callUnknown(0, 1)
		f.config.Advisor = costlyFullRun{}
		f.suite.Baseline.Wall, f.suite.Baseline.CPU = 3*time.Second, 3*time.Second
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant != nil && !slices.Contains(tests, 0) {
				return failing(1)
			}
			result := passing()
			result.Recorded.Tests = slices.Clone(f.suite.Trace.Tests)
			switch {
			case req.Mode != weave.Trace:
			case len(tests) < 3:
				result.Recorded.Tests[1].Fingerprint = 2
			default:
				if traces++; traces <= len(c.inFull) {
					result.Recorded.Tests[1].Fingerprint = c.inFull[traces-1]
				}
			}
			return result
		}
		c.change(f)
		j := New(f.config)
		for range tries {
			require.NoError(t, j.Try(t.Context(), f.run, f.mutant, []Hint{{Suite: f.suite, Tests: []int{1}}}))
			require.NoError(t, j.Confirm(t.Context(), f.run, true))
		}
		missed := func(finding Finding) bool { return !finding.Status.Caught() }
		assert.Len(t, slices.DeleteFunc(f.findings, missed), c.kills, name)
		assert.Equal(t, c.traces, traces, name)
	}
}

func TestAFingerprintMayDifferInRandomArguments(t *testing.T) {
	// Test 1 fails with the mutant, but only by itself. It passes two values for one parameter, and one for another.
	trace := func(path, first, second, other uint32) weave.TestTrace {
		return weave.TestTrace{
			Start: 3, End: 4, Fingerprint: 1000*path + 100*first + 10*second + other, Path: path,
			Arguments: []weave.Arguments{
				{Parameter: 0, Sum: 100*first + second, Values: []uint32{100 * first, second}},
				{Parameter: 1, Sum: other, Values: []uint32{other}},
			},
			Coverage: weave.Coverage{0: weave.Differed},
		}
	}
	random := func(n uint32) weave.TestTrace { return trace(1, 2+n, 1, 1) }
	for name, c := range map[string]struct {
		// inPart returns the nth trace of the part.
		inPart func(n uint32) weave.TestTrace
		change func(*fake)
		counts bool
	}{
		"one is random": {inPart: random, counts: true},
		"one is the time in seconds": {
			inPart: func(uint32) weave.TestTrace { return trace(1, uint32(time.Now().Second())+2, 1, 1) }, counts: true,
		},
		"one differs every time":          {inPart: func(uint32) weave.TestTrace { return trace(1, 2, 1, 1) }},
		"the second value differs too":    {inPart: func(n uint32) weave.TestTrace { return trace(1, 2+n, 2, 1) }},
		"the other parameter differs too": {inPart: func(n uint32) weave.TestTrace { return trace(1, 2+n, 1, 2) }},
		"the path differs too":            {inPart: func(n uint32) weave.TestTrace { return trace(2, 2+n, 1, 1) }},
		"the paths of the part differ":    {inPart: func(n uint32) weave.TestTrace { return trace(1+n, 2+n, 1, 1) }},
		"a variable may be the cause":     {inPart: random, change: func(f *fake) { f.share([]int{0}, 1) }},
		"a server may count the runs":     {inPart: random, change: func(f *fake) { f.suite.SharesOutside = true }},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, traces := newFake(t, 3), uint32(0)
			f.reachInTest1(weave.Differed)
			f.callUnknown(0, 1)
			f.suite.Baseline.Wall, f.suite.Trace.Tests[1] = 3*time.Second, trace(1, 1, 1, 1)
			f.respond = func(req runner.Request, tests []int) *runner.Result {
				if req.Mutant != nil && !slices.Contains(tests, 0) {
					return failing(1)
				}
				result := passing()
				if req.Mode == weave.Trace {
					result.Recorded.Tests = []weave.TestTrace{{}, c.inPart(traces), {}}
					traces++
				}
				return result
			}
			if c.change != nil {
				c.change(f)
			}
			assert.Equal(t, c.counts, f.judge([]int{1}).Status.Caught(), name)
		})
	}
}

// costlyFullRun is an Advisor for which only a run of all tests takes time.
type costlyFullRun struct{ fakeAdvisor }

func (a costlyFullRun) Cost(s *Suite, tests []int) time.Duration {
	if len(tests) < len(s.Enabled) {
		return 0
	}
	return a.fakeAdvisor.Cost(s, tests)
}
