package judge

import (
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// maxRetraces limits the further traces of a full run.
const maxRetraces = 8

// retrace returns what a test did in the nth further trace of the given tests.
func (a *attempt) retrace(s *Suite, tests []int, n, test int) (weave.TestTrace, error) {
	spec := a.selection(s, tests)
	spec.Woven = true
	return a.traceOf(a.ctx, a.run, a.controls.of(s, tests, spec), n, test)
}

// retraceUntil traces c up to two more times, and reports whether enough was true of what a test did in one of them.
//
// A test may use the time in whole seconds. So the last trace begins a second after the first has ended.
// It is left out if a full run would take less time than that wait.
func (a *attempt) retraceUntil(c *control, test int, enough func(weave.TestTrace) bool) (bool, error) {
	s := c.suite
	again, err := a.traceOf(a.ctx, a.run, c, 1, test)
	if err != nil || enough(again) {
		return err == nil, err
	}
	wait := time.Second - c.sinceFirstTrace()
	if wait >= s.Baseline.Wall || has(s.Dependencies().Deterministic, test) {
		return false, nil
	}
	runner.Sleep(a.ctx, wait)
	again, err = a.traceOf(a.ctx, a.run, c, 2, test)
	return err == nil && enough(again), err
}

// differsOnlyInRandomArguments reports whether a test has done the same in the first trace of c as in the full run,
// apart from arguments that also differ between two traces of one run. Such an argument may be the time, a port
// that the kernel chose, or a temporary directory.
func (a *attempt) differsOnlyInRandomArguments(c *control, test int, inPart weave.TestTrace) (bool, error) {
	s := c.suite
	differing, samePath := inPart.DifferingParameters(s.Trace.Tests[test])
	// If the run uses something outside the copy, two traces may differ because of the state of that.
	if !samePath || len(differing) == 0 || c.shares() || has(s.Dependencies().Deterministic, test) {
		return false, nil
	}
	if HasAll(a.health.addRandomParameters(s, test, nil), differing) {
		return true, nil
	}
	return a.retraceUntil(c, test, func(again weave.TestTrace) bool {
		random, samePath := inPart.DifferingParameters(again)
		return samePath && HasAll(a.health.addRandomParameters(s, test, random), differing)
	})
}

// isUsualInFullRun reports whether a test has the given fingerprint in most traces of a full run, although
// not in the first. Chance gives some tests one of a few fingerprints, as when they use a [sync.Pool].
//
// Each false result costs the mutant a full run. The traces may take as long as those runs have.
// A suite that mostly waits gets none, since its full runs overlap and its traces would not.
func (a *attempt) isUsualInFullRun(s *Suite, test int, fingerprint uint32) (bool, error) {
	if len(s.FailsWoven) > 0 {
		return false, nil // a further trace would lack those tests
	}
	if fingerprint == 0 || a.Advisor == nil || s.mostlyWaits() || has(s.Dependencies().Deterministic, test) {
		return false, nil
	}
	lost := time.Duration(a.health.mismatches(s)) * a.Advisor.Cost(s, s.Enabled)
	same, different := 0, 1 // the first trace had another fingerprint
	for n := range min(int(lost/s.Baseline.Wall), maxRetraces) {
		inFull, err := a.retrace(s, s.Enabled, n, test)
		if err != nil {
			return false, err
		}
		if inFull.Fingerprint != fingerprint {
			different++
		} else {
			same++
		}
		if same > different {
			return true, nil
		}
	}
	a.health.noteMismatch(s)
	return false, nil
}
