package judge

import (
	"context"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Mutants that have passed the quick tests by themselves can share the slow ones. They are
// switched on together, in a full run. A failure of such a run counts for nothing.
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
	// slowCovering lists the slow tests that reach the mutant.
	slowCovering     []int
	passes, setbacks int
	// apart holds the mutants that must not be in a run with this one. Among them are those of
	// the combined runs that have counted as passes for it.
	apart []*waiter
}

// waitForOthers makes the attempt wait if some of the tests that it needs are slow. It first
// runs the rest. The outcome is inconclusive if the mutant has to run by itself.
func (a *attempt) waitForOthers(s *Suite, needed []int) (outcome, error) {
	m := a.mutant
	covering := s.Covering(m, weave.Reached)
	if a.SlowTests == nil || slices.Contains(a.waitedFor, s) || !s.CanSelect() || s.Reads(m) || len(covering) == 0 {
		return inconclusive, nil
	}
	slow := a.SlowTests(s, needed)
	if len(slow) == 0 {
		return inconclusive, nil
	}
	a.waitedFor = append(a.waitedFor, s)
	quick := slices.DeleteFunc(slices.Clone(needed), func(test int) bool { return has(slow, test) })
	if a.doubts(s, quick) {
		return inconclusive, nil
	}
	if len(quick) > 0 && !a.hasPassed(s, quick) {
		if result, err := a.tryWoven(s, quick); result != passed || err != nil {
			return result, err
		}
	}
	isQuick := func(test int) bool { return !has(slow, test) }
	a.waiter = &waiter{attempt: a, suite: s, slowCovering: slices.DeleteFunc(covering, isQuick)}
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
	for err == nil {
		switch group := j.takeWaiters(all); len(group) {
		case 0:
			return nil
		case 1:
			a, s := group[0].attempt, group[0].suite
			if group[0].passes == combinedPasses {
				a.passed[s] = append(a.passed[s], passedRun{tests: s.Switchable(s.Enabled)})
			}
			a.ctx, a.run, a.waiter = ctx, run, nil
			err = a.conclude(a.requireAll())
		default:
			err = j.runTogether(ctx, run, group)
		}
	}
	return err
}

// runTogether makes one full run with all the mutants, and puts them back into the queue.
func (j *Judge) runTogether(ctx context.Context, run runner.Func, group []*waiter) error {
	first, s := group[0], group[0].suite
	tests := s.Switchable(s.Enabled)
	// The run gets the Spec of the mutant that allows the fewest shortcuts.
	a := first.attempt
	for _, w := range group {
		if a.mutant.KeepsAccesses && (!w.mutant.KeepsAccesses || !s.CanReuse(w.mutant, tests)) {
			a = w.attempt
		}
	}
	a.ctx, a.run = ctx, run
	c, err := a.wovenControl(s, tests)
	if err == nil {
		_, err = j.passesUnmutated(ctx, run, c)
	}
	if err != nil {
		return err
	}
	req := j.request(c, first.mutant)
	req.Mutant, req.Log = &first.mutant.Mutant, j.Log
	for _, w := range group[1:] {
		req.Others = append(req.Others, w.mutant.Index)
	}
	req.Limits.Time = min(req.Limits.Time, j.waiters.timeLimit(s))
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
		switch same, err := a.metAsInTrace(c, w, result.Recorded); {
		case err != nil:
			return err
		case same:
			w.passes++
			w.apart = append(w.apart, group...)
			w.Passed = append(w.Passed, TimedRun{Hint{s, tests}, share})
		default:
			w.setbacks++
		}
	}
	if result.Failed() {
		divide(suspects(group, failedTests(s, result)))
	}
	j.waiters.putBack(group, result)
	return nil
}

// metAsInTrace reports whether a combined run of c has met a mutant as the trace does. Its covering tests must
// have reached it. The slow covering tests must have called its function as often, and with the same values.
// Otherwise another mutant may have changed or prevented the only call in which it fails.
func (a *attempt) metAsInTrace(c *control, w *waiter, combined weave.Events) (bool, error) {
	s, m := c.suite, w.mutant
	if !HasAll(combined.Covering(m.Index, weave.Same), s.Switchable(s.Covering(m, weave.Reached))) {
		return false, nil
	}
	for _, test := range w.slowCovering {
		for _, function := range m.Functions {
			traced := s.Trace.Tests[test].Calls[function]
			if combined.Tests[test].Calls[function] == traced {
				continue
			}
			// The calls show nothing if they differ between two runs without a mutant.
			again, err := a.retrace(c)
			if err != nil || again.Failed() || again.Recorded.Tests[test].Calls[function] == traced {
				return false, err
			}
		}
	}
	return true, nil
}

// retrace returns a second trace of c, which is a full run.
func (a *attempt) retrace(c *control) (_ *runner.Result, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retrace == nil {
		c.retrace, err = a.run(a.ctx, a.traceRequest(c))
	}
	return c.retrace, err
}
