package judge

import (
	"go/token"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A modelTest is a test that reads one shared variable and may write it.
type modelTest struct {
	variable int
	parallel bool
	// writes sets the variable. needsValue fails the test if no test has set it.
	writes, needsValue bool
	// handsOn is set if the source shows that it may write.
	handsOn bool
	effect  modelEffect
}

// A modelEffect is what the mutant does in a test.
type modelEffect int

const (
	notReached modelEffect = iota
	harmless
	failsAlways
	failsIfUnset
	failsIfSet
	// corrupts makes the next test that reads the variable fail.
	corrupts
	// leaks makes TestMain fail, unless the last test of the suite runs.
	leaks
)

// A model is a suite whose verdict under go test is known. The analysis of the source sees the
// even variables, and a run can watch the first. The odd ones stand for state in another module.
type model []modelTest

const modelVariables = 4

func randomModel(r *rand.Rand) model {
	for {
		m := make(model, 1+r.IntN(6))
		for i := range m {
			m[i] = modelTest{variable: r.IntN(modelVariables), parallel: r.IntN(6) == 0, writes: r.IntN(2) == 0, needsValue: r.IntN(6) == 0}
			m[i].effect = []modelEffect{notReached, notReached, notReached, harmless, harmless, failsAlways, failsIfUnset, failsIfUnset, failsIfSet, corrupts, leaks}[r.IntN(11)]
			m[i].handsOn = m[i].writes || m[i].effect == corrupts || r.IntN(2) == 0
		}
		if !m.run(m.all(), false).Failed() {
			return m
		}
	}
}

func (m model) all() (tests []int) {
	for test := range m {
		tests = append(tests, test)
	}
	return tests
}

// run runs the tests as package testing does: parallel tests go on after the others.
func (m model) run(tests []int, mutated bool) *runner.Result {
	const corrupted = -1
	var (
		state    [modelVariables]int
		traces   = make([]weave.TestTrace, len(m))
		order    = slices.Clone(tests)
		leaked   bool
		changers []int
	)
	for _, test := range tests {
		traces[test] = weave.TestTrace{Start: 2*test + 1, End: 2*test + 2, Coverage: weave.Coverage{}}
		if m[test].parallel {
			traces[test].End += 100
		}
	}
	slices.SortFunc(order, func(a, b int) int { return traces[a].End - traces[b].End })
	for _, test := range order {
		t, effect := m[test], harmless
		if t.effect != notReached {
			traces[test].Coverage[0] = weave.Reached
		}
		if mutated {
			effect = t.effect
		}
		value := state[t.variable]
		traces[test].Fingerprint = uint32(value + 2)
		if value == corrupted || effect == failsAlways || value == 0 && (t.needsValue || effect == failsIfUnset) || value > 0 && effect == failsIfSet {
			return failing(test)
		}
		leaked = leaked || effect == leaks
		if effect == corrupts {
			state[t.variable] = corrupted
		} else if t.writes {
			state[t.variable] = test + 1
		}
		if t.variable == 0 && state[0] != value {
			changers = append(changers, test)
		}
	}
	if leaked && !slices.Contains(tests, len(m)-1) {
		return failing()
	}
	result := passing()
	result.Recorded.Tests, result.Recorded.ChangedBy = traces, map[token.Pos][]int{modelVariable(0).Variable: changers}
	return result
}

func modelVariable(i int) effects.Resource { return effects.Resource{Variable: token.Pos(i + 1)} }

// fake returns the model with the facts that profiling would find.
func (m model) fake(t *testing.T) *fake {
	f := newFake(t, len(m))
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		result := m.run(tests, req.Mutant != nil)
		if !req.Budget.Watches {
			result.Recorded.ChangedBy = nil
		}
		return result
	}
	f.suite.Trace = m.run(m.all(), false).Recorded
	f.suite.Trace.Coverage = weave.Coverage{}
	for test, t := range m {
		if t.effect != notReached {
			f.suite.Trace.Coverage[0] = weave.Reached
		}
		if t.variable%2 == 1 || t.effect == leaks {
			f.callUnknown(append(f.deps.Opaque, test)...)
		}
		if t.variable%2 == 1 {
			continue
		}
		resource := modelVariable(t.variable)
		f.deps.Uses[test], f.deps.MayUse[test] = []effects.Resource{resource}, []effects.Resource{resource}
		if t.handsOn {
			f.deps.ChangedBy[resource], f.deps.MayChange[test] = append(f.deps.ChangedBy[resource], test), f.deps.MayUse[test]
		}
	}
	return f
}

// randomHints returns hints that may be empty, repeated, out of order or out of range.
func randomHints(r *rand.Rand, tests int) [][]int {
	hints := make([][]int, r.IntN(5))
	for i := range hints {
		for range r.IntN(4) {
			hints[i] = append(hints[i], r.IntN(tests+2)-1)
		}
	}
	return hints
}

func TestHintsChangeNoStatus(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var kills, savedRuns int
	for range 1500 {
		m := randomModel(r)
		killedByGoTest := m.run(m.all(), true).Failed()
		unhinted := m.fake(t).judge().Status
		require.Equal(t, killedByGoTest, unhinted.Caught(), "%+v", m)
		for range 4 {
			f, hints := m.fake(t), randomHints(r, len(m))
			if r.IntN(2) == 0 {
				f.config.Advisor = fakeAdvisor{watches: r.IntN(2) == 0}
			}
			require.Equal(t, unhinted, f.judge(hints...).Status, "%+v with the hints %v", m, hints)
			require.Empty(t, f.flaky, "%+v with the hints %v", m, hints)
			if killedByGoTest {
				kills++
				require.True(t, f.hasTwoControls(), "%+v with the hints %v", m, hints)
				if !slices.ContainsFunc(f.mutatedRuns(), func(r fakeRun) bool { return len(r.tests) == len(m) }) {
					savedRuns++
				}
				continue
			}
			for _, test := range f.suite.Covering(f.mutant, weave.Reached) {
				needed := f.suite.WithUpstream([]int{test})
				passedAll := func(r fakeRun) bool { return !r.failed && HasAll(r.tests, needed) }
				require.True(t, slices.ContainsFunc(f.mutatedRuns(), passedAll), "%+v with the hints %v", m, hints)
			}
		}
	}
	assert.Greater(t, kills, 2000)
	assert.Greater(t, savedRuns, kills/4, "many kills need no full run")
}

func TestWithoutFactsEachMutantGetsABuildAndAFullRun(t *testing.T) {
	for name, change := range map[string]func(*fake){
		"no facts": func(f *fake) {
			*f.suite = Suite{Suite: f.suite.Suite, Enabled: f.suite.Enabled, Baseline: passing()}
		},
		"the reference engine": func(f *fake) {
			f.config.Reference = true
			f.suite.Trace.Coverage = nil
		},
	} {
		f := newFake(t, 3)
		change(f)
		assert.True(t, f.judge([]int{1}).Status.Missed(), name)
		runs := f.mutatedRuns()
		require.Len(t, runs, 1, name)
		assert.Equal(t, runner.Spec{Suite: f.suite.Suite, FailFast: true}, runs[0].Spec, name)
	}
}
