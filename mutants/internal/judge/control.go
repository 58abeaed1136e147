package judge

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A control is a Spec with the results of running it without a mutant. All
// mutants that use the Spec share them.
type control struct {
	spec runner.Spec
	// suite is nil for a custom command. tests are those that spec selects.
	suite *Suite
	tests []int

	mu sync.Mutex
	// first is the run that comes before any run with a mutant.
	first *runner.Result
	// traces holds what each test did in each traced run so far, without its coverage. The
	// first of those runs ended at firstTraced.
	traces      [][]weave.TestTrace
	firstTraced time.Time

	// latestCPU is the CPU time of the latest run with a mutant that has passed, or zero.
	latestCPU atomic.Int64

	// kills wait for a run that comes after them. The first has waited since the
	// given time. The mutex of controls guards both fields.
	kills []unconfirmed
	since time.Time
}

// hasRun reports whether the first run has been made. It waits if that is under way.
func (c *control) hasRun() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.first != nil
}

// sinceFirstTrace returns the time since the first traced run has ended.
func (c *control) sinceFirstTrace() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.firstTraced)
}

// isFullRun reports whether the run leaves out nothing that go test would run.
func (c *control) isFullRun() bool {
	return c.suite == nil || len(c.tests) == len(c.suite.Enabled) && !c.lacksSubtests()
}

// lacksSubtests reports whether the run leaves out some subtests of its tests.
func (c *control) lacksSubtests() bool {
	return c.spec.Without != "" || strings.Contains(c.spec.Run, "/")
}

// shares reports whether a run of c may affect another, or be affected by one. Its first run must have ended.
func (c *control) shares() bool {
	return c.suite == nil || c.suite.SharesOutside && !c.first.UsesNoFile
}

// controls holds the control of each Spec.
type controls struct {
	mu     sync.Mutex
	bySpec map[runner.Spec]*control
	// waiting lists the controls that have unconfirmed kills.
	waiting []*control
}

// of returns the control of spec, which selects tests from suite.
func (all *controls) of(suite *Suite, tests []int, spec runner.Spec) *control {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.bySpec == nil {
		all.bySpec = map[runner.Spec]*control{}
	}
	if all.bySpec[spec] == nil {
		all.bySpec[spec] = &control{spec: spec, suite: suite, tests: tests}
	}
	return all.bySpec[spec]
}

// slowBaseline is the time above which a suite's baseline serves as the first control
// of its full runs. Tracing makes the baseline slower and so the limits longer, which
// is why a quicker suite gets a control of its own. So do runs in a reused process, unless the suite mostly waits.
const slowBaseline = 500 * time.Millisecond

// passesUnmutated makes the first run of c unless it has been made, and reports whether it
// passed. A part of a suite may fail because it needs tests that are left out.
func (j *Judge) passesUnmutated(ctx context.Context, run runner.Func, c *control) (ok bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch s := c.suite; {
	case c.first != nil:
	case s != nil && c.isFullRun() && !c.spec.Verbose && !j.Reference && s.Baseline.Wall > slowBaseline &&
		(c.spec.Reuse == nil || s.mostlyWaits()):
		c.first = cmp.Or(s.Untraced, s.Baseline)
	case c.spec.Reuse == nil && (c.isFullRun() || c.spec.Verbose):
		c.first, err = j.runControl(ctx, run, c, j.request(c, nil)) // no other run can take its place
	default:
		req := j.request(c, nil)
		req.Log = s.SharesOutside
		c.first, err = retry(ctx, run, req, nil, func(r *runner.Result) bool { return r.Crowded && !c.lacksSubtests() })
	}
	return err == nil && !c.first.Failed(), err
}

// runControl makes a run without a mutant. If it fails, runControl makes it once more while
// nothing else runs, and returns that result. A run that shares nothing is first tried again
// beside the others. If it passes there, the other runs were not the cause, and may still overlap.
func (j *Judge) runControl(
	ctx context.Context, run runner.Func, c *control, req runner.Request,
) (*runner.Result, error) {
	first, err := run(ctx, req)
	if err != nil || !first.Failed() {
		return first, err
	}
	if req.Reuse != nil {
		j.health.stopReusing(c.suite)
		return first, nil
	}
	overlapped := j.Concurrent && !req.Exclusive && !req.Serial
	sharesNothing := overlapped && c.suite != nil && !c.suite.SharesOutside
	second, err := retry(ctx, run, req, first, func(r *runner.Result) bool { return r.Crowded || sharesNothing })
	needsToBeAlone := err == nil && second.Failed()
	if needsToBeAlone {
		req.Exclusive = true
		second, err = run(ctx, req)
	}
	if err == nil && !second.Failed() {
		j.health.noteChanceFailure(c.suite, first, overlapped && needsToBeAlone)
	}
	return second, err
}

