package judge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A group is tests that end alike whether or not the rest of their suite runs.
type group struct {
	tests []int
	cost  time.Duration
	// reach is what they reached, in order and by themselves.
	reach map[int]weave.Reach
	// always are the tests that no part of the group leaves out, and base is
	// their cost.
	always []int
	base   time.Duration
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

// quickest returns the tests that fit the budget, in order.
func (v *survey) quickest(tests []int) (quick []int) {
	var spent time.Duration
	for _, test := range slices.SortedStableFunc(slices.Values(tests), func(a, b int) int { return cmp.Compare(v.costs[a], v.costs[b]) }) {
		// What every process pays anyway makes other tests cheap beside it.
		if spent += v.costs[test]; spent > max(quickBudget, v.start) || len(quick) == maxQuick {
			break
		}
		quick = append(quick, test)
	}
	slices.Sort(quick)
	return quick
}

func (v *survey) newGroup(s *suite, tests []int) *group {
	g, quick := &group{tests: tests, cost: v.start}, v.quickest(tests)
	for _, test := range tests {
		if g.cost += v.costs[test]; has(quick, test) || s.Dependencies().Writes[test] {
			g.always, g.base = append(g.always, test), g.base+v.costs[test]
		}
	}
	return g
}

func has(tests []int, test int) bool {
	_, found := slices.BinarySearch(tests, test)
	return found
}

// split returns the groups of a suite, if it has several. The quick ones stay
// together, since to start a process costs more than they do.
func (v *survey) split(s *suite) (groups []*group) {
	quick := v.quickest(s.tests)
	if len(quick) == len(s.tests) || !s.trusted() {
		return nil
	}
	var rest []int
	for _, tied := range s.Dependencies().Groups {
		tests := slices.DeleteFunc(slices.Clone(tied), func(test int) bool { return !has(s.tests, test) })
		if slices.ContainsFunc(tests, func(test int) bool { return !has(quick, test) }) {
			groups = append(groups, v.newGroup(s, tests))
		} else {
			rest = append(rest, tests...)
		}
	}
	if slices.Sort(rest); len(rest) > 0 {
		groups = append(groups, v.newGroup(s, rest))
	}
	if len(groups) == 1 {
		return nil
	}
	return groups
}

// groupTasks trace each group. One that fails by itself shows a tie that the
// source does not, and is left with no reach.
func (r *run) groupTasks(s *suite, v *survey) (tasks []task) {
	for _, g := range v.groups {
		tasks = append(tasks, func(ctx context.Context, w *worker.Worker) (err error) {
			result := s.alone[g.tests[0]]
			if len(g.tests) > 1 || s.ReadsVerbose {
				t := r.testOf(s, g.tests)
				t.Orders = weave.Trace
				if result, err = r.traceWithin(ctx, w, s, t, false, timeLimit(s.whole)); err != nil {
					return err
				}
			}
			if !result.Failed() {
				g.reach = r.woven.Read(result.Events).Reach
			}
			return nil
		})
	}
	return tasks
}

// groupsFor returns those that a switched mutant must pass to survive the suite.
func (v *survey) groupsFor(mutant int) []*group {
	var (
		groups []*group
		total  time.Duration
	)
	for _, g := range v.groups {
		if g.reach == nil {
			return []*group{v.all}
		}
		if g.reach[mutant] >= weave.Reached {
			groups, total = append(groups, g), total+g.cost
		}
	}
	if len(groups) == 0 || total > v.all.cost+v.all.cost/4 {
		return []*group{v.all}
	}
	return groups
}
