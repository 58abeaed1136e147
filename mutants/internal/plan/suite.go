package plan

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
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
	// withSetup holds each test with the setup tests that it is likely to need.
	withSetup []func() []int
}

func newSuite(facts *judge.Suite, costs Costs) *suite {
	s := &suite{Suite: facts, costs: costs, all: facts.Switchable(facts.Enabled)}
	s.quick = s.all
	if !s.CanSelect() {
		return s
	}
	start := costs.Of(nil)
	// A setup test can be left out if the trace shows that it changed nothing. The judge then
	// has to gather more evidence, which costs more than running a very quick setup test.
	needed := func(changer int, r effects.Resource) bool {
		return costs.Of([]int{changer}) < start+max(start/4, time.Millisecond) || !s.SeenUnchanged(changer, r)
	}
	for test := range s.Tests {
		s.withSetup = append(s.withSetup, sync.OnceValue(func() []int {
			return s.withQuickPredecessors(test, s.WithSomeSetup([]int{test}, needed))
		}))
	}
	// A kill by a test that counts allocations needs a build, so other tests go first.
	// So do those that need no new process.
	byCost := slices.DeleteFunc(slices.Clone(s.all), func(test int) bool {
		return s.CountsAllocs(test) || costs.reusable != nil && !slices.Contains(costs.reusable, test)
	})
	slices.SortStableFunc(byCost, func(a, b int) int { return cmp.Compare(costs.Tests[a], costs.Tests[b]) })
	budget, n := max(quickBudget, start), 0
	for ; n < min(len(byCost), maxQuick) && costs.Tests[byCost[n]] <= budget; n++ {
		budget -= costs.Tests[byCost[n]]
	}
	s.quick = slices.Sorted(slices.Values(byCost[:n]))
	if len(s.quick) < len(s.all) {
		// A quick test that needs a slow setup test is not quick.
		s.quick = s.WithSomeSetup(slices.DeleteFunc(s.quick, func(test int) bool {
			return costs.Of(s.withSetup[test]()) > start+2*max(quickBudget, start)
		}), needed)
	}
	if 2*costs.Of(s.quick) > costs.Of(s.all) && costs.Of(s.quick) > 4*quickBudget {
		s.quick = s.all // a failure in the part may not count, and would have to be repeated at twice the cost
	}
	return s
}

// forMutant returns the suite with the costs that its tests have with m, which skips some of their rows.
func (s *suite) forMutant(m *judge.Mutant) *suite {
	own := s
	for test := range s.costs.Busy {
		saving := s.RowSaving(m, test)
		if saving == 0 {
			continue
		}
		if own == s {
			own = new(*s)
			own.costs.Tests, own.costs.Busy = slices.Clone(s.costs.Tests), slices.Clone(s.costs.Busy)
			own.costs.Slow = slices.Clone(s.costs.Slow)
		}
		own.costs.Tests[test] -= time.Duration(saving * float64(s.costs.Tests[test]))
		own.costs.Busy[test] -= time.Duration(saving * float64(s.costs.Busy[test]))
		own.costs.Slow[test] = weave.SlowSubtests{}
	}
	return own
}

// withQuickPredecessors returns a test with all the tests that precede it, if those add little to the
// cost of the given tests. A failure of the test then needs no further evidence. Otherwise the result
// is the given tests.
func (s *suite) withQuickPredecessors(test int, tests []int) []int {
	follows := func(other int) bool { return other != test && !s.Precedes(other, test) }
	prefix := slices.DeleteFunc(slices.Clone(s.all), follows)
	if cost := s.costs.Of(tests); 16*s.costs.Of(prefix) < 17*cost && s.costs.Tests[test] > quickBudget {
		return prefix
	}
	return tests
}

// waits reports whether the tests mostly wait, and other runs can go on meanwhile.
func (s *suite) waits() bool {
	return len(s.costs.Busy) > 0 && 4*(s.costs.Start+s.costs.busy(s.all)) < s.costs.Of(s.all)
}

// watchingCost is about the time that watching the variables adds to a survivor's runs.
const watchingCost = 20 * time.Millisecond

// required returns the tests that m must pass to survive, and whether that needs its runs to watch the variables.
func (s *suite) required(m *judge.Mutant) (tests []int, watches bool) {
	if s.Need(m) != judge.AffectedTests || len(s.quick) == len(s.all) {
		return s.all, false
	}
	tests = s.Required(m, false)
	if cost := s.costs.Of(tests); cost > watchingCost {
		if fewer := s.Required(m, true); cost > watchingCost+s.costs.Of(fewer)*3/2 {
			return fewer, true
		}
	}
	return tests, false
}

