package judge

import (
	"slices"
	"sort"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
)

// A combined run may spend most of its time in the slowest tests, and then fail in a shorter test. Two
// mutants may clash, a mutant may be killed only sometimes, or the shorter test may kill a mutant that has
// not met it alone. Once that has happened in a suite, the mutants of further runs must first pass the
// shorter tests together. That is called screening, and its runs count for no verdict.

// A screening says which tests of a suite the mutants of a combined run must pass first.
type screening struct {
	// failed lists the tests that have failed late in a combined run. quick is set if one of them was not slow.
	failed []int
	quick  bool
	// credit is the time that may still go into screening with slow tests. It grows by the time of each
	// combined run that fails late, and of each combined run that screening keeps from failing.
	credit time.Duration
}

// noteFailure records a combined run that has taken the given time, and then failed.
func (s *screening) noteFailure(tests []int, isQuick bool, took time.Duration) {
	s.failed, s.quick, s.credit = union(s.failed, tests), s.quick || isQuick, s.credit+took
}

// screenTests returns the tests that a group must pass first, and the cost of the run that they may save.
func (j *Judge) screenTests(group []*waiter) (tests []int, saves time.Duration) {
	s := group[0].suite
	var all, slow []int
	for _, member := range group {
		all, slow = union(all, member.tests), union(slow, member.slow)
	}
	j.waiters.mu.Lock()
	defer j.waiters.mu.Unlock()
	state, saves := &j.waiters.paceOf(s).screening, j.Advisor.Cost(s, all)
	tests = without(all, without(slow, state.failed))
	if cost := j.Advisor.Cost(s, tests); state.credit > 0 && 3*cost < saves {
		state.credit -= cost
		return tests, saves
	}
	if tests = without(all, slow); state.quick && 8*j.Advisor.Cost(s, tests) <= j.Advisor.Cost(s, slow) {
		return tests, saves
	}
	return nil, 0
}

// addCredit records that screening has saved a combined run with the given cost.
func (all *waiters) addCredit(s *Suite, cost time.Duration) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.paceOf(s).screening.credit += cost
}

// screen removes mutants from a group until the rest pass the tests of the screening together. It returns both
// parts. w is the first of the group.
func (w *waiter) screen(group []*waiter) (passing, removed []*waiter, err error) {
	s := w.suite
	tests, saves := w.screenTests(group)
	if len(tests) == 0 {
		return group, nil, nil
	}
	c := w.controls.of(s, tests, w.wovenSelection(s, tests))
	if usable, err := w.passesUnmutated(w.ctx, w.run, c); !usable {
		return group, nil, err
	}
	var last *runner.Result
	fail := func(together []*waiter) bool {
		if err == nil {
			last, err = w.run(w.ctx, w.combinedRequest(c, together))
		}
		return err == nil && last.Failed()
	}
	for len(group) > 1 && fail(group) {
		i := sort.Search(len(group)-1, func(i int) bool { return fail(group[:i+1]) })
		if group[i].setbacks++; fail(group[i : i+1]) {
			group[i].setbacks, group[i].likelyKillers = maxSetbacks, failedTests(s, last)
		}
		w.waiters.addCredit(s, saves)
		removed = append(removed, group[i])
		group = slices.Delete(group, i, i+1)
	}
	return group, removed, err
}
