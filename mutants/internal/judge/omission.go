package judge

import (
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/flow"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// An omission describes a run that left out some tests, and in which the test killer failed. Its methods
// report whether the missing tests matter. They use only facts that are already known, and run no test.
type omission struct {
	suite *Suite
	// present lists the tests that the run had.
	present []int
	killer  int
	// failed is the last run in which the killer failed. It is nil for a kill from the cache.
	failed *runner.Result
	// impact returns the impact of the mutant. It is computed on the first call.
	impact func() *flow.Impact
}

func newOmission(s *Suite, m *Mutant, present []int, killer int, failed *runner.Result) omission {
	return omission{s, present, killer, failed, sync.OnceValue(func() *flow.Impact {
		// A goroutine that ends the process would kill the mutant too.
		noCrash := func(int) flow.Evidence { return flow.Evidence{Ended: true} }
		return s.Flow().Impact(s.Covering(m, weave.Reached), noCrash)
	})}
}

// misses reports whether a test is absent, although it precedes the killer in a full run.
func (o omission) misses(test int) bool {
	return !has(o.present, test) && o.suite.Precedes(test, o.killer)
}

// missesAny reports whether any test that precedes the killer in a full run is absent.
func (o omission) missesAny() bool { return slices.ContainsFunc(o.suite.Enabled, o.misses) }

// missesSetup reports whether a setup test of the killer is missing, and its absence may have caused the failure.
func (o omission) missesSetup() bool {
	matters := func(changer int, r effects.Resource) bool { return !o.misses(changer) || !o.isMoot(changer, r) }
	return !HasAll(o.present, o.suite.WithSomeSetup([]int{o.killer}, matters)) || o.missesIndirectSetup()
}

// missesIndirectSetup reports whether a missing test can influence the killer by a change which the trace shows,
// or which the source makes likely. The missing test may make the change through a function that other code has
// stored, and the killer may see the change through such a function. [Suite.WithSetup] follows no such call.
func (o omission) missesIndirectSetup() bool {
	s := o.suite
	return o.missesInfluence(func(changer int, r effects.Resource) bool {
		isLikely := r != effects.Process && has(s.Flow().LikelyToChange(r), changer)
		return isLikely && !o.isMoot(changer, r) || slices.Contains(s.Trace.ChangedBy[r.Variable], changer)
	})
}

// isIndependent reports whether no missing test can influence the killer. This check replaces the comparison
// of fingerprints for a killer that is very long or uses random input, and so has no steady fingerprint.
func (o omission) isIndependent() bool {
	return !o.missesInfluence(func(changer int, r effects.Resource) bool { return !o.isMoot(changer, r) })
}

// sharesVariable reports whether a missing test can influence the killer through a variable.
func (o omission) sharesVariable() bool {
	return o.missesInfluence(func(changer int, r effects.Resource) bool {
		return r.Variable.IsValid() && !o.isMoot(changer, r)
	})
}

// missesInfluence reports whether a missing test can influence the killer. A change by
// a missing test counts only if matters returns true.
func (o omission) missesInfluence(matters func(changer int, r effects.Resource) bool) bool {
	return !HasAll(o.present, o.impact().Upstream([]int{o.killer}, func(changer int, r effects.Resource) bool {
		return o.suite.Precedes(changer, o.killer) && (has(o.present, changer) || matters(changer, r))
	}))
}

// isMoot reports whether the failure owes nothing to the absence of a test, although by its
// source that test may change r. It is false for a kill from the cache.
func (o omission) isMoot(absent int, r effects.Resource) bool {
	s := o.suite
	switch {
	case o.failed == nil:
		return false
	case r == effects.Files:
		return o.failed.UsesNoFile
	case !s.SeenUnchanged(absent, r) || s.mayChangeLate(absent, r):
		return false
	case has(s.Flow().LikelyToAssign(r), absent) && o.mayHideAssignment(absent, r):
		return false
	}
	// With the mutant, the test might write through a reference. The run that failed shows such writes.
	changers, watched := o.failed.Recorded.ChangedBy[r.Variable]
	writes := !watched || len(changers) > 0 && len(s.Trace.ChangedBy[r.Variable]) == 0
	return !writes || o.failed.Recorded.Untouched
}

// mayHideAssignment reports whether a test's assignment to r may matter, although it changed nothing in the trace.
func (o omission) mayHideAssignment(test int, r effects.Resource) bool {
	s := o.suite
	return has(o.impact().Affected, test) || // with the mutant, the test may assign another value
		len(s.Trace.ChangedBy[r.Variable]) > 0 || // the test may repair what another has done with the mutant
		s.Trace.Overlaps(test) || // the test may restore the value only after the killer has read the variable
		has(s.Dependencies().Opaque, test) // a goroutine may assign later, and the killer may restore the value
}

// mayChangeLate reports whether a goroutine of a test may have changed r after the test had ended. The trace
// blames a later test for such a change. The blame is trusted only if, by the source, the later test is
// likely to change r and the given test is not.
func (s *Suite) mayChangeLate(test int, r effects.Resource) bool {
	deps := s.Dependencies()
	likely := deps.ChangedBy[r]
	return has(deps.Opaque, test) && slices.ContainsFunc(s.Trace.ChangedBy[r.Variable], func(blamed int) bool {
		return s.Precedes(test, blamed) && (has(likely, test) || !has(likely, blamed))
	})
}
