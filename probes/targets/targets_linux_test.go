package targets_test

import (
	"os"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

func TestMain(m *testing.M) {
	drain.Init()
	os.Exit(m.Run())
}

// caseTimeout is generous, because these tests run hundreds of cases at once.
const caseTimeout = 2 * time.Minute

// cases returns the built-in cases whose "PROBE/case" matches a pattern.
func cases(t *testing.T, pattern string) []probes.Probe {
	t.Helper()
	re := regexp.MustCompile("^(" + pattern + ")$")
	var chosen []probes.Probe
	for _, p := range probes.All() {
		p.Cases = slices.DeleteFunc(p.Cases, func(c probes.Case) bool { return !re.MatchString(p.Name + "/" + c.Name) })
		if len(p.Cases) > 0 {
			chosen = append(chosen, p)
		}
	}
	require.NotEmpty(t, chosen, pattern)
	return chosen
}

func runCases(t *testing.T, target probes.Target, pattern string) []probes.Result {
	t.Helper()
	return probes.Battery{Probes: cases(t, pattern), Timeout: caseTimeout}.Run(t.Context(), target).Results
}

// runConcurrently runs all the subtests at once. They mostly wait, and
// t.Parallel would run only one for each core.
func runConcurrently[T any](t *testing.T, table map[string]T, run func(*testing.T, T)) {
	var wg sync.WaitGroup
	for name, row := range table {
		wg.Go(func() { t.Run(name, func(t *testing.T) { run(t, row) }) })
	}
	wg.Wait()
}

func assertAllPass(t *testing.T, results []probes.Result) {
	t.Helper()
	for _, res := range results {
		assert.Equal(t, probes.Pass, res.Verdict, "%s/%s: %s %q", res.Probe, res.Case, res.Reason, res.Log)
	}
}

func TestOwnTargetsPassEveryProbe(t *testing.T) {
	t.Parallel()
	assertAllPass(t, probes.Battery{Timeout: caseTimeout}.Run(t.Context(), targets.Default()).Results)
}

func TestTwoRunsDoNotDiffer(t *testing.T) {
	t.Parallel()
	var reports [2]*probes.Report
	for i := range reports {
		reports[i] = probes.Battery{Probes: cases(t, "TWO_SPAWNS/ready/older-alive")}.Run(t.Context(), targets.Guard())
	}
	assert.Empty(t, probes.Diff(reports[0], reports[1]))
	assert.Regexp(t, "PID <older owner>", reports[0].Results[0].Log)
}

// RECYCLED simulates the record that a reused PID would leave. Real reuse by
// the kernel must give the same verdicts.
func TestRealRecycledPID(t *testing.T) {
	t.Parallel()
	runConcurrently(t, map[string]probes.Target{"guard": targets.Guard(), "last-pid": named("last-pid")}, func(t *testing.T, target probes.Target) {
		fixtures.Recycled(t, func(owner *fixtures.Process, recycle func() *fixtures.Process) {
			probes.Test(t, target, probes.Probe{Name: "REUSED", Cases: []probes.Case{{Name: "ended", Run: func(s *probes.Scene) {
				q, now := s.Queue(), time.Now()
				spawn := probes.Spawn{PID: owner.PID, RecordedAt: now, IdentityOf: owner.PID}
				q.Seed(probes.Task{Runs: []probes.Run{{ClaimedAt: owner.Started, EndedAt: now, Spawns: []probes.Spawn{spawn}}}})
				stranger := recycle()
				q.Dispatch()
				s.Expect("second_spawned", q.Spawned(), target.Name == "guard")
				s.Expect("signalled", len(stranger.Signals()) > 0, false)
			}}}})
		})
	})
}

func named(name string) probes.Target {
	target, err := targets.Named(name)
	if err != nil {
		panic(err)
	}
	return target
}
