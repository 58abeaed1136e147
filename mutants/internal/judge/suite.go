package judge

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A suite is a test binary, with what its unmutated runs showed.
type suite struct {
	*load.Suite
	// tests are those that are not skipped, by their place in Tests.
	tests []int
	// brittle are the tests that pass on the plain source and fail on the woven
	// one, which is then run without them. unwoven says that even that fails.
	brittle map[int]bool
	unwoven bool
	// serial says that it runs while no other test does. unsteady says that it
	// has been seen to end in two ways.
	serial, unsteady atomic.Bool

	// whole is its first passing run, and reach what that run reached.
	whole *worker.Result
	reach map[int]weave.Reach

	surveyed sync.Once
	// alone has each test's run by itself, once the suite is surveyed.
	alone []*worker.Result
	// reachedBy has for each mutant the tests that reach it by themselves.
	reachedBy map[int][]reacher
	costs     []time.Duration
	quick     map[int]bool
}

type reacher struct {
	test  int
	reach weave.Reach
}

// trusted reports whether the woven build speaks for all of the suite's tests.
func (s *suite) trusted() bool { return !s.unwoven && len(s.brittle) == 0 }

// runnable returns the tests of a whole run.
func (s *suite) runnable(woven bool) []int {
	if !woven || len(s.brittle) == 0 {
		return s.tests
	}
	return slices.DeleteFunc(slices.Clone(s.tests), func(test int) bool { return s.brittle[test] })
}

// pattern matches the given tests and no other.
func (s *suite) pattern(tests []int) string {
	var names []string
	for _, test := range tests {
		names = append(names, regexp.QuoteMeta(s.Tests[test].Name))
	}
	// Outside brackets, package testing would compile each alternative again for each test.
	return "^(?:" + strings.Join(names, "|") + ")$"
}

// find returns the place of the test that name is, or is a subtest of, or -1.
func (s *suite) find(name string) int {
	top, _, _ := strings.Cut(name, "/")
	return slices.IndexFunc(s.Tests, func(t mutant.Test) bool { return t.Name == top })
}

// cost is how long a run would take on an idle machine. Unless it sleeps, its
// CPU time tells that better than the clock.
func cost(r *worker.Result) time.Duration {
	if r.Wall > r.CPU+100*time.Millisecond {
		return r.Wall
	}
	return r.CPU
}

// Tests can depend on what earlier ones left behind, so that one fails by
// itself on a mutant which go test lets through. Quick tests therefore always
// run, in their order, whether or not they reach the mutant. This is how much
// time they may take together, and how many a pattern may name.
const (
	quickBudget = 25 * time.Millisecond
	maxQuick    = 500
)

// weigh finds what each test costs, and which are quick.
func (s *suite) weigh() {
	s.costs, s.quick = make([]time.Duration, len(s.Tests)), map[int]bool{}
	start := cost(s.whole)
	for _, test := range s.tests {
		start = min(start, cost(s.alone[test]))
	}
	var sum time.Duration
	for _, test := range s.tests {
		s.costs[test] = cost(s.alone[test]) - start
		sum += s.costs[test]
	}
	// By itself each test pays for warming up, which in the whole run one does.
	scale := min(1, float64(cost(s.whole)-start)/float64(sum+1))
	spent := time.Duration(0)
	for _, test := range slices.SortedStableFunc(slices.Values(s.tests), func(a, b int) int { return cmp.Compare(s.costs[a], s.costs[b]) }) {
		s.costs[test] = time.Duration(float64(s.costs[test]) * scale)
		// What every process pays anyway makes other tests cheap beside it.
		if spent += s.costs[test]; spent <= max(quickBudget, start) && len(s.quick) < maxQuick {
			s.quick[test] = true
		}
	}
}

// shortcuts returns runs of a part of the suite that are likely to kill a mutant,
// cheapest first. least is the reach that makes a test a suspect, and first, if
// it is not -1, is a test that has killed the mutant before.
func (s *suite) shortcuts(mutant int, woven bool, least weave.Reach, first int) (runs [][]int) {
	all := s.runnable(woven)
	quick := slices.DeleteFunc(slices.Clone(all), func(test int) bool { return !s.quick[test] })
	if s.quick == nil || len(quick) == len(all) {
		return nil
	}
	var slow []int
	quickSuspect := least == weave.Unreached
	for _, by := range s.reachedBy[mutant] {
		if by.reach < least || woven && s.brittle[by.test] {
			continue
		}
		if quickSuspect = quickSuspect || s.quick[by.test]; !s.quick[by.test] && by.test != first {
			slow = append(slow, by.test)
		}
	}
	upTo := func(test int) []int {
		before, _ := slices.BinarySearch(quick, test)
		return append(slices.Clone(quick[:before]), test)
	}
	if slices.Contains(all, first) && !s.quick[first] {
		runs = append(runs, upTo(first))
	}
	if quickSuspect && len(quick) > 0 {
		runs = append(runs, quick)
	}
	// Costs that are near each other count as equal, so that noise does not
	// choose the killer.
	slices.SortStableFunc(slow, func(a, b int) int {
		return cmp.Compare(bits.Len64(uint64(s.costs[a]))/2, bits.Len64(uint64(s.costs[b]))/2)
	})
	var spent time.Duration
	for _, test := range slow {
		// A survivor pays for all of these, and then for the whole.
		if spent += s.costs[test] + quickBudget; spent > cost(s.whole)/2 {
			break
		}
		runs = append(runs, upTo(test))
	}
	return runs
}

// covering returns the tests that reach a mutant, at least as far as least.
func (s *suite) covering(index int, least weave.Reach) (tests []mutant.Test) {
	for _, by := range s.reachedBy[index] {
		if by.reach >= least {
			tests = append(tests, s.Tests[by.test])
		}
	}
	return tests
}