// retry makes a run without a mutant, and makes it a few more times while it fails and excused
// is true of the failure. It returns the last result. If r is not nil, it is the result of the first run.
func retry(
	ctx context.Context, run runner.Func, req runner.Request, r *runner.Result, excused func(*runner.Result) bool,
) (*runner.Result, error) {
	var err error
	for range manyRuns / 2 {
		if err == nil && (r == nil || r.Failed() && excused(r)) {
			r, err = run(ctx, req)
		}
	}
	return r, err
}

// mustPass is runControl for a run that has passed before. If the run now fails,
// the mutants that depend on it can have no verdict.
func (j *Judge) mustPass(ctx context.Context, run runner.Func, c *control, req runner.Request) (*runner.Result, error) {
	result, err := j.runControl(ctx, run, c, req)
	if err == nil && result.Failed() {
		err = controlFailed(result)
	}
	return result, err
}

// traceOf returns what a test did in the nth traced run of c. It is zero unless the test has passed.
func (j *Judge) traceOf(ctx context.Context, run runner.Func, c *control, n, test int) (weave.TestTrace, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.traces) <= n {
		req := j.request(c, nil)
		req.Woven, req.Mode = true, weave.Trace
		result, err := run(ctx, req)
		if err != nil {
			return weave.TestTrace{}, err
		}
		traces := make([]weave.TestTrace, len(c.suite.Tests))
		failed := failedTests(c.suite, result)
		for i, trace := range result.Recorded.Tests {
			if trace.End > 0 && !has(failed, i) {
				traces[i], traces[i].Coverage = trace, nil
			}
		}
		if c.traces = append(c.traces, traces); len(c.traces) == 1 {
			c.firstTraced = time.Now()
		}
	}
	return c.traces[n][test], nil
}

// request returns the request for a run of c. If m is nil, the run is a control.
func (j *Judge) request(c *control, m *Mutant) runner.Request {
	req := runner.Request{Spec: c.spec, Limits: j.limits(c, m != nil), Serial: j.health.isSerial(c.suite)}
	req.PrivateNetwork = c.suite != nil && c.suite.PrivateNetwork
	req.EndIfBlocked = m != nil && c.suite != nil && !c.suite.Baseline.Unobserved && !j.Reference
	if c.first != nil {
		req.Expected = runner.Usage{CPU: c.first.CPU, Wall: c.first.Wall}
		if latest := time.Duration(c.latestCPU.Load()); latest > 0 && c.suite != nil && c.first == c.suite.Baseline {
			req.Expected.CPU = min(req.Expected.CPU, latest) // the baseline includes the cost of tracing
		}
	}
	if m != nil && c.spec.Woven {
		req.TestLimit = j.testLimit(c)
		// A finite mutant is a Timeout only if it is several times slower.
		cpu := max(c.first.CPU, c.traced(c.tests).CPU)
		req.Budget = weave.Budget{
			Steps:    c.first.Recorded.Steps,
			CPU:      max(100*time.Millisecond, 5*cpu),
			EarlyCPU: max(25*time.Millisecond, 2*cpu),
			LateCPU:  max(time.Second, 5*cpu),
			Elapsed:  2 * max(c.first.Cost(), c.first.InTests()),

			SkipsCleanups: c.suite.maySkipCleanups() && !j.health.needsPausedTests(c.suite),
		}
		c.limitLaps(&req.Budget)
		if c.waits() {
			req.Budget.Elapsed += min(3*c.first.InTests(), time.Second) // under load, such a test wakes late
		}
	}
	return req
}

// waits reports whether the tests of c wait for something other than a processor.
func (c *control) waits() bool { return c.first.InTests() > c.first.CPU*3/2+10*time.Millisecond }

// maxSlowdown limits the result of [control.traced], as a multiple of the control. The trace of a
// parallel test includes the time of others, and so can be far longer.
const maxSlowdown = 10

