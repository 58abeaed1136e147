package judge

import (
	"context"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Mutants that have passed the quick tests by themselves can share the slow ones. They are
// switched on together, in a run of the tests that any of them needs. A failure of such a run
// counts for nothing.
//
// One mutant can hide another. So a pass counts for a mutant only if the tests met it as they
// do in the trace. And a mutant must pass twice, with no other mutant in both runs.
const (
	combinedPasses = 2
	// maxSetbacks is the number of combined runs without such a pass after which a mutant runs alone.
	maxSetbacks = 5
)

// A waiter is an attempt that waits for combined runs of a suite.
type waiter struct {
	*attempt
	suite *Suite
	// tests lists the tests that the mutant must still pass. slow lists the slow ones among them, and
	// slowCovering lists the slow ones that reach the mutant.
	tests, slow, slowCovering []int
	// passes holds the combined runs that have counted as passes for the mutant.
	passes   []passedRun
	setbacks int
	// apart holds the mutants that must not be in a run with this one. Among them are those of
	// the combined runs that have counted as passes for it.
	apart []*waiter
	// likelyKillers lists the tests that have failed in a run in which the mutant was the only suspect.
	likelyKillers []int
}

// waitForOthers makes the attempt wait if some of the tests that it needs are slow. It first
// runs the rest. The outcome is inconclusive if the mutant has to run by itself.
func (a *attempt) waitForOthers(s *Suite, needed []int) (outcome, error) {
	m := a.mutant
	covering := s.Covering(m, weave.Reached)
	if a.Advisor == nil || slices.Contains(a.waitedFor, s) || !s.CanSelect() || s.Reads(m) || len(covering) == 0 {
		return inconclusive, nil
	}
	slow := a.Advisor.SlowTests(s, m, needed)
	if len(slow) == 0 {
		return inconclusive, nil
	}
	a.waitedFor = append(a.waitedFor, s)
	if a.hasFailedIn(s) {
		return inconclusive, nil // it would most likely fail its combined runs
	}
	if quick := without(needed, slow); len(quick) > 0 && !a.hasPassed(s, quick) {
		if result, err := a.tryWoven(s, quick, false); result != passed || err != nil {
			return result, err
		}
	}
	a.waiter = &waiter{attempt: a, suite: s, tests: needed, slow: slow, slowCovering: common(slow, covering)}
	return waiting, nil
}

// Waiting returns the number of mutants that wait for [Judge.Combine].
func (j *Judge) Waiting() int {
	j.waiters.mu.Lock()
	defer j.waiters.mu.Unlock()
	return len(j.waiters.queue)
}

// Combine goes on with the mutants that wait for others to share slow tests with.
// With all set, it no longer waits for more of them.
func (j *Judge) Combine(ctx context.Context, run runner.Func, all bool) (err error) {
	if all {
		// Wait only here. After its first run, this worker might hold a lock that the other runs need.
		j.waiters.awaitWork()
	}
	for err == nil {
		switch group := j.takeWaiters(all); len(group) {
		case 0:
			return nil
		case 1:
			w := group[0]
			w.ctx, w.run, w.waiter = ctx, run, nil
			err = w.conclude(w.goOnAlone())
		default:
			err = j.runTogether(ctx, run, group)
			j.waiters.endRun()
		}
	}
	return err
}

// goOnAlone makes the runs that the mutant still needs once it has stopped waiting.
func (w *waiter) goOnAlone() error {
	s, killers := w.suite, w.likelyKillers
	if len(w.passes) == combinedPasses {
		w.passed[s] = append(w.passed[s], w.passes[0].and(w.passes[1]))
	} else if len(killers) > 0 && 3*w.Advisor.Cost(s, killers) < w.Advisor.Cost(s, w.tests) {
		if result, err := w.tryHint(Hint{Suite: s, Tests: killers}); result == killed || err != nil {
			return err
		}
	}
	return w.requireAll()
}

// runTogether makes one run with all the mutants, and puts them back into the queue.
func (j *Judge) runTogether(ctx context.Context, run runner.Func, group []*waiter) error {
	s := group[0].suite
	for _, w := range group {
		w.ctx, w.run = ctx, run
	}
	group, removed, err := group[0].screen(group)
	if err != nil || len(group) < 2 {
		j.waiters.requeue(slices.Concat(removed, group))
		return err
	}
	j.waiters.requeue(removed)
	c, err := group[0].combinedRun(group)
	if err != nil {
		return err
	}
	req := j.combinedRequest(c, group)
	req.Budget.Watches = !c.isFullRun() && slices.ContainsFunc(group, func(w *waiter) bool { return w.watches(s) })
	req.Limits.Time = min(req.Limits.Time, j.waiters.timeLimit(s, j.Advisor.Cost(s, c.tests)))
	result, err := run(ctx, req)
	if err != nil {
		return err
	}
	share := result.Wall / time.Duration(len(group))
	for _, w := range group {
		j.health.noteRun(c, w.mutant)
		w.Time += share
		w.inputs = append(w.inputs, result.Inputs...)
		if result.Failed() {
			continue
		}
		switch same, err := w.metAsInTrace(result.Recorded); {
		case err != nil:
			return err
		case same:
			w.passes = append(w.passes, passedRun{c.tests, result.Kept, req.Budget.Watches, result.Recorded.ChangedBy})
			w.apart = append(w.apart, group...)
			w.Passed = append(w.Passed, TimedRun{Hint{Suite: s, Tests: w.tests}, share})
		default:
			w.setbacks++
		}
	}
	if result.Failed() {
		j.waiters.regroup(group, result)
	}
	j.waiters.putBack(group, result)
	return nil
}

// combinedRequest returns the request for a run of c with all the mutants of a group.
func (j *Judge) combinedRequest(c *control, group []*waiter) runner.Request {
	req := j.request(c, group[0].mutant)
	req.Mutant, req.Log = &group[0].mutant.Mutant, j.Log
	for _, w := range group[1:] {
		req.Others = append(req.Others, w.mutant.Index)
	}
	return req
}

// combinedRun describes the run of a group whose first member is w. A failure of that run counts for
// nothing, so the run needs no control of its own. Its limits come from the control of a full run.
func (w *waiter) combinedRun(group []*waiter) (*control, error) {
	s, all := w.suite, w.suite.Switchable(w.suite.Enabled)
	// The run gets the Spec of the mutant that allows the fewest shortcuts.
	a := w.attempt
	var tests []int
	for _, other := range group {
		tests = union(tests, other.tests)
		if a.mutant.KeepsAccesses && (!other.mutant.KeepsAccesses || !s.CanReuse(other.mutant, nil)) {
			a = other.attempt
		}
	}
	if w.isMostOf(s, tests) {
		tests = all
	}
	full := w.controls.of(s, all, a.wovenSelection(s, all))
	_, err := w.passesUnmutated(w.ctx, w.run, full)
	spec, _ := a.reusingSelection(s, tests)
	return &control{spec: spec, suite: s, tests: tests, first: full.first}, err
}

// metAsInTrace reports whether a combined run has met the mutant as the trace does. Its covering tests must
// have reached it. The slow covering tests must have called its function as often, and with the same values.
// Otherwise another mutant may have changed or prevented the only call in which it fails.
func (w *waiter) metAsInTrace(combined weave.Events) (bool, error) {
	s, m := w.suite, w.mutant
	missed := without(s.Covering(m, weave.Reached), combined.Covering(m.Index, weave.Same))
	if len(common(w.tests, missed)) > 0 {
		return false, nil
	}
	for _, test := range w.slowCovering {
		for _, function := range m.Functions {
			traced := s.Trace.Tests[test].Calls[function]
			if combined.Tests[test].Calls[function] == traced {
				continue
			}
			// The calls show nothing if they differ between two runs without a mutant.
			if has(s.Dependencies().Deterministic, test) {
				return false, nil
			}
			again, err := w.secondTrace(test)
			if err != nil || again.End == 0 || again.Calls[function] == traced {
				return false, err
			}
		}
	}
	return true, nil
}

// secondTrace returns a second trace of a test, in which it has met the same state as in the first.
func (w *waiter) secondTrace(test int) (weave.TestTrace, error) {
	s := w.suite
	tests := s.WithUpstream([]int{test})
	if 2*w.Advisor.Cost(s, tests) > w.Advisor.Cost(s, s.Enabled) {
		tests = s.Switchable(s.Enabled) // this serves for the other tests too
	}
	return w.retrace(s, tests, 0, test)
}
