package plan

import (
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// This file decides which tests and subtests are too slow to run for each mutant.

// slowTest is the time in the trace above which a test is worth one run for several mutants.
// Above verySlowTest, no mutant tries it separately until it has killed one.
const (
	slowTest     = 150 * time.Millisecond
	verySlowTest = time.Second
)

// A test that does not reach a mutant is slow for that mutant once it takes slowUnreached. The limit is
// lower because mutants seldom hide each other from such a test. Mutants are combined only if their
// slow tests together take slowTogether.
const (
	slowUnreached = 10 * time.Millisecond
	slowTogether  = 100 * time.Millisecond
)

// combinedRounds is about the time that combining adds to the end of a run, in runs on one processor.
const combinedRounds = 6

// slowTests returns the slow tests among the given tests, for m. A combined run has the other tests
// too, so slowTests returns nil unless the slow ones take at least a third of the time.
func (s *suite) slowTests(m *judge.Mutant, tests []int) []int {
	if len(s.costs.Busy) == 0 {
		return nil
	}
	least := max(slowUnreached, s.costs.Start)
	covering := s.Covering(m, weave.Reached)
	slow := slices.DeleteFunc(slices.Clone(tests), func(test int) bool {
		busy := s.costs.Busy[test]
		// If a test nearly always waits, separate runs overlap. They end sooner than combined runs in a row.
		return busy < max(least, s.costs.Tests[test]/10) || busy < slowTest && slices.Contains(covering, test)
	})
	saved := s.costs.busy(slow)
	if saved < max(slowTogether, s.costs.busy(tests)/3) {
		return nil
	}
	// The last mutants wait for several combined runs in a row, and those include the tests that sleep.
	if survivors := survivalRate * float64(len(s.Trace.Coverage)); s.waits() &&
		survivors*float64(saved) < combinedRounds*float64(s.costs.Of(tests)) {
		return nil
	}
	return slow
}

// withoutSlowSubtests returns the hint for one test without its slow subtests, if that saves most of the time.
func (s *suite) withoutSlowSubtests(whole rankedHint) (partly rankedHint, ok bool) {
	test := whole.target[0]
	if test >= len(s.costs.Slow) {
		return partly, false
	}
	// Parallel subtests overlap, so their sum can be more than the cost of their test.
	saved := min(s.costs.Slow[test].Elapsed, s.costs.Tests[test]*19/20)
	partly = whole
	partly.Without, partly.cost = s.costs.Slow[test].Subtests, whole.cost-saved
	partly.single, partly.slow = false, false
	return partly, 3*partly.cost < whole.cost
}
