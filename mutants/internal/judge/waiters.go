package judge

import (
	"go/ast"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// This file chooses the mutants of each combined run. A run takes some mutants that have
// not passed yet. Those that have passed once are unlikely to fail, so they fill the rest of it.

// minCombined is the smallest number of mutants for which a combined run saves time.
const minCombined = 3

// waiters holds the attempts that wait, oldest first.
type waiters struct {
	mu    sync.Mutex
	queue []*waiter
	paces map[*Suite]*pace
	// running counts the combined runs that are under way. ended is signaled when one ends.
	running int
	ended   sync.Cond
}

// A pace sets the size and the time limit of a suite's next combined run.
type pace struct {
	// untried is the number of mutants without a pass for the next run. It shrinks when runs fail.
	untried float64
	// longest is the time of the longest run, or zero until one has passed.
	longest   time.Duration
	screening screening
}

// isEarly reports whether a run has failed so soon that it has cost next to nothing.
func (p *pace) isEarly(failed *runner.Result) bool { return failed.Wall <= p.longest/20 }

// paceOf returns the pace of a suite. The caller must hold the mutex.
func (all *waiters) paceOf(s *Suite) *pace {
	if all.paces[s] == nil {
		all.paces[s] = &pace{untried: 2 * minCombined}
	}
	return all.paces[s]
}

func (all *waiters) add(w *waiter) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queue = append(all.queue, w)
}

// requeue returns mutants to the head of the queue.
func (all *waiters) requeue(group []*waiter) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queue = slices.Concat(group, all.queue)
}

// putBack is requeue for the mutants of a run that has ended. It also sets the pace of the next run.
func (all *waiters) putBack(group []*waiter, result *runner.Result) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.queue = slices.Concat(group, all.queue)
	switch p := all.paceOf(group[0].suite); {
	case !result.Failed():
		p.untried += 2
		p.longest = max(p.longest, result.Wall)
	case result.OverTime:
		p.longest += p.longest / 4 // the machine may have become slower
		fallthrough
	case !p.isEarly(result):
		p.untried *= 0.85
	}
}

// endRun records that a combined run is no longer under way.
func (all *waiters) endRun() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.running--
	all.ended.Broadcast()
}

// awaitWork waits while the queue is empty and a combined run may still bring mutants back.
func (all *waiters) awaitWork() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for len(all.queue) == 0 && all.running > 0 {
		all.ended.Wait()
	}
}

// timeLimit returns the limit for a combined run that has the given cost. It can be short,
// since a failure counts for nothing.
func (all *waiters) timeLimit(s *Suite, cost time.Duration) time.Duration {
	all.mu.Lock()
	defer all.mu.Unlock()
	if longest := all.paceOf(s).longest; longest > 0 {
		return 100*time.Millisecond + max(longest, cost)*3/2
	}
	return runner.DefaultTimeout
}

// takeWaiters removes and returns the mutants for the next combined run, or a single mutant
// that is to go on by itself. Unless now is set, it returns nil until there are enough for a run.
func (j *Judge) takeWaiters(now bool) (taken []*waiter) {
	all := &j.waiters
	all.mu.Lock()
	defer all.mu.Unlock()
	isDone := func(w *waiter) bool { return len(w.passes) == combinedPasses || w.setbacks >= maxSetbacks }
	if i := slices.IndexFunc(all.queue, isDone); i >= 0 {
		taken = []*waiter{all.queue[i]}
	}
	// Try to form a run around the oldest mutant with each distinct set of slow tests.
	var leaders []*waiter
	for _, w := range all.queue {
		needsSame := func(other *waiter) bool { return other.suite == w.suite && slices.Equal(other.slow, w.slow) }
		if taken == nil && !slices.ContainsFunc(leaders, needsSame) {
			leaders, taken = append(leaders, w), j.nextRun(w, now)
		}
	}
	if len(taken) > 1 {
		all.running++
	}
	all.queue = slices.DeleteFunc(all.queue, func(w *waiter) bool { return slices.Contains(taken, w) })
	return taken
}

