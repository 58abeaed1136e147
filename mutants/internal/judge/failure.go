package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A flakeError means that tests failed without a mutant, after they had passed.
type flakeError struct{ reason string }

func (e *flakeError) Error() string { return e.reason }

func (r *run) flake(result *worker.Result) *flakeError {
	return &flakeError{"the same run then failed without the mutant, so it is flaky" + r.describe(result)}
}

// try runs a trial with a mutant. It returns the run that failed, or nil if the
// trial passes or its failure does not hold up.
func (r *run) try(ctx context.Context, w *worker.Worker, t *trial, m *subject) (*worker.Result, error) {
	result, err := r.execute(ctx, w, t, m, false)
	if err != nil {
		return nil, err
	}
	return r.uphold(ctx, w, t, m, result)
}

// uphold is try, after its first run.
func (r *run) uphold(ctx context.Context, w *worker.Worker, t *trial, m *subject, result *worker.Result) (_ *worker.Result, err error) {
	if !result.Failed() {
		return nil, nil
	}
	ended, limits := time.Now(), r.limits(t, m)
	// Load cannot make a run use much more CPU time, only wait longer for it.
	stalled := result.OverTime && result.CPU < max(limits.Time/2, 10*t.control.CPU)
	suspect := stalled || result.OutOfResources || result.Signal == syscall.SIGKILL && !result.OverMemory && !result.OverTime
	// A build costs more than the wait for a turn alone.
	alone, shares := !result.OverTime && !t.woven, t.suite != nil && t.suite.Shares
	// A run that outlasts this one may be stuck with a port in its hand.
	outlasted := shares && !alone && r.doubts(t, m, result) && r.stillRunning(ended.Add(-result.Wall))
	if suspect || outlasted || t.serial() {
		// The machine may be to blame, or the mutant may have spoilt what tests share.
		control, err := r.passes(ctx, w, t)
		if err != nil {
			return nil, err
		}
		limits.Time = max(limits.Time, 10*control.Wall)
	}
	if !suspect && !r.doubts(t, m, result) {
		return result, nil
	}
	repeat := func(alone bool) bool {
		result, err = r.start(ctx, w, t, m, alone, limits)
		return err == nil && result.Failed()
	}
	failed := repeat(alone)
	switch {
	case err != nil || suspect || alone:
	case !failed:
		// Either the mutant is erratic, or two runs got in each other's way.
		if failed = repeat(true); !failed && err == nil && shares {
			err = r.clear(ctx, w, t)
		}
	case shares && !outlasted && r.stillRunning(ended):
		// One run was beside both, with no control between them.
		if _, err := r.passes(ctx, w, t); err != nil {
			return nil, err
		}
		failed = repeat(false)
	}
	if !failed {
		return nil, err
	}
	return result, nil
}

// clearingRuns is how many passes show that a failure which did not repeat was
// the mutant's own. Runs that collide in fewer than one of so many rarely do so twice.
const clearingRuns = 20

// clear looks for a collision where no mutant can be to blame. To assume one
// would let a single erratic mutant make every later failure wait for a turn alone.
func (r *run) clear(ctx context.Context, w *worker.Worker, t *trial) (err error) {
	for i := 0; i < clearingRuns && err == nil && !t.serial(); i++ {
		_, err = r.passes(ctx, w, t)
	}
	return err
}

// passes runs a trial without a mutant, and returns a flakeError if it fails
// even alone. If it fails only in company, its suite is serial from then on.
func (r *run) passes(ctx context.Context, w *worker.Worker, t *trial) (*worker.Result, error) {
	crowded := len(r.Pool.Workers) > 1 && !t.serial()
	control, err := r.execute(ctx, w, t, nil, false)
	if err == nil && control.Failed() && crowded {
		failed := control
		if control, err = r.execute(ctx, w, t, nil, true); err == nil && !control.Failed() && t.suite != nil {
			r.makeSerial(t.suite, failed)
		}
	}
	if err == nil && control.Failed() {
		err = r.flake(control)
	}
	return control, err
}

// doubts reports whether a failure must happen twice to count: another run may
// have caused it, or the test that failed has nothing to do with the mutant.
func (r *run) doubts(t *trial, m *subject, result *worker.Result) bool {
	s := t.suite
	switch {
	case s == nil || s.unsteady.Load():
		return true
	case s.serial.Load() || r.limitMet(t, result) != "":
		return false
	case s.Shares && len(r.Pool.Workers) > 1:
		return true
	}
	killer, named := r.killer(t, result)
	return t.woven && named && s.survey.Load() != nil && !slices.ContainsFunc(s.reachers(m.index), func(by reacher) bool {
		return by.reach >= weave.Reached && s.Tests[by.test] == killer
	})
}

// limitMet returns the reason for a Timeout, or "" if the run just failed.
func (r *run) limitMet(t *trial, result *worker.Result) string {
	switch fatal := result.Fatal; {
	case result.OverMemory:
		return "it ran past the limit on memory"
	case result.OverTime:
		return "it ran past the limit on time, which the unmutated tests kept"
	case t.woven && r.woven.Read(result.Events).OverSteps:
		return "it ran past the limit on steps"
	case len(result.Failures) > 0 || result.ExitCode != 2:
	case strings.Contains(fatal, "all goroutines are asleep"):
		return "it would run past any limit on time: all goroutines are blocked"
	case strings.Contains(fatal, "test timed out"):
		return "it ran past go test's limit on time"
	case strings.Contains(fatal, "stack overflow"), strings.Contains(fatal, "out of memory"):
		return "it ran past the run time's limit on memory"
	}
	return ""
}

// killer returns the first test that the run reported as failed.
func (r *run) killer(t *trial, result *worker.Result) (mutant.Test, bool) {
	for _, name := range result.Failures {
		if t.suite == nil {
			top, _, _ := strings.Cut(name, "/")
			return r.locate(top), true
		}
		if test := find(t.suite.Suite, name); test >= 0 {
			return t.suite.Tests[test], true
		}
	}
	return mutant.Test{}, false
}

// locate finds a test that a command has named.
func (r *run) locate(name string) mutant.Test {
	for _, s := range r.Program.Suites {
		if i := slices.IndexFunc(s.Tests, func(t mutant.Test) bool { return t.Name == name }); i >= 0 {
			return s.Tests[i]
		}
	}
	return mutant.Test{Name: name}
}

// caught words the verdict for a run that failed.
func (r *run) caught(ctx context.Context, w *worker.Worker, t *trial, m *subject, result *worker.Result) (mutant.Verdict, error) {
	if reason := r.limitMet(t, result); reason != "" {
		return mutant.Verdict{Status: mutant.Timeout, Reason: reason}, nil
	}
	v := mutant.Verdict{Status: mutant.Killed, Reason: result.Cause}
	if v.Reason == "" {
		v.Reason = fmt.Sprintf("exit status %d", result.ExitCode)
	}
	killer, named := r.killer(t, result)
	if !named && t.suite != nil && !t.test.Verbose {
		// The process ended without a word. A verbose run shows in which test.
		loud := &trial{test: t.test, suite: t.suite, woven: t.woven, shows: t.shows, control: t.control, steps: t.steps}
		loud.test.Verbose = true
		again, err := r.execute(ctx, w, loud, m, false)
		if err != nil {
			return v, err
		}
		if i := slices.IndexFunc(t.suite.Tests, func(test mutant.Test) bool { return again.Ends[test.Name] == worker.Running }); i >= 0 {
			killer, named = t.suite.Tests[i], true
		}
	}
	if named {
		v.KilledBy = []mutant.Test{killer}
	}
	return v, nil
}
