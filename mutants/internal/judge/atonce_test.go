package judge

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

func TestRunsAtOnceKillOnlyBeyondDoubt(t *testing.T) {
	type runs = []*runner.Result
	reads := func(in worker.Input) func(*fake, runs) {
		return func(_ *fake, r runs) { r[0].Inputs = []worker.Input{in} }
	}
	for name, change := range map[string]func(*fake, runs){
		"":                        reads(worker.Input{Name: "testdata/input"}),
		"a control fails":         func(_ *fake, r runs) { r[2] = failing(1) },
		"the repeat passes":       func(_ *fake, r runs) { r[4] = passing() },
		"another test fails":      func(_ *fake, r runs) { r[4] = failing(0) },
		"no test is to blame":     func(_ *fake, r runs) { r[3], r[4] = failing(), failing() },
		"a limit":                 func(_ *fake, r runs) { r[4].OverMemory = true },
		"a lack of resources":     func(_ *fake, r runs) { r[3].OutOfResources = true },
		"a port":                  func(_ *fake, r runs) { r[1].BindsPort = true },
		"a server":                func(_ *fake, r runs) { r[1].DialsOut = true },
		"a program":               func(_ *fake, r runs) { r[1].Spawned = true },
		"C code":                  func(_ *fake, r runs) { r[1].Unobserved = true },
		"a file, with the mutant": func(_ *fake, r runs) { r[4].Written = []string{"/f"} },
		"the source":              reads(worker.Input{Name: "a.go"}),
		"the index of the worker": reads(worker.Input{Env: true, Name: worker.IndexVar}),
		"the order of a map":      func(f *fake, _ runs) { f.mutant.Erratic = true },
		"a count of allocations":  func(f *fake, _ runs) { f.suite.CountsAllocs = func(int) bool { return true } },
	} {
		f, r := newFake(t, 2), runs{passing(), passing(), passing(), failing(1), failing(1)}
		change(f, r)
		_, killed := KilledAtOnce(f.suite, f.mutant, r[:ControlsAtOnce], r[ControlsAtOnce:])
		assert.Equal(t, name == "", killed, name)
	}
}

func TestOneFailureIsEnoughIfNothingIsLeftToChance(t *testing.T) {
	for name, change := range map[string]func(*fake, *runner.Result){
		"":                          func(*fake, *runner.Result) {},
		"an earlier test is random": func(f *fake, _ *runner.Result) { f.deps.Deterministic = []int{1} },
		"the tests are unknown":     func(_ *fake, r *runner.Result) { r.Recorded.Tests = nil },
		"it reads a device":         func(_ *fake, r *runner.Result) { r.Inputs = []worker.Input{{Name: "/dev/urandom"}} },
		"the mutant is from a rule": func(f *fake, _ *runner.Result) { f.mutant.KeepsAccesses = false },
	} {
		f, control := newFake(t, 3), passing()
		f.deps.Deterministic, control.Recorded.Tests = []int{0, 1}, []weave.TestTrace{{Start: 1}, {Start: 3}, {}}
		change(f, control)
		_, killed := KilledAtOnce(f.suite, f.mutant, []*runner.Result{control}, []*runner.Result{failing(1)})
		assert.Equal(t, name == "", killed, name)
	}
}
