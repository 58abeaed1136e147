// Package plan suggests the order in which to try tests on a mutant.
//
// Its suggestions are guesses about speed, and package judge reaches the same
// verdict without them. So code here may use any heuristic. It starts no process
// and reads no clock.
package plan

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Costs are the times that the tests of a suite take.
type Costs struct {
	// Start is the cost of a process that runs no test.
	Start time.Duration
	// Tests holds what each test adds to that, by index.
	Tests []time.Duration
	// Busy holds the time for which each test keeps other runs from starting. That is only
	// its CPU time if runs that wait can overlap.
	Busy []time.Duration
	// Slow holds the slow subtests of each test.
	Slow []weave.SlowSubtests

	// reusable lists the tests that can run in a reused process.
	reusable []int
}

// reusedStart is the cost of a run of no test in a reused process.
const reusedStart = 500 * time.Microsecond

// Of returns the cost of one run of the given tests.
func (c Costs) Of(tests []int) time.Duration {
	total := c.Start
	if c.reusable != nil && judge.HasAll(c.reusable, tests) {
		total = min(total, reusedStart)
	}
	for _, test := range tests {
		if test < len(c.Tests) {
			total += c.Tests[test]
		}
	}
	return total
}

// busy returns the sum of Busy over the given tests.
func (c Costs) busy(tests []int) (total time.Duration) {
	for _, test := range tests {
		total += c.Busy[test]
	}
	return total
}

// A Planner makes hints, and learns from how they turn out. It is safe for concurrent use.
type Planner struct {
	// reusing is like suites, for the mutants that can run in a reused process.
	suites, reusing map[*judge.Suite]func() *suite

	mu     sync.Mutex
	counts map[countKey]killCount
}

// A killCount says how a test has done on the mutants of one function, or on all mutants.
type killCount struct{ tries, kills float64 }

type countKey struct {
	suite         *judge.Suite
	test          int
	dir, function string
	// partly is set for the runs that leave out the slow subtests.
	partly bool
}

// New returns a Planner for the suites in costs.
func New(costs map[*judge.Suite]Costs) *Planner {
	p := &Planner{counts: map[countKey]killCount{}}
	p.suites, p.reusing = map[*judge.Suite]func() *suite{}, map[*judge.Suite]func() *suite{}
	for s, c := range costs {
		p.suites[s] = sync.OnceValue(func() *suite { return newSuite(s, c) })
		p.reusing[s] = sync.OnceValue(func() *suite {
			withReuse := c
			if withReuse.reusable, _ = s.Reusable(); 2*len(withReuse.reusable) < len(s.Enabled) {
				return p.suites[s]()
			}
			return newSuite(s, withReuse)
		})
	}
	return p
}

// A rankedHint is a hint with its cost and the chance that it kills.
type rankedHint struct {
	judge.Hint
	// target lists the tests that are expected to kill. The others are their setup tests.
	target []int
	cost   time.Duration
	chance float64
	// required is set if a survivor has to pass these tests anyway.
	required bool
	// single is set if target is one test, and slow if a survivor can share that test with other mutants.
	single, slow bool
}

// These are the chances of a test about which nothing has been learned.
const (
	unlikely = 0.2
	even     = 0.5
)

// formerKiller is the chance of a test that has killed the mutant before. No other hint is
// as good, unless it is far cheaper.
const formerKiller = 10

// tooLikelyToCombine is the chance of a kill above which most combined runs would fail.
const tooLikelyToCombine = 0.12

// SlowTests returns those of some tests for which m should be combined with other mutants.
func (p *Planner) SlowTests(s *judge.Suite, m *judge.Mutant, tests []int) []int {
	return p.suites[s]().forMutant(m).slowTests(m, tests)
}

// Cost returns about how long one run of some tests takes.
func (p *Planner) Cost(s *judge.Suite, tests []int) time.Duration {
	return p.suites[s]().costs.Of(tests)
}

// Watches reports whether the runs with m should watch the variables.
func (p *Planner) Watches(s *judge.Suite, m *judge.Mutant) bool {
	_, watches := p.suites[s]().forMutant(m).required(m)
	return watches
}

