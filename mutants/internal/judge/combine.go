package judge

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Mutants that have passed the quick tests by themselves can share the slow ones. They are
// switched on together, in a full run. A failure of such a run counts for nothing.
//
// One mutant can hide another. So a pass counts for a mutant only if each of its covering
// tests still reached it. And a mutant must pass twice, with no other mutant in both runs.
const (
	combinedPasses = 2
	// maxSetbacks is the number of combined runs without such a pass after which a mutant runs alone.
	maxSetbacks = 3
	// minCombined is the smallest number of mutants for which two runs save time.
	minCombined = 3
)

// A waiter is an attempt that waits for combined runs of a suite.
type waiter struct {
	*attempt
	suite *Suite
	// inSlow is set if a slow test reaches the mutant.
	inSlow           bool
	passes, setbacks int
	// passedWith holds the mutants of the combined runs that have counted as passes for this mutant.
	passedWith []*waiter
}

// canJoin reports whether two mutants may be in one run. Mutants of the same function are
// the most likely to hide each other from a test that reaches them.
func (j *Judge) canJoin(a, b *waiter) bool {
	m, n := a.mutant, b.mutant
	sameFunc := m.Func == n.Func && m.Dir() == n.Dir()
	return a.suite == b.suite && (!sameFunc || !a.inSlow && !b.inSlow) &&
		!slices.Contains(a.passedWith, b) && !slices.Contains(b.passedWith, a) && j.CanCombine(m.Index, n.Index)
}

// waiters holds the attempts that wait, oldest first.
type waiters struct {
	mu    sync.Mutex
	queue []*waiter
	// size is the number of mutants for the next run of each suite. It shrinks when runs fail.
	size map[*Suite]float64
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
	if len(quick) > 0 && !a.hasPassed(s, quick) {
		if result, err := a.tryWoven(s, quick); result != passed || err != nil {
			return result, err
		}
	}
	inSlow := slices.ContainsFunc(covering, func(test int) bool { return has(slow, test) })
	a.waiter = &waiter{attempt: a, suite: s, inSlow: inSlow}
	return waiting, nil
}

func (all *waiters) add(w *waiter) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queue = append(all.queue, w)
}

// sizeOf returns the number of mutants for a suite's next combined run, which is at most
// limit. The caller must hold the mutex.
func (all *waiters) sizeOf(s *Suite, limit int) float64 {
	return min(cmp.Or(all.size[s], 2*minCombined), float64(limit))
}

// takeWaiters removes and returns the mutants for the next combined run, or a single mutant
// that is to go on by itself. Unless now is set, it waits until there are enough for a run.
func (j *Judge) takeWaiters(now bool) (taken []*waiter) {
	all := &j.waiters
	all.mu.Lock()
	defer all.mu.Unlock()
	defer func() {
		all.queue = slices.DeleteFunc(all.queue, func(w *waiter) bool { return slices.Contains(taken, w) })
	}()
	isDone := func(w *waiter) bool { return w.passes == combinedPasses || w.setbacks == maxSetbacks }
	if i := slices.IndexFunc(all.queue, isDone); i >= 0 {
		return []*waiter{all.queue[i]}
	}
	seen := map[*Suite]bool{}
	for i, first := range all.queue {
		if seen[first.suite] {
			continue
		}
		seen[first.suite] = true
		size := int(all.sizeOf(first.suite, j.MaxCombined))
		if size < minCombined {
			// Too many combined runs have failed. Try another after some mutants have run alone.
			all.size[first.suite] = all.sizeOf(first.suite, j.MaxCombined) + 0.1
			return []*waiter{first}
		}
		if now { // The mutants of one run must be spread over as many second runs.
			size = min(size, minCombined+int(math.Sqrt(float64(len(all.queue)))))
		}
		group := []*waiter{first}
		for _, w := range all.queue[i+1:] {
			if len(group) < size && !slices.ContainsFunc(group, func(in *waiter) bool { return !j.canJoin(in, w) }) {
				group = append(group, w)
			}
		}
		if len(group) == size || now && len(group) >= minCombined {
			return group
		} else if now {
			return group[:1]
		}
	}
	return nil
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
				a.passed[s] = append(a.passed[s], s.Switchable(s.Enabled))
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
	c := j.controls.of(s, tests, first.wovenSelection(s, tests))
	if _, err := j.passesUnmutated(ctx, run, c); err != nil {
		return err
	}
	req := j.request(c, first.mutant)
	req.Mutant, req.Log = &first.mutant.Mutant, j.Log
	for _, w := range group[1:] {
		req.Others = append(req.Others, w.mutant.Index)
	}
	result, err := run(ctx, req)
	if err != nil {
		return err
	}
	// If the test that failed reaches only some of the mutants, the others are not suspected.
	failed := failedTests(s, result)
	isSuspect := func(w *waiter) bool { return len(failed) > 0 && has(s.Covering(w.mutant, weave.Reached), failed[0]) }
	anySuspect := slices.ContainsFunc(group, isSuspect)
	share := result.Wall / time.Duration(len(group))
	for _, w := range group {
		w.Time += share
		w.inputs = append(w.inputs, result.Inputs...)
		reached := result.Recorded.Covering(w.mutant.Index, weave.Same)
		if !result.Failed() && HasAll(reached, s.Switchable(s.Covering(w.mutant, weave.Reached))) {
			w.passes++
			w.passedWith = append(w.passedWith, group...)
			w.Passed = append(w.Passed, TimedRun{Hint{s, tests}, share})
		} else if !anySuspect || isSuspect(w) {
			w.setbacks++
		}
	}
	j.waiters.mu.Lock()
	defer j.waiters.mu.Unlock()
	j.waiters.queue = slices.Concat(group, j.waiters.queue)
	if size := j.waiters.sizeOf(s, j.MaxCombined); result.Failed() {
		j.waiters.size[s] = size * 0.75
	} else {
		j.waiters.size[s] = size + 1.5
	}
	return nil
}
