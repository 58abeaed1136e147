package judge

import (
	"slices"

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
	omitted := newOmission(s, f.mutant, c.tests, test, failed)
	if !omitted.missesAny() {
		return true, nil
	}
	if omitted.missesSetup() {
		return false, nil
	}
	inFull := s.Trace.Tests[test].Fingerprint
	if inFull == 0 || f.health.isRandom(s, test) {
		if independent := omitted.isIndependent(); independent || inFull == 0 {
			return independent, nil
		}
	}
	inPart, err := f.traceOf(f.ctx, f.run, c, 0, test)
	if same := inPart.Fingerprint == inFull; err != nil || same {
		return same, err
	}
	if !omitted.sharesVariable() {
		if byChance, err := f.differsOnlyInRandomArguments(c, test, inPart); byChance || err != nil {
			return byChance, err
		}
	}
	if omitted.isIndependent() {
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
