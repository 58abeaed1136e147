package judge

import (
	"time"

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

// hasInFullRun reports whether a test has the given fingerprint in a further trace of a full run.
// Chance gives some tests one of a few fingerprints, as when they use a [sync.Pool].
//
// Each false result costs the mutant a full run. The traces may take as long as those runs have.
// A suite that mostly waits gets none, since its full runs overlap and its traces would not.
func (a *attempt) hasInFullRun(s *Suite, test int, fingerprint uint32) (bool, error) {
	if fingerprint == 0 || a.Advisor == nil || s.mostlyWaits() || has(s.Dependencies().Deterministic, test) {
		return false, nil
	}
	all := s.Switchable(s.Enabled)
	lost := time.Duration(a.health.mismatches(s)) * a.Advisor.Cost(s, all)
	for n := range min(int(lost/s.Baseline.Wall), maxRetraces) {
		if inFull, err := a.retrace(s, all, n, test); err != nil || inFull.Fingerprint == fingerprint {
			return err == nil, err
		}
	}
	a.health.noteMismatch(s)
	return false, nil
}
