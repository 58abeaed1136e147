package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A survey is what a suite's tests do, each run by itself. It only says where
// to look for a killer first: no verdict rests on it.
type survey struct {
	// reachedBy has for each mutant the tests that reach it.
	reachedBy map[int][]reacher
	costs     []time.Duration
	// quick are the tests that are never left out, and base is their cost.
	quick []int
	base  time.Duration
	// trims has, for a slow test, a pattern of the few subtests that make it so.
	trims map[int]string
}

// A part is some of a suite's tests, without the subtests that skip matches.
type part struct {
	tests []int
	skip  string
}

type reacher struct {
	test  int
	reach weave.Reach
}

func (r *run) surveyTasks(s *suite) (tasks []task) {
	if r.Pool.Flags.Has("run") || r.woven.Empty() {
		return nil // a pattern of ours would take the place of the user's
	}
	if s.alone = make([]*worker.Result, len(s.Tests)); len(s.tests) == 1 && s.whole != nil && cost(s.whole) < quickBudget {
		return nil // the whole run is its run
	}
	// A test may wait for what an earlier one starts. Cutting it short loses only a hint.
	limits := worker.Limits{Time: 10 * time.Second, Memory: r.Limits.Memory}
	if s.whole != nil {
		limits.Time = timeLimit(s.whole)
	}
	for _, test := range s.tests {
		tasks = append(tasks, func(ctx context.Context, w *worker.Worker) error {
			t := r.testOf(s, []int{test})
			t.Orders, t.Log, t.Verbose = weave.Trace, false, true
			result, err := r.guarded(ctx, w, s, false, func() (*worker.Result, error) { return w.Test(ctx, r.wovenBuild, t, limits) })
			if err == nil {
				result.Output, s.alone[test] = worker.Output{Took: result.Took}, result
			}
			return err
		})
	}
	return tasks
}

// surveyNow is for a suite that only named mutants reach, once one needs it.
func (r *run) surveyNow(ctx context.Context, w *worker.Worker, s *suite) (err error) {
	s.surveyed.Do(func() {
		if s.alone == nil {
			for _, task := range r.surveyTasks(s) {
				if err = task(ctx, w); err != nil {
					return
				}
			}
		}
		r.digest(s)
	})
	return err
}

// Tests can depend on what earlier ones left behind, so that one fails by
// itself on a mutant which go test lets through. So a test that seems to leave
// anything always runs, in its order, whether or not it reaches the mutant. Quick
// ones do too, in case they only seem not to. This is how much time those may take
// together, and how many they may be.
const (
	quickBudget = 25 * time.Millisecond
	maxQuick    = 500
)

func (r *run) digest(s *suite) {
	if s.alone == nil {
		return
	}
	v := &survey{reachedBy: map[int][]reacher{}, costs: make([]time.Duration, len(s.Tests)), trims: map[int]string{}}
	start := cost(s.whole)
	for _, test := range s.tests {
		alone := cmp.Or(s.alone[test], s.whole)
		for mutant, reach := range r.woven.Read(alone.Events).Reach {
			v.reachedBy[mutant] = append(v.reachedBy[mutant], reacher{test, reach})
		}
		v.costs[test] = cost(alone)
		start = min(start, cost(alone))
	}
	var sum, spent time.Duration
	for _, test := range s.tests {
		v.costs[test] -= start
		sum += v.costs[test]
	}
	// By itself each test pays for warming up, which in the whole run one does.
	scale := min(1, float64(cost(s.whole)-start)/float64(sum+1))
	for _, test := range slices.SortedStableFunc(slices.Values(s.tests), func(a, b int) int { return cmp.Compare(v.costs[a], v.costs[b]) }) {
		v.costs[test] = time.Duration(float64(v.costs[test]) * scale)
		// What every process pays anyway makes other tests cheap beside it.
		if spent += v.costs[test]; spent <= max(quickBudget, start) && len(v.quick) < maxQuick || s.Effects(test)&load.Writes != 0 {
			v.quick, v.base = append(v.quick, test), v.base+v.costs[test]
		} else if alone := s.alone[test]; alone != nil && !r.Pool.Flags.Has("skip") {
			v.trim(test, alone)
		}
	}
	slices.Sort(v.quick)
	s.alone = nil
	s.survey.Store(v)
}

