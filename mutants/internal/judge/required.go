package judge

import (
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A Need says what a mutant must pass in one suite to survive. Greater values cost more.
type Need int

const (
	// Nothing means that the trace or an earlier run proves that the suite cannot notice the mutant.
	Nothing Need = iota
	// CoveringGroups means the groups of the covering tests, on the woven build.
	CoveringGroups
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
	case passedEarlier && len(s.RequiredGroups(m, false)) == 0:
		return Nothing
	}
	return CoveringGroups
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

// RequiredGroups returns the groups that m must pass if it needs [CoveringGroups].
// Each must pass within one run, since a test can fail on what another left behind.
//
// A test that only reads is left out of its group unless m can affect it. It would run as in the trace.
// With kept set, the groups suffice only if each of their runs leaves its process as good as new. Such
// a run has left no goroutine, so only variables can carry its effects to a test that only reads.
func (s *Suite) RequiredGroups(m *Mutant, kept bool) [][]int {
	covering := s.Switchable(s.Covering(m, weave.Reached))
	affected := sync.OnceValue(func() map[int]bool { return s.affectedBy(covering, kept) })
	unaffected := func(test int) bool { return s.onlyReads(test) && !has(covering, test) && !affected()[test] }
	var groups [][]int
	seen := map[int]bool{}
	for _, test := range covering {
		if group := s.Group(test); !seen[group[0]] {
			seen[group[0]] = true
			group = slices.DeleteFunc(slices.Clone(group), unaffected)
			if tests := s.Switchable(s.leftToPass(m, group)); len(tests) > 0 {
				groups = append(groups, tests)
			}
		}
	}
	return groups
}

// affectedBy returns the given tests, and those that may use something that an earlier one
// of them may have changed, and so on. With kept set, it ignores [effects.Process].
func (s *Suite) affectedBy(tests []int, kept bool) map[int]bool {
	deps := s.Dependencies()
	affected := map[int]bool{}
	firstChanger := map[effects.Resource]int{}
	for grown := true; grown; {
		grown = false
		for _, test := range s.Enabled {
			usesChanged := slices.ContainsFunc(deps.MayUse[test], func(r effects.Resource) bool {
				changer, changed := firstChanger[r]
				return changed && s.precedes(changer, test) && (!kept || r != effects.Process)
			})
			if affected[test] || !usesChanged && !has(tests, test) {
				continue
			}
			affected[test], grown = true, true
			start := s.Trace.Tests[test].Start // zero if the test does not run
			for _, r := range deps.MayChange[test] {
				if other, changed := firstChanger[r]; start > 0 && (!changed || start < s.Trace.Tests[other].Start) {
					firstChanger[r] = test
				}
			}
		}
	}
	return affected
}

// require makes the runs that the mutant still needs in s. If a run is
// inconclusive, it goes on to one that is closer to what go test does.
func (a *attempt) require(s *Suite, need Need) (outcome, error) {
	all := s.Switchable(s.Enabled)
	if need == Nothing || need != FullPlain && a.hasPassed(s, all) {
		return passed, nil
	}
	rest := all
	if need == CoveringGroups {
		if rest = a.leftOfGroups(s, false); len(rest) == 0 || len(a.leftOfGroups(s, true)) == 0 {
			return passed, nil
		}
	}
	if need != FullPlain {
		result, err := a.waitForOthers(s, rest)
		// Where slow tests make up much of the suite, a control for each part would cost more than it saves.
		if result == inconclusive && err == nil && len(rest) < len(all) && !slices.Contains(a.waitedFor, s) {
			result, err = a.tryWoven(s, rest)
		}
		if result == inconclusive && err == nil {
			result, err = a.tryWoven(s, all)
		}
		if result != inconclusive || err != nil {
			return result, err
		}
	}
	return a.runWithMutant(a.controls.of(s, s.Enabled, a.selection(s, s.Enabled)))
}

// leftOfGroups returns the tests of the required groups that the mutant has not passed.
func (a *attempt) leftOfGroups(s *Suite, kept bool) (tests []int) {
	for _, group := range s.RequiredGroups(a.mutant, kept) {
		holdsGroup := func(run passedRun) bool { return (run.kept || !kept) && HasAll(run.tests, group) }
		if !slices.ContainsFunc(a.passed[s], holdsGroup) {
			tests = append(tests, group...)
		}
	}
	slices.Sort(tests)
	return tests
}

// hasPassed reports whether one woven run with the mutant has passed all the tests.
func (a *attempt) hasPassed(s *Suite, tests []int) bool {
	return slices.ContainsFunc(a.passed[s], func(run passedRun) bool { return HasAll(run.tests, tests) })
}
