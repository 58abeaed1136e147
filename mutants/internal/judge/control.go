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
