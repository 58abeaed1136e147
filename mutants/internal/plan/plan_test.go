package plan

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// fixture returns a planner and a mutant that every test reaches. The tests cost
// the given numbers of milliseconds. If shared is set, each may influence all later ones.
func fixture(shared bool, milliseconds ...int) (*Planner, *judge.Mutant) {
	none := make([][]effects.Resource, len(milliseconds))
	deps := effects.Dependencies{Uses: none, MayUse: none, MayChange: none}
	reached := weave.Coverage{0: weave.Reached}
	s := &judge.Suite{
		Suite:       &effects.Suite{Suite: &load.Suite{Package: "p", Dir: "."}},
		PassesWoven: true, Trace: weave.Events{Coverage: reached}, Baseline: &runner.Result{Result: &worker.Result{}},
		Dependencies: func() effects.Dependencies { return deps },
		CountsAllocs: func(int) bool { return false },
	}
	costs := Costs{Start: 3 * time.Millisecond}
	for test, ms := range milliseconds {
		s.Tests = append(s.Tests, mutant.Test{Package: "p", Name: fmt.Sprint("Test", test)})
		s.Enabled = append(s.Enabled, test)
		s.Trace.Tests = append(s.Trace.Tests, weave.TestTrace{Start: 2*test + 1, End: 2*test + 2, Coverage: reached})
		costs.Tests = append(costs.Tests, time.Duration(ms)*time.Millisecond)
	}
	if shared {
		deps.Opaque, deps.Lasting = s.Enabled, s.Enabled
	}
	source := &generate.Mutant{Mutant: mutant.Mutant{Operator: "negate", Edits: []mutant.Edit{{File: "a.go"}}}}
	return New(map[*judge.Suite]Costs{s: costs}), &judge.Mutant{
		Mutant: runner.NewMutant(&load.Program{}, source, 0),
		Suites: []*judge.Suite{s}, Switched: true, Traced: true, KeepsAccesses: true,
	}
}

func testsOf(hints []judge.Hint) (tests [][]int) {
	for _, hint := range hints {
		tests = append(tests, hint.Tests)
	}
	return tests
}

func TestHints(t *testing.T) {
	for name, c := range map[string]struct {
		shared     bool
		costs      []int
		lastKiller mutant.Test
		want       [][]int
	}{
		"a quick suite runs whole":         {true, []int{1, 2, 3}, mutant.Test{}, [][]int{{0, 1, 2}}},
		"quick tests go first, together":   {true, []int{900, 1, 2}, mutant.Test{}, [][]int{{1, 2}, {0, 1, 2}}},
		"cheaper tests go first":           {true, []int{900, 100, 50}, mutant.Test{}, [][]int{{2}, {1}, {0, 1, 2}}},
		"unlikely hints cost at most half": {true, []int{100, 100, 100, 100, 100}, mutant.Test{}, [][]int{{0}, {1}, {0, 1, 2, 3, 4}}},
		"separate tests need no full run":  {false, []int{900, 100, 1}, mutant.Test{}, [][]int{{2}, {1}, {0}}},
		"a test that is most of the run":   {true, []int{140, 20}, mutant.Test{}, [][]int{{1}, {0, 1}}},
		"the last killer goes first":       {false, []int{300, 100}, mutant.Test{Package: "p", Name: "Test0"}, [][]int{{0}, {1}}},
	} {
		p, m := fixture(c.shared, c.costs...)
		assert.Equal(t, c.want, testsOf(p.Hints(m, c.lastKiller)), name)
	}
}

