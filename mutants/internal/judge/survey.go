package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A survey is what a suite's tests do, each run by itself.
type survey struct {
	// reachedBy has for each mutant the tests that reach it.
	reachedBy map[int][]reacher
	// start is what a process costs, and costs what each test adds to that.
	start time.Duration
	costs []time.Duration
	trims map[int]trim
	// all is the whole suite, and groups are what it splits into, if anything.
	all    *group
	groups []*group
}

// A trim is a pattern of the few subtests that make a test slow. Without them
// it most often kills all the same.
type trim struct {
	skip  string
	saves time.Duration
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
	limit := 10 * time.Second
	if s.whole != nil {
		limit = timeLimit(s.whole)
	}
	for _, test := range s.tests {
		tasks = append(tasks, func(ctx context.Context, w *worker.Worker) error {
			t := r.testOf(s, []int{test})
			t.Orders, t.Log, t.Verbose = weave.Trace, false, true
			result, err := r.traceWithin(ctx, w, s, t, false, limit)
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
		s.survey.Store(r.digest(s))
		s.alone = nil
	})
	return err
}

// digest returns nil if the tests have not been run by themselves.
func (r *run) digest(s *suite) *survey {
	if s.alone == nil {
		return nil
	}
	v := &survey{reachedBy: map[int][]reacher{}, start: cost(s.whole), costs: make([]time.Duration, len(s.Tests)), trims: map[int]trim{}}
	for _, test := range s.tests {
		alone := cmp.Or(s.alone[test], s.whole)
		for mutant, reach := range r.woven.Read(alone.Events).Reach {
			v.reachedBy[mutant] = append(v.reachedBy[mutant], reacher{test, reach})
		}
		v.costs[test], v.start = cost(alone), min(v.start, cost(alone))
	}
	var sum time.Duration
	for _, test := range s.tests {
		v.costs[test] -= v.start
		sum += v.costs[test]
	}
	// By itself each test pays for warming up, which in the whole run one does.
	scale := min(1, float64(cost(s.whole)-v.start)/float64(sum+1))
	for _, test := range s.tests {
		v.costs[test] = time.Duration(float64(v.costs[test]) * scale)
		if alone := s.alone[test]; alone != nil && !r.Pool.Flags.Has("skip") {
			v.trim(test, alone)
		}
	}
	v.all = v.newGroup(s, s.tests)
	return v
}

// trim finds the subtests that each take a large share of a test's time.
func (v *survey) trim(test int, alone *worker.Result) {
	var (
		patterns []string
		saved    time.Duration
	)
	large := slices.DeleteFunc(slices.Sorted(maps.Keys(alone.Took)), func(name string) bool { return alone.Took[name] < max(alone.Wall/10, quickBudget) })
	for _, name := range large {
		if strings.Contains(name, "/") && !slices.ContainsFunc(large, func(sub string) bool { return strings.HasPrefix(sub, name+"/") }) {
			patterns, saved = append(patterns, exactly(name)), saved+alone.Took[name]
		}
	}
	if len(patterns) > 0 && len(patterns) <= 20 {
		v.trims[test] = trim{strings.Join(patterns, "|"), min(saved, v.costs[test]*19/20)}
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
