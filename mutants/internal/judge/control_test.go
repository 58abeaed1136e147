package judge

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

func TestTheLimitOnCPUTimeLeavesOutParallelTests(t *testing.T) {
	f := newFake(t, 2)
	// The first trace has charged test 0 for the time of test 1, which ran beside it.
	f.suite.Trace.Tests[0].CPU, f.suite.Baseline.CPU = 3*time.Second, 3*time.Second
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		result := passing()
		if result.CPU = 100 * time.Millisecond; req.Mode == weave.Trace {
			result.CPU = 600 * time.Millisecond
		}
		return result
	}
	j, spec := New(f.config), runner.Select(f.suite.Suite, f.config.Flags, []int{0})
	spec.Woven = true
	c := j.controls.of(f.suite, []int{0}, spec)
	_, err := j.passesUnmutated(t.Context(), f.run, c)
	require.NoError(t, err)
	assert.Equal(t, 5*time.Second, j.request(c, f.mutant).Budget.CPU)
	_, err = j.traceOf(t.Context(), f.run, c, 0, 0)
	require.NoError(t, err)
	assert.Equal(t, time.Second, j.request(c, f.mutant).Budget.CPU)
}
