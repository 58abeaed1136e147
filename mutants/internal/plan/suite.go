package plan

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Starting a process costs more than most tests do, so the quickest tests of a suite
// run together. These limit their total time and their number.
const (
	quickBudget = 15 * time.Millisecond
	maxQuick    = 500
)

// A suite is a test binary with its costs.
type suite struct {
	*judge.Suite
	costs Costs
	// all lists the tests that can run on the woven build.
	all []int
	// quick lists the quickest tests. It is all if the suite is not worth splitting.
	quick []int
	// withSetup holds the cost of running each test with its setup tests.
	withSetup []func() time.Duration
}

func newSuite(facts *judge.Suite, costs Costs) *suite {
	s := &suite{Suite: facts, costs: costs, all: facts.Switchable(facts.Enabled)}
	s.quick = s.all
	if !s.CanSelect() {
		return s
	}
	for test := range s.Tests {
		s.withSetup = append(s.withSetup, sync.OnceValue(func() time.Duration {
			return costs.Of(s.WithSetup([]int{test}))
		}))
	}
	// A kill by a test that counts allocations needs a build, so other tests go first.
	byCost := slices.DeleteFunc(slices.Clone(s.all), s.CountsAllocs)
	slices.SortStableFunc(byCost, func(a, b int) int { return cmp.Compare(costs.Tests[a], costs.Tests[b]) })
	budget, n := max(quickBudget, costs.Start), 0
	for ; n < min(len(byCost), maxQuick) && costs.Tests[byCost[n]] <= budget; n++ {
		budget -= costs.Tests[byCost[n]]
	}
	s.quick = slices.Sorted(slices.Values(byCost[:n]))
	if len(s.quick) < len(s.all) {
		// A quick test that needs a slow setup test is not quick.
		s.quick = slices.DeleteFunc(s.quick, func(test int) bool {
			return s.withSetup[test]() > costs.Start+2*max(quickBudget, costs.Start)
		})
	}
	return s
}

// candidates returns the hints that may be worth trying on m, with their first chances.
func (s *suite) candidates(m *judge.Mutant) []rankedHint {
	hint := func(tests []int, cost time.Duration, chance float64) rankedHint {
		return rankedHint{Hint: judge.Hint{Suite: s.Suite, Tests: tests}, cost: cost, chance: chance}
	}
	full := hint(s.all, s.costs.Of(s.all), even)
	full.required = true
	if !m.Switched || s.Reach(m) < weave.Reached {
		full.chance = unlikely / 4
		if s.Reach(m) != weave.Unreached {
			full.chance = even
		}
		if s.Need(m) == judge.FullPlain {
			full.Tests = nil // this only says which suite to build first
		}
		return []rankedHint{full}
	}
	if len(s.quick) == len(s.all) {
		return []rankedHint{full}
	}

	var hints []rankedHint
	quickCovers := false
	for _, test := range s.Switchable(s.Covering(m, weave.Reached)) {
		switch _, isQuick := slices.BinarySearch(s.quick, test); {
		case isQuick:
			quickCovers = true
		case s.CountsAllocs(test):
		case s.Trace.Tests[test].Coverage[m.Index] == weave.Differed:
			hints = append(hints, hint([]int{test}, s.withSetup[test](), 1.5*unlikely))
		default:
			hints = append(hints, hint([]int{test}, s.withSetup[test](), unlikely))
		}
	}
	if quickCovers {
		hints = append(hints, hint(s.quick, s.costs.Of(s.quick), even))
	}
	if s.Need(m) != judge.CoveringGroups {
		return append(hints, full)
	}
	// A hint that holds a whole group saves a survivor that group's run.
	hintOf := map[int]int{}
	for i, r := range hints {
		for _, test := range r.Tests {
			hintOf[test] = i + 1
		}
	}
	var total time.Duration
	byGroup := slices.Clone(hints)
	for _, group := range s.RequiredGroups(m) {
		i := hintOf[group[0]] - 1
		if i < 0 || slices.ContainsFunc(group, func(test int) bool { return hintOf[test] != i+1 }) {
			i = len(byGroup)
			byGroup = append(byGroup, hint(group, s.costs.Of(group), even))
		}
		if !byGroup[i].required {
			byGroup[i].required = true
			total += byGroup[i].cost
		}
	}
	if total > full.cost*5/4 {
		return append(hints, full)
	}
	return byGroup
}