func TestHintsForSlowTests(t *testing.T) {
	for name, c := range map[string]struct {
		costs []int
		// The tests keep a processor busy for this fraction of their time.
		busy time.Duration
		want [][]int
	}{
		"tests that wait get few hints":         {[]int{1000, 1000, 1000, 1000, 200}, 100, [][]int{{4}, {0, 1, 2, 3, 4}}},
		"a slow test is tried":                  {[]int{400, 100, 100, 100}, 1, [][]int{{1, 2, 3}, {0}}},
		"slow tests are not paid for twice":     {[]int{400, 400, 20}, 1, [][]int{{2}, {0, 1, 2}}},
		"a very slow test is left to be shared": {[]int{4000, 20}, 1, [][]int{{1}}},
	} {
		_, m := fixture(true, c.costs...)
		costs := Costs{Start: 3 * time.Millisecond}
		for _, ms := range c.costs {
			cost := time.Duration(ms) * time.Millisecond
			costs.Tests, costs.Busy = append(costs.Tests, cost), append(costs.Busy, cost/c.busy)
		}
		p := New(map[*judge.Suite]Costs{m.Suites[0]: costs})
		assert.Equal(t, c.want, testsOf(p.Hints(m, mutant.Test{})), name)
	}
}

func TestATestThatHasKilledInTheFunctionMovesUp(t *testing.T) {
	p, m := fixture(false, 100, 150)
	hints := p.Hints(m, mutant.Test{})
	assert.Equal(t, [][]int{{0}, {1}}, testsOf(hints))
	p.Learn(m, judge.Feedback{Passed: []judge.TimedRun{{Hint: hints[0]}}, Killer: hints[1]})
	assert.Equal(t, [][]int{{1}, {0}}, testsOf(p.Hints(m, mutant.Test{})))
	m.Func = "Other"
	assert.Equal(t, [][]int{{0}, {1}}, testsOf(p.Hints(m, mutant.Test{})))
}

func TestAMutantOfInitializationTeachesAboutEveryTest(t *testing.T) {
	p, m := fixture(false, 100, 150)
	s := m.Suites[0]
	s.Trace.Setup, s.Trace.Tests[0].Coverage = s.Trace.Coverage, nil
	p.Learn(m, judge.Feedback{Passed: []judge.TimedRun{{Hint: judge.Hint{Suite: s, Tests: []int{0}}}}})
	assert.Equal(t, killCount{tries: 1}, p.counts[countKey{suite: s, test: 0}])
}

func TestMutantsThatNeedABuildGoFirstUnlessTimeIsLimited(t *testing.T) {
	switched, built := mutantOf("F", "1"), mutantOf("F", "2")
	switched.Switched = true
	assert.Equal(t, []*judge.Mutant{built, switched}, Order([]*judge.Mutant{switched, built}, false))
	assert.Equal(t, []*judge.Mutant{switched, built}, Order([]*judge.Mutant{built, switched}, true))
}

func mutantOf(function, id string) *judge.Mutant {
	source := &generate.Mutant{Mutant: mutant.Mutant{ID: id, Func: function, Edits: []mutant.Edit{{File: "a.go"}}}}
	return &judge.Mutant{Mutant: runner.Mutant{Mutant: source}}
}

func TestMutantsWithSlowKillersGoFirst(t *testing.T) {
	_, m := fixture(false, 1, 1)
	m.Suites[0].Trace.Tests[1].Elapsed = time.Second
	var mutants []*judge.Mutant
	for _, killer := range []string{"Test0", "Test1/sub"} {
		named := *m
		named.Mutant.Mutant = &generate.Mutant{Mutant: mutant.Mutant{Named: &mutant.Named{KilledBy: []string{killer}}}}
		mutants = append(mutants, &named)
	}
	assert.Equal(t, []*judge.Mutant{mutants[1], mutants[0]}, Order(mutants, false))
}

func TestMutantsWhoseTestsSleepGoFirst(t *testing.T) {
	_, quick := fixture(false, 1, 1)
	sleeping, s := *quick, quick.Suites[0]
	sleeping.Index = 1
	s.Trace.Tests[1].Coverage = weave.Coverage{1: weave.Reached}
	mutants := []*judge.Mutant{quick, &sleeping}
	s.Trace.Tests[1].Elapsed, s.Baseline.Wall = 2*time.Second, 2*time.Second
	assert.Equal(t, []*judge.Mutant{&sleeping, quick}, Order(mutants, false))
	s.Trace.Tests[1].CPU = 2 * time.Second
	assert.Equal(t, mutants, Order(mutants, false), "the test computes")
}

