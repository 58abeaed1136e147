package judge

import (
	"go/token"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// allowReuse lets the given tests run in reused processes, which every run keeps.
func (f *fake) allowReuse(tests ...int) {
	settings, respond := &weave.Reuse{}, f.respond
	f.suite.Reusable = func() ([]int, *weave.Reuse) { return tests, settings }
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		result := respond(req, tests)
		result.Kept = req.Reuse != nil
		return result
	}
}

func TestWhenAProcessIsReused(t *testing.T) {
	for name, change := range map[string]func(*fake){
		"":                             func(*fake) {},
		"a test may leave something":   func(f *fake) { f.allowReuse(0) },
		"init reaches the mutant":      func(f *fake) { f.suite.Trace.Setup = weave.Coverage{0: weave.Reached} },
		"the mutant is from a rule":    func(f *fake) { f.mutant.KeepsAccesses = false },
		"the tests read its source":    func(f *fake) { f.suite.Opened = map[string]bool{"a.go": true} },
		"the suite is serial":          func(f *fake) { f.suite.Serial = true },
		"the control ends its process": func(f *fake) { f.script(".", ".") },
	} {
		f := newFake(t, 2)
		f.allowReuse(0, 1)
		change(f)
		assert.Equal(t, mutant.Survived, f.judge().Status, name)
		assert.Equal(t, name == "", f.mutatedRuns()[0].Reuse != nil, name)
	}
}

func TestAProcessThatFailsWithoutTheMutantKillsNothing(t *testing.T) {
	// Some run has left something in the reused process, so that all its later runs fail. The
	// worker then starts a new process, in which only the first run passes.
	for _, killable := range []bool{false, true} {
		f, inProcess := newFake(t, 1), 0
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Reuse != nil {
				inProcess++
			}
			if spoiled := req.Reuse != nil && inProcess > 1; !spoiled && (req.Mutant == nil || !killable) {
				return passing()
			} else if req.Mutant == nil {
				inProcess = 0
			}
			return failing(0)
		}
		f.allowReuse(0)
		assert.Equal(t, killable, f.judge().Status.Caught())
		assert.Len(t, f.findings, 1)
		assert.Empty(t, f.flaky)
	}
}

func TestAFailureInAReusedProcessIsRepeatedAfterAControl(t *testing.T) {
	f := newFake(t, 1)
	f.script("F", ".")
	f.allowReuse(0)
	assert.Equal(t, mutant.Killed, f.judge().Status)
	var withMutant []bool
	for _, run := range f.runs {
		withMutant = append(withMutant, run.Mutant != nil)
	}
	assert.Equal(t, []bool{false, true, false, true, false}, withMutant)
}

func TestALongTestMayFailWithoutTestsThatLeaveNothing(t *testing.T) {
	for name, change := range map[string]func(*fake){
		"":                              func(*fake) {},
		"it changed the variable":       func(f *fake) { f.suite.Trace.ChangedBy[shared.Variable] = []int{0} },
		"it may assign with the mutant": func(f *fake) { f.deps.AssignedBy = map[effects.Resource][]int{shared: {0}} },
		"both call unknown code":        func(f *fake) { f.callUnknown(0, 1) },
		"its goroutine helps":           func(f *fake) { f.deps.Opaque, f.suite.Trace.Tests[1].Helped = []int{0}, true },
	} {
		f := newFake(t, 2)
		f.share([]int{0}, 1)
		f.suite.Trace.Tests[1].Fingerprint = 0
		f.suite.Trace.ChangedBy = map[token.Pos][]int{shared.Variable: nil}
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant == nil || len(tests) == 2 {
				return passing()
			}
			result := failing(1)
			result.Recorded.Untouched = true
			return result
		}
		f.allowReuse(0, 1)
		change(f)
		assert.Equal(t, name == "", f.judge([]int{1}).Status.Caught(), name)
	}
}

func TestATestThatLeavesNoGoroutineCannotAffectAReader(t *testing.T) {
	// Test 1 reaches the mutant and starts a goroutine. The mutant is killed by test 2, if that runs.
	for name, change := range map[string]func(*fake){
		"": func(*fake) {},
		"the mutant leaves a goroutine": func(f *fake) {
			respond := f.respond
			f.respond = func(req runner.Request, tests []int) *runner.Result {
				result := respond(req, tests)
				result.Kept = result.Kept && req.Mutant == nil
				return result
			}
		},
		"the process is new":    func(f *fake) { f.suite.Reusable = nil },
		"they share a variable": func(f *fake) { f.share([]int{1}, 2) },
	} {
		f := newFake(t, 3)
		f.reachInTest1(weave.Differed)
		f.deps.Opaque = []int{1}
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant != nil && slices.Contains(tests, 2) {
				return failing(2)
			}
			return passing()
		}
		f.allowReuse(0, 1, 2)
		change(f)
		assert.Equal(t, name != "", f.judge([]int{1}).Status.Caught(), name)
	}
}

func TestASlowKillerRepeatsInANewProcess(t *testing.T) {
	for took, reuses := range map[time.Duration]bool{time.Millisecond: true, time.Second: false} {
		f := newFake(t, 1)
		f.script("F", ".")
		f.allowReuse(0)
		respond := f.respond
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			result := respond(req, tests)
			if req.Mutant == nil {
				result.Recorded.Tests = []weave.TestTrace{{Elapsed: took, CPU: took, Lap: time.Second}}
			}
			return result
		}
		assert.Equal(t, mutant.Killed, f.judge().Status)
		runs := f.mutatedRuns()
		assert.NotNil(t, runs[0].Reuse)
		assert.Equal(t, reuses, runs[1].Reuse != nil)
	}
}