// Hints returns hints for m. Those that promise a kill in the least time come first.
// lastKiller is a test that killed m in an earlier run, or the zero Test.
func (p *Planner) Hints(m *judge.Mutant, lastKiller mutant.Test) []judge.Hint {
	var hints []judge.Hint
	for _, r := range p.rankedHints(m, lastKiller) {
		hints = append(hints, r.Hint)
	}
	return hints
}

func (p *Planner) rankedHints(m *judge.Mutant, lastKiller mutant.Test) []rankedHint {
	var ranked []rankedHint
	for _, facts := range m.Suites {
		if facts.Need(m) == judge.Nothing {
			continue
		}
		suites := p.suites
		if facts.CanReuse(m, nil) {
			suites = p.reusing
		}
		s := suites[facts]().forMutant(m)
		candidates, required := s.candidates(m)
		for i := range candidates {
			p.rank(&candidates[i], m, lastKiller)
		}
		leftToCombine := func(r rankedHint) bool { return r.slow && r.chance < tooLikelyToCombine }
		candidates = slices.DeleteFunc(candidates, leftToCombine)
		sortByPromise(candidates)
		ranked = append(ranked, s.merge(affordable(candidates, s.waits()), required)...)
	}
	sortByPromise(ranked)
	return ranked
}

// rank adjusts the chance of a hint by what is known about its tests.
func (p *Planner) rank(r *rankedHint, m *judge.Mutant, lastKiller mutant.Test) {
	s := r.Suite
	if s.Package == lastKiller.Package && slices.ContainsFunc(s.TestsNamed(lastKiller.Name), func(test int) bool {
		return slices.Contains(r.target, test)
	}) {
		r.chance = formerKiller
		return
	}
	if s.Dir != m.Dir() {
		r.chance /= 4 // a package's own tests are more likely to kill
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	learn := func(dir, function string) {
		var count killCount
		for _, test := range r.target {
			c := p.counts[countKey{s, test, dir, function, r.Without != ""}]
			count.kills += c.kills
			count.tries = max(count.tries, c.tries)
		}
		r.chance = min((count.kills+r.chance)/(count.tries+1), 1)
	}
	if r.slow {
		learn("", "") // trying such a test on each function would take too long
	}
	learn(m.Dir(), m.Func)
}

func sortByPromise(hints []rankedHint) {
	slices.SortStableFunc(hints, func(a, b rankedHint) int {
		return cmp.Compare(float64(a.cost)/a.chance, float64(b.cost)/b.chance)
	})
}

// affordable limits the unlikely hints of a suite to half the cost of its required
// runs. If the mutant survives, it pays for both.
//
// If the tests mostly wait, the runs overlap, and the survivors decide the total time. A hint then
// saves little. So the hints get a tenth of that cost, and only a former killer may exceed it.
func affordable(hints []rankedHint, waits bool) []rankedHint {
	var budget time.Duration
	parts, likely := time.Duration(2), even
	if waits {
		parts, likely = 10, formerKiller
	}
	left := 0
	for _, r := range hints {
		if r.required {
			budget += r.cost / parts
			left++
		}
	}
	return slices.DeleteFunc(hints, func(r rankedHint) bool {
		switch {
		case r.required:
			left--
			return false
		case r.slow || r.Without != "":
			return false
		case left == 0 || r.chance < likely && r.cost > budget:
			return true
		}
		budget -= r.cost
		return false
	})
}

// Learn records how the runs with m turned out.
func (p *Planner) Learn(m *judge.Mutant, feedback judge.Feedback) {
	p.mu.Lock()
	defer p.mu.Unlock()
	tried := map[countKey]bool{}
	for _, hint := range feedback.Passed {
		if hint.Suite == nil {
			continue // it ran a custom command
		}
		for _, test := range hint.Suite.Covering(m, weave.Reached) {
			if judge.HasAll(hint.Tests, []int{test}) {
				tried[countKey{hint.Suite, test, m.Dir(), m.Func, hint.Without != ""}] = false
			}
		}
	}
	for _, test := range feedback.Killer.Tests {
		tried[countKey{feedback.Killer.Suite, test, m.Dir(), m.Func, feedback.Killer.Without != ""}] = true
	}
	for key, killed := range tried {
		for _, key := range []countKey{key, {suite: key.suite, test: key.test, partly: key.partly}} {
			count := p.counts[key]
			count.tries++
			if killed {
				count.kills++
			}
			p.counts[key] = count
		}
	}
}