// candidates returns the hints that may be worth trying on m, with their first chances.
// If some are for single tests, it also returns all the tests that m must pass.
func (s *suite) candidates(m *judge.Mutant) (hints []rankedHint, required []int) {
	full := s.hint(s.all, even)
	full.required = true
	if !m.Switched || s.Reach(m) < weave.Reached {
		if s.Reach(m) == weave.Unreached {
			full.chance = unlikely / 4
		}
		if s.Need(m) == judge.FullPlain {
			full.Tests = nil // this only says which suite to build first
		}
		if !m.Switched && len(s.quick) < len(s.all) && full.cost > slowTest {
			return []rankedHint{s.hint(s.quick, even), full}, nil
		}
		return []rankedHint{full}, nil
	}
	if len(s.quick) == len(s.all) {
		return []rankedHint{full}, nil
	}
	required, watches := s.required(m)
	slow := s.slowTests(m, required)
	hints = s.coveringHints(m, slow)
	if len(slow) > 0 {
		// The judge runs these tests, and leaves the slow ones to a combined run.
		isSlow := func(test int) bool { return slices.Contains(slow, test) }
		rest := s.hint(slices.DeleteFunc(slices.Clone(required), isSlow), even)
		rest.required = true
		// The run ends at its first failure, so trying a large part of it first gains little.
		hints = slices.DeleteFunc(hints, func(r rankedHint) bool {
			return !r.slow && r.Without == "" && 4*r.cost > rest.cost
		})
		return append(hints, rest), required
	}

	if s.Need(m) != judge.AffectedTests {
		return append(hints, full), required
	}
	// If a hint includes every test that can influence its tests, a survivor need not run them again.
	planned := slices.Clone(hints)
	var complete [][]int
	for i, r := range hints {
		if r.Without == "" && judge.HasAll(r.Tests, s.WithUpstream(r.Tests)) {
			planned[i].required, complete = true, append(complete, r.Tests)
		}
	}
	var total time.Duration
	rest := s.hint(s.Required(m, watches, complete...), even)
	for i, r := range planned {
		if planned[i].required = r.required && !judge.HasAll(rest.Tests, r.target); planned[i].required {
			total += r.cost
		}
	}
	if len(rest.Tests) > 0 {
		rest.required = true
		planned, total = append(planned, rest), total+rest.cost
	}
	// A part needs a control of its own. If the tests wait, all mutants would wait for that one run.
	if total > full.cost*5/4 || s.waits() && 4*rest.cost > 3*full.cost {
		return append(hints, full), required
	}
	return planned, required
}

// merge replaces hints for single tests with one hint for all the required tests, if together they
// would cost nearly as much. Otherwise a survivor would run those tests twice. A hint that is
// cheap and likely to kill stays as it is.
func (s *suite) merge(hints []rankedHint, required []int) []rankedHint {
	if len(required) == 0 {
		return hints
	}
	whole := s.hint(required, 0)
	if all := s.hint(s.all, 0); 4*whole.cost > 3*all.cost {
		whole = all // a full run needs no control of its own
	}
	merges := func(r rankedHint) bool {
		return r.single && !r.required && 8*r.cost > whole.cost && (r.chance < even || 2*r.cost > whole.cost)
	}
	var total time.Duration
	for _, r := range hints {
		if merges(r) {
			total, whole.chance = total+r.cost, max(whole.chance, r.chance)
		}
	}
	if 3*total < 2*whole.cost {
		return hints
	}
	whole.required = true
	superseded := func(r rankedHint) bool { return merges(r) || r.required && 8*r.cost > whole.cost }
	return append(slices.DeleteFunc(hints, superseded), whole)
}

// coveringHints returns a hint for the quick tests if they reach m, and one for each other test that does.
func (s *suite) coveringHints(m *judge.Mutant, slow []int) (hints []rankedHint) {
	covering := s.Switchable(s.Covering(m, weave.Reached))
	isQuick := func(test int) bool { return judge.HasAll(s.quick, []int{test}) }
	if slices.ContainsFunc(covering, isQuick) {
		hints = append(hints, s.hint(s.quick, even))
	}
	for _, test := range covering {
		if isQuick(test) || s.CountsAllocs(test) {
			continue
		}
		r := s.hint(s.withSetup[test](), unlikely)
		if s.Trace.Tests[test].Coverage[m.Index] == weave.Differed {
			r.chance *= 1.5
		}
		r.target, r.single, r.slow = []int{test}, true, slices.Contains(slow, test)
		if partly, ok := s.withoutSlowSubtests(r); ok {
			hints = append(hints, partly)
		}
		if r.slow && r.cost > verySlowTest {
			r.chance = tooLikelyToCombine / 2 // combined runs show at less cost whether it kills
		}
		if r.slow || !slices.ContainsFunc(slow, func(setup int) bool { return slices.Contains(r.Tests, setup) }) {
			hints = append(hints, r)
		}
	}
	return hints
}

func (s *suite) hint(tests []int, chance float64) rankedHint {
	hint := judge.Hint{Suite: s.Suite, Tests: tests}
	return rankedHint{Hint: hint, target: tests, cost: s.costs.Of(tests), chance: chance}
}
