package judge

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

func TestWhichRunsAreTuned(t *testing.T) {
	both := worker.Tuning{OneProcessor: true, RareGC: true}
	for name, c := range map[string]struct {
		change func(*fake)
		want   worker.Tuning
	}{
		"the tests only compute":    {func(*fake) {}, both},
		"one has a goroutine":       {func(f *fake) { f.deps.Sequential = []int{0} }, worker.Tuning{}},
		"they need much memory":     {func(f *fake) { f.suite.Baseline.PeakMemory = 1 << 30 }, worker.Tuning{OneProcessor: true}},
		"they read a setting":       {func(f *fake) { f.suite.Baseline.Inputs = []worker.Input{{Env: true, Name: "GOGC"}} }, worker.Tuning{}},
		"the mutant is from a rule": {func(f *fake) { f.mutant.KeepsAccesses = false }, worker.Tuning{}},
		"it has its own build":      {func(f *fake) { f.mutant.Switched = false }, worker.Tuning{}},
	} {
		f := newFake(t, 2)
		f.deps.Sequential = []int{0, 1}
		c.change(f)
		f.judge()
		for _, run := range f.runs {
			assert.Equal(t, c.want, run.Tuning, name)
		}
	}
}

func TestAReusedProcessIsTunedForAllTestsThatItMayRun(t *testing.T) {
	f := newFake(t, 2)
	f.deps.Sequential = []int{0}
	f.allowReuse(0, 1)
	f.judge([]int{0})
	assert.Equal(t, []int{0}, f.mutatedRuns()[0].tests)
	assert.False(t, f.mutatedRuns()[0].Tuning.OneProcessor)
}
