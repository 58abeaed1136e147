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

// thirdTrace returns what a test did in the third trace of c. A test may use the time in whole seconds. So
// that trace begins a second after the first has ended, unless a full run takes less time than such a wait.
func (a *attempt) thirdTrace(c *control, test int) (weave.TestTrace, error) {
	if wait := time.Second - c.sinceFirstTrace(); wait < c.suite.Baseline.Wall {
		runner.Sleep(a.ctx, wait)
	}
	return a.traceOf(a.ctx, a.run, c, 2, test)
}

// anyRetrace reports whether f is true of what a test did in the second or the third trace of c.
func (a *attempt) anyRetrace(c *control, test int, f func(weave.TestTrace) bool) (bool, error) {
	second, err := a.traceOf(a.ctx, a.run, c, 1, test)
	if err != nil || f(second) {
		return err == nil, err
	}
	if has(c.suite.Dependencies().Deterministic, test) {
		return false, nil
	}
	third, err := a.thirdTrace(c, test)
	return err == nil && f(third), err
}

// differsOnlyInRandomArguments reports whether a test has done the same in the first trace of c as in the full run,
// apart from random arguments such as the time, a port that the kernel chose, or a temporary directory. Two traces
// of one run show how many values of each parameter are random. No more values than that may differ.
func (a *attempt) differsOnlyInRandomArguments(c *control, test int, inPart weave.TestTrace) (bool, error) {
	s := c.suite
	differences, ok := inPart.DifferentArguments(s.Trace.Tests[test])
	if !ok || len(differences) == 0 || !c.tracesDifferOnlyByChance(test) {
		return false, nil
	}
	if a.health.chanceExplains(s, test, differences) {
		return true, nil
	}
	return a.anyRetrace(c, test, func(again weave.TestTrace) bool {
		if random, ok := inPart.DifferentArguments(again); ok {
			a.health.noteRandomArguments(s, test, random)
		}
		return a.health.chanceExplains(s, test, differences)
	})
}

// tracesDifferOnlyByChance reports whether chance, and nothing else, can make a test differ between traces of c.
// If the run uses something outside the copy, one trace may change what the next finds there.
func (c *control) tracesDifferOnlyByChance(test int) bool {
	return !c.shares() && !has(c.suite.Dependencies().Deterministic, test)
}

// isUsualInPart reports whether a test has the given fingerprint in the second and the third trace of c.
// Chance gives some tests one of a few fingerprints, as when they use a [sync.Pool].
func (a *attempt) isUsualInPart(c *control, test int, fingerprint uint32) (bool, error) {
	if !c.tracesDifferOnlyByChance(test) {
		return false, nil
	}
	if second, err := a.traceOf(a.ctx, a.run, c, 1, test); err != nil || second.Fingerprint != fingerprint {
		return false, err
	}
	third, err := a.thirdTrace(c, test)
	return err == nil && third.Fingerprint == fingerprint, err
}

// isUsualInFullRun reports whether a test has the given fingerprint in most traces of a full run, although
// not in the first.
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
