package judge

import (
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/flow"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A mutant that needs [AffectedTests] must pass each test that it can affect, in a run that
// also has all the tests that can influence that one. Which tests it can affect depends on what
// the runs with it show. So the judge chooses each run on the assumption that it will show no
// further effect, and afterwards works out which tests remain.

// A passedRun is a woven run that has passed with the mutant.
type passedRun struct {
	tests []int
	// kept is set if the run has left its process as good as new, and so without a goroutine.
	kept bool
	// watched is set if the run has watched the variables. changedBy is then as in [weave.Events].
	watched   bool
	changedBy map[token.Pos][]int
}

// evidence returns what the run has shown of one of its tests.
func (r passedRun) evidence(test int) flow.Evidence {
	return flow.Evidence{Ended: r.kept, Unchanged: func(variable token.Pos) bool {
		changers, seen := r.changedBy[variable]
		return seen && !slices.Contains(changers, test)
	}}
}

// and returns a run that shows only what both r and other show.
func (r passedRun) and(other passedRun) passedRun {
	both := passedRun{tests: common(r.tests, other.tests), kept: r.kept && other.kept}
	both.watched, both.changedBy = r.watched && other.watched, map[token.Pos][]int{}
	for variable, changers := range r.changedBy {
		if others, seen := other.changedBy[variable]; seen {
			both.changedBy[variable] = slices.Concat(changers, others)
		}
	}
	return both
}

// Required returns the tests that m is likely to need once it has passed the given runs. If watches is
// set, the runs with m watch the variables. The need of m in s must be [AffectedTests].
func (s *Suite) Required(m *Mutant, watches bool, runs ...[]int) []int {
	var assumed []passedRun
	for _, tests := range runs {
		run := passedRun{tests: tests, kept: s.CanReuse(m, tests), watched: watches}
		if watches {
			run.changedBy = s.Trace.ChangedBy
		}
		assumed = append(assumed, run)
	}
	return s.remaining(m, watches, assumed)
}

// remaining returns the tests for the next run that m must pass after the given ones, or nil. If
// watches is set, only the runs that have watched the variables count.
func (s *Suite) remaining(m *Mutant, watches bool, runs []passedRun) []int {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run passedRun) bool { return watches && !run.watched })
	if added, ok := s.passedEarlier(m); ok {
		runs = slices.Insert(runs, 0, passedRun{tests: without(s.Enabled, added.Tests)})
	}
	assumed := flow.Evidence{Ended: s.CanReuse(m, nil), Unchanged: func(token.Pos) bool { return watches }}
	tests := s.remainingIf(m, runs, assumed)
	if assumed.Ended && !s.CanReuse(m, tests) {
		assumed.Ended = false
		return s.remainingIf(m, runs, assumed)
	}
	return tests
}

// remainingIf is remaining, on the assumption that the next run shows the given evidence.
func (s *Suite) remainingIf(m *Mutant, runs []passedRun, assumed flow.Evidence) []int {
	// Only the last run of a test counts for it.
	last := make([]*passedRun, len(s.Tests))
	for i, run := range runs {
		for _, test := range run.tests {
			last[test] = &runs[i]
		}
	}
	impact := s.Flow().Impact(s.Covering(m, weave.Reached), func(test int) flow.Evidence {
		if last[test] == nil {
			return assumed
		}
		return last[test].evidence(test)
	})
	all, open := s.Switchable(s.Enabled), s.Switchable(impact.Affected)
	for i, run := range runs {
		metAnotherState := impact.Downstream(without(all, run.tests))
		hasPassed := func(test int) bool { return last[test] == &runs[i] && !has(metAnotherState, test) }
		open = slices.DeleteFunc(open, hasPassed)
	}
	return s.Switchable(impact.Upstream(open, nil))
}

// WithUpstream returns the tests together with all that can influence them without a mutant.
func (s *Suite) WithUpstream(tests []int) []int {
	return s.Switchable(s.Flow().Impact(nil, nil).Upstream(tests, nil))
}

// watches reports whether the required runs of the mutant in s are to watch the variables.
func (a *attempt) watches(s *Suite) bool {
	if _, decided := a.watching[s]; !decided {
		a.watching[s] = a.Advisor != nil && s.Need(a.mutant) == AffectedTests && a.Advisor.Watches(s, a.mutant)
	}
	return a.watching[s]
}