func TestLimitedTimeIsSpreadOverFunctions(t *testing.T) {
	f1, f2, g1 := mutantOf("F", "1"), mutantOf("F", "2"), mutantOf("G", "3")
	assert.Equal(t, []*judge.Mutant{f1, g1, f2}, Order([]*judge.Mutant{f1, f2, g1}, true))
}

func TestTheEstimateDividesWaitingAmongAllWorkers(t *testing.T) {
	p, m := fixture(true, 997)
	mutants := slices.Repeat([]*judge.Mutant{m}, 400)
	estimate := func(cpu time.Duration) time.Duration {
		m.Suites[0].Baseline = &runner.Result{Result: &worker.Result{Wall: time.Second}}
		m.Suites[0].Baseline.CPU = cpu
		return p.Estimate(mutants, 2, func(*judge.Mutant) int { return 100 })
	}
	// Each mutant takes the time of one run, and two more runs come at the end.
	assert.InEpsilon(t, 400*time.Second/2+2*time.Second, estimate(time.Second), 0.02)
	assert.InEpsilon(t, 400*time.Second/100+2*time.Second, estimate(time.Millisecond), 0.02)
}

// plannerWith returns a planner whose tests cost the given numbers of milliseconds, and compute all the time.
func plannerWith(m *judge.Mutant, slow []weave.SlowSubtests, milliseconds ...time.Duration) *Planner {
	costs := Costs{Start: 3 * time.Millisecond, Slow: slow}
	for _, ms := range milliseconds {
		costs.Tests = append(costs.Tests, ms*time.Millisecond)
	}
	costs.Busy = costs.Tests
	return New(map[*judge.Suite]Costs{m.Suites[0]: costs})
}

func TestTestsThatDoNotReachAMutantAreSharedSooner(t *testing.T) {
	_, m := fixture(true, 0, 0, 0, 0)
	s, p := m.Suites[0], plannerWith(m, nil, 60, 60, 60, 5)
	assert.Empty(t, p.SlowTests(s, m, s.Enabled))
	s.Trace.Tests[1].Coverage = nil
	assert.Empty(t, p.SlowTests(s, m, s.Enabled), "one such test saves too little")
	s.Trace.Tests[2].Coverage, s.Trace.Tests[3].Coverage = nil, nil
	assert.Equal(t, []int{1, 2}, p.SlowTests(s, m, s.Enabled))
}

func TestSlowSubtestsAreLeftOutFirst(t *testing.T) {
	_, m := fixture(true, 0, 0)
	for slow, want := range map[time.Duration]weave.Subtests{900 * time.Millisecond: "7 ", 300 * time.Millisecond: ""} {
		p := plannerWith(m, []weave.SlowSubtests{{}, {Subtests: "7 ", Elapsed: slow}}, 1, 990)
		assert.Equal(t, want, p.Hints(m, mutant.Test{})[1].Without, slow)
	}
}

func TestASlowTestBringsAlongQuickTestsBeforeIt(t *testing.T) {
	_, m := fixture(false, 0, 0, 0)
	m.Suites[0].Trace.Tests[0].Coverage = nil
	assert.Equal(t, [][]int{{0, 1}, {2}}, testsOf(plannerWith(m, nil, 1, 100, 120).Hints(m, mutant.Test{})))
}

func TestASuiteThatWaitsSharesATestOnlyAmongManyMutants(t *testing.T) {
	for mutants, want := range map[int][]int{10: nil, 1000: {1}} {
		_, m := fixture(true, 0, 0)
		s, costs := m.Suites[0], Costs{Tests: []time.Duration{2 * time.Second, time.Second / 5}}
		costs.Busy = []time.Duration{0, time.Second / 5}
		for i := range mutants {
			s.Trace.Coverage[i] = weave.Reached
		}
		assert.Equal(t, want, New(map[*judge.Suite]Costs{s: costs}).SlowTests(s, m, s.Enabled), mutants)
	}
}