// trim finds the subtests that each take a large share of a test's time. Without
// them it costs less, and most often kills all the same.
func (v *survey) trim(test int, alone *worker.Result) {
	var patterns []string
	left := v.costs[test]
	large := slices.DeleteFunc(slices.Sorted(maps.Keys(alone.Took)), func(name string) bool { return alone.Took[name] < max(alone.Wall/10, quickBudget) })
	for _, name := range large {
		if strings.Contains(name, "/") && !slices.ContainsFunc(large, func(sub string) bool { return strings.HasPrefix(sub, name+"/") }) {
			patterns, left = append(patterns, exactly(name)), left-alone.Took[name]
		}
	}
	if len(patterns) > 0 && len(patterns) <= 20 {
		v.trims[test], v.costs[test] = strings.Join(patterns, "|"), max(left, v.costs[test]/20)
	}
}

func (s *suite) reachers(mutant int) []reacher {
	if v := s.survey.Load(); v != nil {
		return v.reachedBy[mutant]
	}
	return nil
}

// reachOf returns how far a suite's tests reach a mutant, together or by themselves.
func (s *suite) reachOf(mutant int) weave.Reach {
	reach := s.reach[mutant]
	for _, by := range s.reachers(mutant) {
		reach = max(reach, by.reach)
	}
	return reach
}

// shortcuts returns runs of a part of the suite that are likely to kill a mutant,
// cheapest first. least is the reach that makes a test a suspect, and first, if
// it is not -1, is a test that has killed the mutant before.
func (s *suite) shortcuts(mutant int, woven bool, least weave.Reach, first int) (runs []part) {
	v, all := s.survey.Load(), s.runnable(woven)
	if v == nil || len(v.quick) == len(s.tests) || len(v.quick) > 2*maxQuick {
		return nil
	}
	quick := slices.DeleteFunc(slices.Clone(v.quick), func(test int) bool { return woven && s.brittle[test] })
	isQuick := func(test int) bool { _, found := slices.BinarySearch(quick, test); return found }
	upTo := func(test int) part {
		before, _ := slices.BinarySearch(quick, test)
		return part{append(slices.Clone(quick[:before]), test), v.trims[test]}
	}
	var slow []int
	quickSuspect := least == weave.Unreached
	for _, by := range v.reachedBy[mutant] {
		if by.reach < least || woven && s.brittle[by.test] {
			continue
		}
		if quickSuspect = quickSuspect || isQuick(by.test); !isQuick(by.test) && by.test != first {
			slow = append(slow, by.test)
		}
	}
	if slices.Contains(all, first) && !isQuick(first) {
		runs = append(runs, upTo(first))
	}
	if quickSuspect && len(quick) > 0 && v.base < cost(s.whole)*3/4 {
		runs = append(runs, part{tests: quick})
	}
	// Costs that are near each other count as equal, so that noise does not
	// choose the killer.
	slices.SortStableFunc(slow, func(a, b int) int {
		return cmp.Compare(bits.Len64(uint64(v.costs[a]))/2, bits.Len64(uint64(v.costs[b]))/2)
	})
	var spent time.Duration
	for _, test := range slow {
		// A survivor pays for all of these, and then for the whole.
		if spent += v.costs[test] + max(v.base, quickBudget); spent > cost(s.whole)/2 {
			break
		}
		runs = append(runs, upTo(test))
	}
	return runs
}

// covering returns the tests that reach a mutant. Neighbours most often have
// the same, and share one list.
func (r *run) covering(index int, suites []*suite) []mutant.Test {
	var (
		key   []byte
		tests []mutant.Test
	)
	for _, s := range suites {
		for _, by := range s.reachers(index) {
			key, tests = fmt.Appendf(key, "%p%d ", s, by.test), append(tests, s.Tests[by.test])
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.coverings[string(key)] == nil {
		r.coverings[string(key)] = slices.Clip(tests)
	}
	return r.coverings[string(key)]
}
