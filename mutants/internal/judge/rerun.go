package judge

import (
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

const (
	// maxReruns limits the number of times that a survivor runs again in a suite.
	maxReruns = 12
	// unsteadyTime limits the time of those runs if a part of the suite has sometimes failed.
	unsteadyTime = time.Minute
)

// rerun runs the covering tests of a survivor again, for as long as [Mutant.Rerun] allows. If a part
// of the suite has sometimes failed with the mutant, only full runs show whether go test would too.
// If the covering tests now fail in a way that does not count, one more full run decides.
func (a *attempt) rerun(s *Suite, need Need) (result outcome, err error) {
	m, isUnsteady := a.mutant, func() bool { return slices.Contains(a.unsteady, s) }
	if a.verdict.Flaky || need == Nothing {
		return passed, nil
	}
	if !isUnsteady() && m.Rerun > 0 && s.Reach(m) >= weave.Reached {
		tests, times := s.testsToRerun(m)
		result, err = a.runAgain(s, need, tests, times, m.Rerun)
	}
	switch all := s.Switchable(s.Enabled); {
	case err != nil || result == killed || a.verdict.Flaky:
	case isUnsteady():
		return a.runAgain(s, need, all, maxReruns, unsteadyTime)
	case result == inconclusive: // The tests may have failed only because their setup tests were missing.
		return a.runAgain(s, need, all, 1, unsteadyTime)
	}
	return result, err
}

// testsToRerun returns the tests that a survivor should meet again, and how often at most. If
// the setup tests are too slow for that, the covering tests get a few runs without them.
func (s *Suite) testsToRerun(m *Mutant) (tests []int, times int) {
	covering := s.Covering(m, weave.Reached)
	if !s.CanSelect() || len(covering) == 0 {
		return s.Switchable(s.Enabled), maxReruns
	}
	if tests = s.Switchable(s.WithSetup(covering)); 3*s.traced(tests).Wall <= m.Rerun || !m.Erratic {
		return tests, maxReruns
	}
	return s.Switchable(covering), 2
}

// runAgain runs tests with the mutant until they fail, up to the given number of times and the given total time.
func (a *attempt) runAgain(s *Suite, need Need, tests []int, times int, limit time.Duration) (outcome, error) {
	c := a.controls.of(s, s.Enabled, a.selection(s, s.Enabled))
	if need != FullPlain {
		if s.traced(tests).Wall > 3*limit {
			return passed, nil // not even their control would end in time
		}
		var err error
		if c, err = a.wovenControl(s, tests, ""); err != nil {
			return inconclusive, err
		}
	}
	if ok, err := a.passesUnmutated(a.ctx, a.run, c); !ok {
		return passed, err
	}
	for range min(int(limit/max(c.first.Cost(), 1)), times) {
		if result, err := a.runWithMutant(c, false); result != passed || a.verdict.Flaky || err != nil {
			return result, err
		}
	}
	return passed, nil
}