// traced returns a third of what some tests took in the trace. The limits allow for that,
// because a woven function with a mutant is slower than in the control, and quicker than traced.
func (c *control) traced(tests []int) runner.Usage {
	if !c.spec.Woven {
		return runner.Usage{}
	}
	traced := c.suite.traced(tests)
	return runner.Usage{CPU: min(traced.CPU, maxSlowdown*c.first.CPU), Wall: min(traced.Wall, maxSlowdown*c.first.Wall)}
}

// traced returns a third of what some tests took in the trace.
func (s *Suite) traced(tests []int) (total runner.Usage) {
	if traces := s.Trace.Tests; traces != nil {
		for _, test := range tests {
			total.Wall += traces[test].Elapsed / 3
			total.CPU += traces[test].CPU / 3
		}
	}
	// Parallel tests overlap.
	return runner.Usage{CPU: min(total.CPU, s.Baseline.CPU/3), Wall: min(total.Wall, s.Baseline.Wall/3)}
}

// cpuOf returns the CPU time of some tests in the first run of c, or zero if it is unknown.
func (c *control) cpuOf(tests []int) (total time.Duration) {
	if traces := c.first.Recorded.Tests; traces != nil {
		for _, test := range tests {
			total += traces[test].CPU
		}
	}
	return total
}

// limitLaps sets the limits on the time of one test or subtest of c. Like traced, it
// allows for a third of the time in the trace.
func (c *control) limitLaps(b *weave.Budget) {
	const least, factor = 100 * time.Millisecond, 5
	unmutated, traces := c.first.Recorded.Tests, c.suite.Trace.Tests
	if unmutated == nil || traces == nil {
		b.LapCPU = max(least, factor*max(c.first.CPU, c.first.Wall))
		return
	}
	b.LapCPU, b.SlowLaps, b.Suite = least, map[int]time.Duration{}, c.suite.Suite.Suite
	for _, test := range c.tests {
		if limit := factor * max(unmutated[test].Lap, traces[test].Lap/3); limit > least {
			b.SlowLaps[test] = limit
		}
	}
}

// timeLimit returns the limit for a run that took the given time without a mutant.
func timeLimit(unmutated time.Duration) time.Duration { return 2*time.Second + 10*unmutated }

// testLimit returns the limit on the time of single tests in a slow run of c, or nil.
// Without it, a mutant that blocks one quick test would get the time of the whole suite.
func (j *Judge) testLimit(c *control) func(running []int) time.Duration {
	unmutated := c.first.Recorded.Tests
	if j.Limits.Time > 0 || c.suite.Spawns && c.spec.SourceOnDisk || c.first.Wall < slowBaseline || unmutated == nil {
		return nil
	}
	return func(running []int) time.Duration {
		var total time.Duration
		for _, test := range running {
			total += unmutated[test].Elapsed
		}
		return timeLimit(max(total, c.traced(running).Wall))
	}
}

func (j *Judge) limits(c *control, mutated bool) worker.Limits {
	limits := j.Limits
	if c.spec.Timeout > 0 {
		limits.Time = c.spec.Timeout
	}
	switch {
	case c.first == nil && c.suite != nil && c.lacksSubtests() && !c.spec.Verbose:
		limits.Time = time.Second + c.suite.Baseline.Wall // a subtest may wait for one that is left out
	case !mutated && c.suite != nil:
		limits.Time = max(time.Minute, 3*timeLimit(c.suite.Baseline.Wall))
	case !mutated:
		limits.Time = max(limits.Time, runner.DefaultTimeout)
	case limits.Time > 0:
	case c.suite == nil:
		limits.Time = time.Minute + timeLimit(c.first.Wall) // the command may have to build the mutant
	case c.suite.Spawns && (!c.spec.Woven || c.spec.SourceOnDisk):
		limits.Time = 15*time.Second + timeLimit(c.first.Wall) // the tests may have to build the mutant
	default:
		limits.Time = timeLimit(max(c.first.Wall, c.traced(c.tests).Wall))
	}
	// The peak is that of one process, and the limit is on all of a run's processes.
	switch {
	case limits.Memory > 0:
	case c.suite != nil && !c.suite.Spawns:
		limits.Memory = 1<<30 + 4*c.suite.Baseline.PeakMemory
	case c.suite != nil:
		limits.Memory = 4<<30 + 4*c.suite.Baseline.PeakMemory
	case mutated:
		limits.Memory = 4<<30 + 4*c.first.PeakMemory
	}
	return limits
}