// nextRun is takeWaiters for the mutants that need much the same slow tests as leader. The caller
// must hold the mutex.
func (j *Judge) nextRun(leader *waiter, now bool) []*waiter {
	var byPasses [combinedPasses][]*waiter
	s, slow := leader.suite, leader.slow
	for _, w := range j.waiters.queue {
		// A mutant needs two combined runs. That pays only if the leader needs most of its slow tests too.
		if w.suite == s && 3*j.Advisor.Cost(s, without(w.slow, slow)) <= j.Advisor.Cost(s, w.slow) || w == leader {
			byPasses[len(w.passes)] = append(byPasses[len(w.passes)], w)
		}
	}
	untried, p := byPasses[0], j.waiters.paceOf(s)
	p.untried = min(p.untried, float64(max(j.MaxCombined/2, minCombined)))
	size := int(p.untried)
	if size < minCombined && len(untried) > 0 {
		// Too many combined runs have failed. Try another after some mutants have run alone.
		p.untried += 0.1
		return untried[:1]
	}
	if now { // The mutants of this run cannot share their second runs, so the last runs take fewer.
		size = min(size, max(int(math.Sqrt(float64(2*len(untried))))+1, minCombined))
	} else if len(untried) < max(size*size, 1) {
		return nil // with a wider choice, fewer mutants of one function are left over in the end
	}
	group := j.fill(nil, untried, size)
	if len(group) < size && !now {
		return nil
	}
	if group = j.fill(group, byPasses[1], j.MaxCombined); len(group) < minCombined && len(group[0].passes) == 0 {
		return group[:1]
	}
	return group
}

// fill adds to group those of the candidates that can join it, up to the given size.
func (j *Judge) fill(group, candidates []*waiter, size int) []*waiter {
	for _, w := range candidates {
		if len(group) < size && !slices.ContainsFunc(group, func(in *waiter) bool { return !j.canJoin(in, w) }) {
			group = append(group, w)
		}
	}
	return group
}

// canJoin reports whether two mutants of a suite may be in one run. Mutants of the same function are
// the most likely to hide each other from a test that reaches them, unless they are in different rows.
func (j *Judge) canJoin(a, b *waiter) bool {
	m, n := a.mutant, b.mutant
	near := m.Func == n.Func && m.Dir() == n.Dir() && !inDifferentRows(m, n)
	return (!near || len(a.slowCovering)+len(b.slowCovering) == 0) &&
		!slices.Contains(a.apart, b) && !slices.Contains(b.apart, a) && j.CanCombine(m.Index, n.Index)
}

// inDifferentRows reports whether two mutants lie in different cases of one switch statement, or in
// different elements of one array, slice or map.
func inDifferentRows(m, n *Mutant) bool {
	if len(m.Changes) != 1 || len(n.Changes) != 1 {
		return false
	}
	a, b := m.Changes[0].Path, n.Changes[0].Path
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			if table, ok := a[max(i-1, 0)].(*ast.CompositeLit); ok {
				return syntax.Is[*ast.ArrayType](table.Type) || syntax.Is[*ast.MapType](table.Type)
			}
			return syntax.Is[*ast.CaseClause](a[i]) && syntax.Is[*ast.CaseClause](b[i])
		}
	}
	return false
}

// regroup changes which mutants are tried together next, after their combined run has failed.
func (all *waiters) regroup(group []*waiter, result *runner.Result) {
	failed := failedTests(group[0].suite, result)
	reachesNone := func(w *waiter) bool {
		return len(failed) > 0 && !has(w.suite.Covering(w.mutant, weave.Reached), failed[0])
	}
	isQuick := len(failed) > 0 && !slices.ContainsFunc(group, func(w *waiter) bool { return has(w.slow, failed[0]) })
	all.mu.Lock()
	if p := all.paceOf(group[0].suite); len(failed) > 0 && !p.isEarly(result) {
		p.screening.noteFailure(failed, isQuick, result.Wall)
	}
	all.mu.Unlock()
	if reaching := slices.DeleteFunc(slices.Clone(group), reachesNone); isQuick && len(reaching) > 1 {
		// Each mutant has passed the quick tests by itself. So two of them clash, and none need run alone.
		separate(reaching)
		return
	}
	// A mutant that the failed test does not reach is the least likely cause, and then one that has passed.
	suspicion := func(w *waiter) int {
		if reachesNone(w) {
			return -2
		} else if len(w.passes) > 0 {
			return -1
		}
		return w.setbacks
	}
	highest := suspicion(slices.MaxFunc(group, func(a, b *waiter) int { return suspicion(a) - suspicion(b) }))
	suspects := slices.DeleteFunc(slices.Clone(group), func(w *waiter) bool { return suspicion(w) < highest })
	separate(suspects)
	for _, w := range suspects {
		if w.setbacks++; len(suspects) == 1 {
			w.setbacks, w.likelyKillers = maxSetbacks, failed // the last suspect runs by itself
		}
	}
}

// separate keeps one half of the mutants apart from the other, so that further runs narrow down a cause.
func separate(group []*waiter) {
	half := len(group) / 2
	for _, w := range group[:half] {
		w.apart = append(w.apart, group[half:]...)
	}
}
