package profile

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A fakeRun is a run that starts no process. The function given to measure fills in its result.
type fakeRun struct {
	runner.Request
	*runner.Result
	// worker is the index of the run's worker, and together is set if another worker is busy.
	worker   int
	together bool
}

func (r fakeRun) fail(tests ...string) { r.ExitCode, r.Failures = 1, tests }

func loadSuite(t *testing.T) *effects.Suite {
	program := modtest.Load(t, modtest.New(t, `
-- a_test.go --
package a

import (
	"os/exec"
	"testing"
)

func TestAllocs(t *testing.T) { testing.AllocsPerRun(1, func() {}) }
func TestOther(t *testing.T)  { exec.Command("true") }
`))
	return effects.New(program).Suite(program.Suites[0])
}

// measure profiles the suite with fake runs. It returns the facts and the warnings.
func measure(t *testing.T, suite *effects.Suite, respond func(fakeRun)) (*judge.Suite, string, error) {
	var warnings strings.Builder
	traced := false
	p := newProfiler(func(ctx context.Context, n int, do func(context.Context, runner.Func, int) error) error {
		defer func() { traced = true }()
		for i := range n {
			run := func(_ context.Context, req runner.Request) (*runner.Result, error) {
				result := &runner.Result{Result: &worker.Result{Wall: time.Millisecond}}
				result.Recorded.Coverage = weave.Coverage{0: weave.Reached}
				respond(fakeRun{req, result, i, traced && n > 1})
				return result, nil
			}
			if err := do(ctx, run, i); err != nil {
				return err
			}
		}
		return nil
	})
	p.Warn = func(message string) { warnings.WriteString(message) }
	facts, err := p.Measure(t.Context(), []*effects.Suite{suite})
	return facts[0], warnings.String(), err
}

func newProfiler(each runner.EachFunc) *Profiler {
	return &Profiler{
		Each:   each,
		Serial: func(*load.Suite) bool { return false }, Concurrent: true, Processors: 2,
		Independent:        func(s *load.Suite) bool { return s.Package == "independent" },
		HasPrivateNetworks: func() bool { return true },
		Generated:          func(int) bool { return true }, Sources: []string{"a.go", "b.go"},
		SourceName: func(in worker.Input) string { return in.Name },
		Passed:     func(*judge.Suite) {}, Warn: func(string) {},
	}
}

func TestCostsComeFromAnUntracedRunIfThatPays(t *testing.T) {
	suite := loadSuite(t)
	for mutants, want := range map[int]time.Duration{10: 2 * time.Second, 1000: time.Second / 10} {
		s, _, err := measure(t, suite, func(r fakeRun) {
			if r.Wall = time.Second / 10; r.Mode != weave.Count {
				r.Wall = 2 * time.Second
			}
			r.Recorded.Tests = []weave.TestTrace{{Elapsed: r.Wall, CPU: r.Wall}, {}}
			for i := range mutants {
				r.Recorded.Coverage[i] = weave.Reached
			}
		})
		require.NoError(t, err)
		assert.Equal(t, want, Costs(s, false).Tests[0])
	}
}

func TestWhichSuitesBecomeSerial(t *testing.T) {
	suite := loadSuite(t)
	for name, c := range map[string]struct {
		respond        func(fakeRun)
		shares, serial bool
	}{
		"nothing outside": {func(fakeRun) {}, false, false},
		"a fixed port": {func(r fakeRun) {
			r.BindsPort = true
			if r.together && !r.PrivateNetwork {
				r.fail("TestOther")
			}
		}, false, false},
		"a fixed port and a server":      {func(r fakeRun) { r.BindsPort, r.DialsOut = true, true }, true, false},
		"a name server":                  {func(r fakeRun) { r.LooksUpNames = true }, false, false},
		"a fixed port and a name server": {func(r fakeRun) { r.BindsPort, r.LooksUpNames = true, true }, true, false},
		"a failure in a private network": {func(r fakeRun) {
			r.BindsPort = true
			if r.PrivateNetwork {
				r.fail("TestOther")
			}
		}, true, false},
		"another path in a private network": {func(r fakeRun) {
			r.BindsPort = true
			if r.PrivateNetwork {
				r.Recorded.Coverage[1] = weave.Reached
			}
		}, true, false},
		"a run that is unseen":     {func(r fakeRun) { r.Unobserved = true }, true, false},
		"a file for each worker":   {func(r fakeRun) { r.Written = []string{fmt.Sprint("/out", r.worker)} }, true, false},
		"a file that cannot exist": {func(r fakeRun) { r.Written = []string{"/no/such/file"} }, true, false},
		"one file for all":         {func(r fakeRun) { r.Written = []string{"/out"} }, true, true},
		"a lock file that one run only finds": {func(r fakeRun) {
			if r.Inputs = []worker.Input{{Name: "/lock"}}; !r.together || r.worker == 1 {
				r.Written = []string{"/lock"}
			}
		}, true, true},
		"a failure side by side": {func(r fakeRun) {
			if r.together {
				r.fail("TestOther")
			}
		}, false, true},
	} {
		s, warnings, err := measure(t, suite, c.respond)
		require.NoError(t, err, name)
		assert.Equal(t, c.shares, s.SharesOutside, name)
		assert.Equal(t, c.serial, s.Serial, name)
		assert.Equal(t, c.serial, strings.Contains(warnings, "one at a time"), name)
	}
}

