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
