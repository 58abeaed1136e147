package judge

import (
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/flow"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// This file holds the rules for a failure in a run that left out some tests.

// standsForFullRun reports whether tests that failed in a run of c would also have
// failed under go test. If no test is to blame, the failure may come from TestMain,
// and then only a full run counts. failed is the last run in which they failed.
func (f failure) standsForFullRun(c *control, tests []int, failed *runner.Result) (bool, error) {
	s := c.suite
	if f.cannotCount {
		return false, nil
	}
	if c.spec.Woven && slices.ContainsFunc(tests, s.CountsAllocs) {
		return false, nil // weaving may have added the allocation
	}
	if c.isFullRun() {
		return true, nil
	}
	if verbose := f.repeatedAlone; len(tests) == 0 && verbose != nil && verbose.spec.Verbose && len(failed.Ends) == 0 {
		return s.NoTestMain, nil // it failed before any test began, so the choice of tests made no difference
	}
	if len(tests) == 0 || s.Trace.Tests == nil {
		return false, nil
	}
	for _, test := range tests {
		if same, err := f.meetsSameState(c, test, failed); !same {
			return false, err
		}
	}
	return true, nil
}

// meetsSameState reports whether a test meets the same state in a run of c as in
// a full run. That is certain if every test that precedes it is there. Otherwise
// the source and the trace must both show that the missing tests do not matter.
func (f failure) meetsSameState(c *control, test int, failed *runner.Result) (bool, error) {
	s := c.suite
	missing := func(other int) bool { return !has(c.tests, other) && s.Precedes(other, test) }
	if !slices.ContainsFunc(s.Enabled, missing) {
		return true, nil
	}
	matters := func(changer int, r effects.Resource) bool {
		return !missing(changer) || !f.isMoot(s, changer, r, failed)
	}
	if !HasAll(c.tests, s.WithSomeSetup([]int{test}, matters)) || f.missesIndirectSetup(c, test, failed) {
		return false, nil
	}
	inFull := s.Trace.Tests[test].Fingerprint
	if inFull == 0 || f.health.isRandom(s, test) {
		if independent := f.isIndependent(c, test, failed); independent || inFull == 0 {
			return independent, nil
		}
	}
	inPart, err := f.traceOf(f.ctx, f.run, c, 0, test)
	if same := inPart.Fingerprint == inFull; err != nil || same {
		return same, err
	}
	isVariable := func(changer int, r effects.Resource) bool {
		return r.Variable.IsValid() && !f.isMoot(s, changer, r, failed)
	}
	if !f.missesInfluence(c, test, isVariable) {
		if byChance, err := f.differsOnlyInRandomArguments(c, test, inPart); byChance || err != nil {
			return byChance, err
		}
	}
	if f.isIndependent(c, test, failed) {
		differs := func(again weave.TestTrace) bool { return again.Fingerprint != inPart.Fingerprint }
		if random, err := f.anyRetrace(c, test, differs); err != nil {
			return false, err
		} else if random {
			f.health.noteRandom(s, test)
			return true, nil
		}
	}
	if usual, err := f.isUsualInPart(c, test, inFull); usual || err != nil {
		return usual, err
	}
	return f.isUsualInFullRun(s, test, inPart.Fingerprint)
}

// isIndependent reports whether none of the tests that c leaves out can influence a test. That stands
// in for the fingerprint of a test that is very long or uses random input, and so has no steady one.
func (f failure) isIndependent(c *control, test int, failed *runner.Result) bool {
	return !f.missesInfluence(c, test, func(changer int, r effects.Resource) bool {
		return !f.isMoot(c.suite, changer, r, failed)
	})
}

// missesIndirectSetup reports whether c leaves out a test that can influence the given test by a change which the
// trace shows, or which the source makes likely. The given test may use what has changed through a function that
// other code has stored. Such a use may show neither in the setup tests nor in the fingerprint.
func (f failure) missesIndirectSetup(c *control, test int, failed *runner.Result) bool {
	s := c.suite
	return f.missesInfluence(c, test, func(changer int, r effects.Resource) bool {
		isLikely := r != effects.Process && has(s.Dependencies().ChangedBy[r], changer)
		return isLikely && !f.isMoot(s, changer, r, failed) || slices.Contains(s.Trace.ChangedBy[r.Variable], changer)
	})
}

// missesInfluence reports whether c leaves out a test that can influence the given test. A change by
// a test that is left out counts only if matters returns true.
func (f failure) missesInfluence(c *control, test int, matters func(changer int, r effects.Resource) bool) bool {
	s := c.suite
	// A goroutine that ends the process would kill the mutant too.
	noCrash := func(int) flow.Evidence { return flow.Evidence{Ended: true} }
	impact := s.Flow().Impact(s.Covering(f.mutant, weave.Reached), noCrash)
	return !HasAll(c.tests, impact.Upstream([]int{test}, func(changer int, r effects.Resource) bool {
		return s.Precedes(changer, test) && (has(c.tests, changer) || matters(changer, r))
	}))
}

// isMoot reports whether a failure owes nothing to the absence of a test, although by its
// source that test may change r. It is false if failed is nil.
func (f failure) isMoot(s *Suite, absent int, r effects.Resource, failed *runner.Result) bool {
	if failed == nil {
		return false
	}
	if r == effects.Files {
		return failed.UsesNoFile
	}
	if s.mayChangeLate(absent, r) {
		return false
	}
	inTrace := s.Trace.ChangedBy[r.Variable]
	// The trace shows only what the test does without the mutant. With the mutant it might
	// assign another value, or write through a reference. The run that failed shows the latter.
	// A parallel test might undo an assignment only after the killer has seen it. An assignment
	// that changes nothing in the trace might repair what another test has done with the mutant.
	unseen := has(s.Covering(f.mutant, weave.Reached), absent) || s.Trace.Overlaps(absent) || len(inTrace) > 0
	assigns := unseen && has(s.Dependencies().AssignedBy[r], absent)
	changers, watched := failed.Recorded.ChangedBy[r.Variable]
	writes := !watched || len(changers) > 0 && len(inTrace) == 0
	return s.SeenUnchanged(absent, r) && !assigns && (!writes || failed.Recorded.Untouched)
}

// mayChangeLate reports whether a goroutine of a test may have changed r after the test had ended. The trace
// blames a later test for such a change. That is believed only if the source points to that test, and not to this one.
func (s *Suite) mayChangeLate(test int, r effects.Resource) bool {
	deps := s.Dependencies()
	likely := deps.ChangedBy[r]
	return has(deps.Opaque, test) && slices.ContainsFunc(s.Trace.ChangedBy[r.Variable], func(blamed int) bool {
		return s.Precedes(test, blamed) && (has(likely, test) || !has(likely, blamed))
	})
}