func TestASuiteThatUsesUpPortsGetsItsOwnNetwork(t *testing.T) {
	suite := loadSuite(t)
	for listeners, want := range map[int]bool{1: false, 3000: true} {
		s, _, err := measure(t, suite, func(r fakeRun) { r.Listeners = listeners })
		require.NoError(t, err)
		assert.Equal(t, want, s.PrivateNetwork, listeners)
	}
}

func TestAnIndependentSuiteSharesOnlyWhatShows(t *testing.T) {
	suite := loadSuite(t)
	suite.Package = "independent"
	for name, c := range map[string]struct {
		respond        func(fakeRun)
		shares, serial bool
	}{
		"a program":        {func(r fakeRun) { r.Spawned = true }, false, false},
		"a fixed port too": {func(r fakeRun) { r.Spawned, r.BindsPort = true, true }, true, false},
		"one file for all": {func(r fakeRun) { r.Written = []string{"/out"} }, false, true},
	} {
		s, _, err := measure(t, suite, c.respond)
		require.NoError(t, err, name)
		assert.Equal(t, c.shares, s.SharesOutside, name)
		assert.Equal(t, c.serial, s.Serial, name)
	}
}

func TestAFirstTraceThatFailsMakesOnlyASharingSuiteSerial(t *testing.T) {
	suite := loadSuite(t)
	for _, shares := range []bool{false, true} {
		first := true
		s, _, err := measure(t, suite, func(r fakeRun) {
			r.DialsOut = shares
			if first {
				r.fail("TestOther")
			}
			first = false
		})
		require.NoError(t, err)
		assert.Equal(t, shares, s.Serial)
		assert.Equal(t, !shares, s.FailedByChance != nil)
	}
}

func TestASuiteThatFailsItsTrace(t *testing.T) {
	suite := loadSuite(t)
	failsWoven := func(test string) func(fakeRun) {
		return func(r fakeRun) {
			leftOut := r.Run != "" && !strings.Contains(r.Run, test)
			if r.Woven && r.Mode != weave.SkipAssertions && !leftOut {
				r.fail(test)
			}
		}
	}

	_, _, err := measure(t, suite, func(r fakeRun) { r.fail("TestOther") })
	assert.ErrorContains(t, err, "fail without a mutant (TestOther)")
	assert.ErrorContains(t, err, "add --test-flags='-skip=^TestOther$'")

	s, warnings, err := measure(t, suite, failsWoven("TestAllocs"))
	require.NoError(t, err)
	assert.Equal(t, []int{0}, s.FailsWoven)
	assert.True(t, s.PassesWoven && s.TraceComplete)
	assert.Contains(t, warnings, "TestAllocs")

	s, _, err = measure(t, suite, failsWoven("TestOther"))
	require.NoError(t, err)
	assert.Equal(t, []int{1}, s.FailsWoven)
	assert.False(t, s.TraceComplete, "only a test that counts allocations may skip its assertions")

	s, _, err = measure(t, suite, func(r fakeRun) {
		if r.Woven {
			r.fail()
		}
	})
	require.NoError(t, err)
	assert.False(t, s.PassesWoven)
	assert.False(t, s.Baseline.Failed())
}

func TestWhichSourceFilesAreReadAsText(t *testing.T) {
	suite := loadSuite(t)
	for name, c := range map[string]struct {
		respond func(fakeRun)
		want    map[string]bool
	}{
		"none":        {func(fakeRun) {}, map[string]bool{}},
		"by the test": {func(r fakeRun) { r.Inputs = []worker.Input{{Name: "a.go", Opened: true}, {Name: "b.go"}} }, map[string]bool{"a.go": true}},
		"by the go command": {func(r fakeRun) {
			if !r.Watch.ExceptByGo {
				r.Read = r.Watch.Files
			}
		}, map[string]bool{}},
		"by a script": {func(r fakeRun) { r.Read = []string{"b.go"} }, map[string]bool{"b.go": true}},
		"by an unknown reader": {func(r fakeRun) {
			if r.Watch.ExceptByGo {
				r.fail()
			} else {
				r.Read = r.Watch.Files
			}
		}, map[string]bool{"a.go": true, "b.go": true}},
	} {
		s, _, err := measure(t, suite, c.respond)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, s.Opened, name)
	}
}
