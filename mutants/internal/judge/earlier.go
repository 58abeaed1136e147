package judge

import (
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// This file holds the rules for a mutant that had a verdict before tests were added.
// The old tests are a part of the new suite, and that verdict is the result of running
// this part. So the rules are those for any other part.

// additions returns what s has gained since the earlier verdict of m. It returns false
// if that verdict says nothing about s, or if the trace cannot place the new tests.
func (s *Suite) additions(m *Mutant) (earlier.Additions, bool) {
	if m.Earlier == nil {
		return earlier.Additions{}, false
	}
	added, ok := m.Earlier.Suites[s.Suite.Suite]
	if !ok || s.FailedByChance != nil {
		return added, false
	}
	return added, !added.Any || s.PassesWoven && s.TraceComplete && s.CanSelect() && s.keepsOrder()
}

// keepsOrder reports whether the tests start in the order of the source. If they are
// shuffled, which TestMain can ask for too, a new test changes the order of the old ones.
func (s *Suite) keepsOrder() bool {
	last := 0
	for _, trace := range s.Trace.Tests {
		if trace.Start > 0 && trace.Start < last {
			return false
		}
		last = max(last, trace.Start)
	}
	return !s.Shuffled
}

// passedEarlier returns what s has gained since m passed it, and whether m did.
func (s *Suite) passedEarlier(m *Mutant) (earlier.Additions, bool) {
	added, ok := s.additions(m)
	return added, ok && m.Earlier.Status.Missed()
}

// hasPassedEarlier reports whether m has passed s before, and none of the tests is new.
func (s *Suite) hasPassedEarlier(m *Mutant, tests []int) bool {
	added, ok := s.passedEarlier(m)
	return ok && len(tests) < len(s.Enabled) &&
		!slices.ContainsFunc(added.Tests, func(test int) bool { return has(tests, test) })
}

// keepKill gives the mutant its earlier verdict if that was a kill, and the killers
// meet the same state as they did then. It makes no run with the mutant.
func (a *attempt) keepKill() (kept bool, err error) {
	m := a.mutant
	i := slices.IndexFunc(m.Suites, func(s *Suite) bool {
		_, ok := s.additions(m)
		return ok && len(m.Earlier.Killers) > 0
	})
	if i < 0 {
		return false, nil
	}
	s := m.Suites[i]
	var killers []int
	for _, killer := range m.Earlier.Killers {
		tests := s.TestsNamed(killer.Name)
		if len(tests) != 1 {
			return false, nil
		}
		if same, err := a.meetsEarlierState(s, tests[0], killer.Fingerprint); !same {
			return false, err
		}
		killers = append(killers, tests[0])
	}
	v := m.Earlier.Verdict
	if v.Status == mutant.Killed {
		v.KilledBy = []mutant.Test{s.Tests[killers[0]]} // its line may have changed
	}
	a.Killer = Hint{Suite: s, Tests: killers}
	a.finish(m, Finding{Verdict: v, Suites: []*Suite{s}, Inputs: s.Baseline.Inputs, Killers: a.killers()})
	return true, nil
}

// meetsEarlierState reports whether an old test meets the same state in a full run as it
// did before tests were added, when it had the given fingerprint.
func (a *attempt) meetsEarlierState(s *Suite, test int, fingerprint uint32) (bool, error) {
	added, _ := s.additions(a.mutant)
	omitted := newOmission(s, a.mutant, without(s.Enabled, added.Tests), test, nil)
	switch {
	case !omitted.missesAny():
		return true, nil
	case !a.mutant.Switched || s.CountsAllocs(test) || omitted.missesSetup():
		return false, nil // without a switch, the mutant's package may add nothing to a fingerprint
	case fingerprint != 0 && fingerprint == s.Trace.Tests[test].Fingerprint:
		return true, nil
	}
	// A fingerprint also differs if other mutants were woven. So trace the old tests in this build.
	old := s.Switchable(omitted.present)
	return failure{attempt: a}.meetsSameState(a.controls.of(s, old, a.wovenSelection(s, old)), test, nil)
}

// killers describes the tests that have caught the mutant, for a later run.
func (a *attempt) killers() (killers []earlier.Killer) {
	s := a.Killer.Suite
	for _, test := range a.Killer.Tests {
		killer := earlier.Killer{Name: s.Tests[test].Name}
		if s.Trace.Tests != nil && s.Trace.Tests[test].End > 0 {
			killer.Fingerprint = s.Trace.Tests[test].Fingerprint
		}
		killers = append(killers, killer)
	}
	return killers
}
