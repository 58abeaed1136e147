package judge

import (
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A Need says what a mutant must pass in one suite to survive. Greater values cost more.
type Need int

const (
	// Nothing means that the trace or an earlier run proves that the suite cannot notice the mutant.
	Nothing Need = iota
	// AffectedTests means the tests that the mutant can affect, on the woven build.
	AffectedTests
	// FullWoven means a full run on the woven build.
	FullWoven
	// FullPlain means a full run on the mutant's own build, exactly as go test makes it.
	FullPlain
)

// Need returns what m must pass in s to survive.
func (s *Suite) Need(m *Mutant) Need {
	switched := m.Switched && s.PassesWoven
	added, passedEarlier := s.passedEarlier(m)
	switch {
	case passedEarlier && !added.Any:
		return Nothing
	case !m.Generated() || !m.Traced || !s.PassesWoven || !s.canSwitch(m):
		return FullPlain
	case !switched && (s.Reach(m) != weave.Unreached || s.Reads(m)):
		return FullPlain
	case s.Reads(m):
		return FullWoven
	case s.Reach(m) < weave.Reached:
		return Nothing // every run with the mutant would be the same as the trace
	case !s.CanSelect() || !m.KeepsAccesses || s.Trace.Setup[m.Index] >= weave.Reached:
		return FullWoven
	case len(s.Covering(m, weave.Reached)) == 0:
		return FullWoven // a child process reached it, for an unknown test
	case passedEarlier && len(s.remaining(m, false, nil)) == 0:
		return Nothing
	}
	return AffectedTests
}

// canSwitch reports whether m has nothing to do with the tests that fail on the
// woven build. If it has, m needs its own build.
func (s *Suite) canSwitch(m *Mutant) bool {
	switch {
	case len(s.FailsWoven) == 0:
		return true
	case !s.TraceComplete || !s.CanSelect() || s.Reads(m):
		return false
	case s.Reach(m) == weave.Unreached:
		return true
	}
	covering := s.Covering(m, weave.Same)
	failsWoven := func(test int) bool { return has(s.FailsWoven, test) }
	isCovering := func(test int) bool { return has(covering, test) }
	return m.KeepsAccesses && !slices.ContainsFunc(s.WithSetup(covering), failsWoven) &&
		!slices.ContainsFunc(s.WithSetup(s.FailsWoven), isCovering)
}

// maxRounds limits the runs in which a mutant turns out to affect more tests. A full run follows.
const maxRounds = 3

// require makes the runs that the mutant still needs in s. If a run is
// inconclusive, it goes on to one that is closer to what go test does.
func (a *attempt) require(s *Suite, need Need) (result outcome, err error) {
	all := s.Switchable(s.Enabled)
	if need == Nothing {
		return passed, nil
	}
	for round := 0; need != FullPlain && result == passed && err == nil; round++ {
		if a.hasPassed(s, all) {
			return passed, nil
		}
		rest := all
		if need == AffectedTests && round < maxRounds {
			if rest = s.remaining(a.mutant, a.watches(s), a.passed[s]); len(rest) == 0 {
				return passed, nil
			}
		}
		result, err = a.waitForOthers(s, rest)
		// A part needs a control of its own, which costs more than it saves if the part is most of the suite.
		if result == inconclusive && err == nil && len(rest) < len(all) && !a.isMostOf(s, rest) && !a.doubts(s, rest) {
			result, err = a.tryWoven(s, rest, a.watches(s))
		}
		if result == inconclusive && err == nil {
			result, err = a.tryWoven(s, all, false)
		}
	}
	if need != FullPlain && result != inconclusive || err != nil {
		return result, err
	}
	return a.runWithMutant(a.controls.of(s, s.Enabled, a.selection(s, s.Enabled)), false)
}

// isMostOf reports whether some tests take most of the time of their suite.
func (j *Judge) isMostOf(s *Suite, tests []int) bool {
	return j.Advisor != nil && 4*j.Advisor.Cost(s, tests) > 3*j.Advisor.Cost(s, s.Enabled)
}

// hasPassed reports whether one woven run with the mutant has passed all the tests.
func (a *attempt) hasPassed(s *Suite, tests []int) bool {
	return slices.ContainsFunc(a.passed[s], func(run passedRun) bool { return HasAll(run.tests, tests) })
}
