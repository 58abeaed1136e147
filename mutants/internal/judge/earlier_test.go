package judge

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// hadVerdict gives the mutant an earlier verdict, from before the given tests were added.
func (f *fake) hadVerdict(status mutant.Status, added ...int) {
	f.mutant.Earlier = &earlier.Verdict{
		Verdict: mutant.Verdict{Status: status},
		Suites:  map[*load.Suite]earlier.Additions{f.suite.Suite.Suite: {Any: len(added) > 0, Tests: added}},
	}
}

func TestWhenAKillOutlastsNewTests(t *testing.T) {
	// changedState makes the killer take another path after the new test than it does without it.
	changedState := func(f *fake) {
		without := slices.Clone(f.suite.Trace.Tests)
		f.suite.Trace.Tests[1].Fingerprint = 2
		f.respond = func(runner.Request, []int) *runner.Result {
			r := passing()
			r.Recorded.Tests = without
			return r
		}
	}
	// Test 1 was the killer, and now no test fails.
	for name, c := range map[string]struct {
		added  int
		change func(*fake)
		kept   bool
		traces int
	}{
		"a later test":              {2, func(*fake) {}, true, 0},
		"an earlier test":           {0, func(*fake) {}, true, 0},
		"other mutants are woven":   {0, func(f *fake) { f.mutant.Earlier.Killers[0].Fingerprint = 7 }, true, 1},
		"a setup test":              {0, func(f *fake) { f.makeSetup(0, 1) }, false, 0},
		"an indirect setup test":    {0, func(f *fake) { f.share([]int{0}, 1); f.deps.ChangedBy[shared] = []int{0} }, false, 0},
		"another fingerprint":       {0, changedState, false, 3},
		"a later setup test":        {2, func(f *fake) { f.makeSetup(2, 1) }, true, 0},
		"the killer is parallel":    {2, func(f *fake) { f.makeSetup(2, 1); f.suite.Trace.Tests[1].End = 9 }, false, 0},
		"no switch":                 {0, func(f *fake) { f.mutant.Switched = false }, false, 0},
		"no switch, a later test":   {2, func(f *fake) { f.mutant.Switched = false }, true, 0},
		"shuffled":                  {2, func(f *fake) { f.suite.Shuffled = true }, false, 0},
		"shuffled by TestMain":      {2, func(f *fake) { f.suite.Trace.Tests[0].Start = 9 }, false, 0},
		"an incomplete trace":       {2, func(f *fake) { f.suite.TraceComplete = false }, false, 0},
		"no test was to blame":      {2, func(f *fake) { f.mutant.Earlier.Killers = nil }, false, 0},
		"the suite changed further": {2, func(f *fake) { clear(f.mutant.Earlier.Suites) }, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, 3)
			f.hadVerdict(mutant.Killed, c.added)
			f.mutant.Earlier.Killers = []earlier.Killer{{Name: testName(1), Fingerprint: 1}}
			c.change(f)
			v := f.judge()
			assert.Len(t, slices.DeleteFunc(slices.Clone(f.runs), func(r fakeRun) bool { return r.Mode != weave.Trace }), c.traces)
			if !c.kept {
				assert.Equal(t, mutant.Survived, v.Status)
				return
			}
			assert.Equal(t, mutant.Verdict{Status: mutant.Killed, KilledBy: f.suite.Tests[1:2]}, v)
			assert.Empty(t, f.mutatedRuns())
			assert.Equal(t, []earlier.Killer{{Name: testName(1), Fingerprint: 1}}, f.findings[0].Killers)
		})
	}
}

func TestWhatAnEarlierSurvivorMustPass(t *testing.T) {
	all := []int{0, 1, 2, 3, 4}
	allShare := func(readers ...int) func(*fake) {
		return func(f *fake) { f.share(without(all, readers), readers...) }
	}
	// Test 2 is new. Unless change says otherwise, all tests reach the mutant and share nothing.
	for name, c := range map[string]struct {
		change func(*fake)
		tests  []int
	}{
		"the new test":               {func(*fake) {}, []int{2}},
		"only an old test reaches":   {func(f *fake) { f.reachInTest1(weave.Differed) }, nil},
		"and shares with the new":    {func(f *fake) { f.reachInTest1(weave.Differed); f.share([]int{1, 2}) }, []int{1, 2}},
		"all share a variable":       {allShare(), all},
		"no reader before it":        {allShare(0, 4), []int{1, 2, 3, 4}},
		"no test after a new reader": {allShare(2), []int{0, 1, 2}},
		"a namesake":                 {func(f *fake) { f.deps.SameName = map[int][]int{2: {4}, 4: {2}} }, []int{2, 4}},
		"tests after an opaque one":  {func(f *fake) { f.deps.Opaque = []int{2} }, []int{2, 3, 4}},
		"reached by init":            {func(f *fake) { f.suite.Trace.Setup = f.suite.Trace.Coverage }, all},
		"a mutant from a rule":       {func(f *fake) { f.mutant.KeepsAccesses = false }, all},
		"shuffled":                   {func(f *fake) { f.suite.Shuffled = true }, all},
		"an unchanged suite":         {func(f *fake) { f.hadVerdict(mutant.Survived); f.mutant.Switched = false }, nil},
		"it was not a survivor":      {func(f *fake) { f.mutant.Earlier.Status = mutant.Killed }, all},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, len(all))
			f.hadVerdict(mutant.Survived, 2)
			c.change(f)
			assert.Equal(t, mutant.Survived, f.judge().Status)
			var tests []int
			for _, r := range f.mutatedRuns() {
				tests = append(tests, r.tests...)
			}
			assert.Equal(t, c.tests, tests)
		})
	}
}

func TestAnEarlierSurvivorSkipsHintsWithoutANewTest(t *testing.T) {
	f := newFake(t, 3)
	f.hadVerdict(mutant.Survived, 2)
	f.judge([]int{0}, []int{1, 2})
	if runs := f.mutatedRuns(); assert.Len(t, runs, 1) {
		assert.Equal(t, []int{1, 2}, runs[0].tests)
	}
}
