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
func (a *attempt) rerun(s *Suite, need Need) (outcome, error) {
	m, unsteady := a.mutant, slices.Contains(a.unsteady, s)
	if a.verdict.Flaky || need == Nothing || !unsteady && (m.Rerun == 0 || s.Reach(m) < weave.Reached) {
		return passed, nil
	}
	limit, tests := m.Rerun, s.Switchable(s.Enabled)
	if unsteady {
		limit = unsteadyTime
	} else if covering := s.Covering(m, weave.Reached); s.CanSelect() && len(covering) > 0 {
		tests = s.Switchable(s.WithSetup(covering))
	}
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
	for range min(limit/max(c.first.Cost(), 1), maxReruns) {
		if result, err := a.runWithMutant(c, false); result != passed || a.verdict.Flaky || err != nil {
			return result, err
		}
	}
	return passed, nil
}
