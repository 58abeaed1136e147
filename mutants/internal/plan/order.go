package plan

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Order returns the mutants in the order in which to try them. Mutants that need
// their own build take longest, so they go first and the workers finish together. So do
// those whose killed_by tests are slow, and those whose covering tests sleep for long.
// If time is limited, the mutants that need their own build go last, so that more
// mutants get a verdict, and the others are spread over the code.
func Order(mutants []*judge.Mutant, timeLimited bool) []*judge.Mutant {
	if timeLimited {
		mutants = spread(mutants)
	} else {
		times := map[*judge.Mutant]time.Duration{}
		for _, m := range mutants {
			times[m] = killersTime(m) + sleepingTime(m)
		}
		slowestFirst := func(a, b *judge.Mutant) int { return cmp.Compare(times[b], times[a]) }
		mutants = slices.SortedStableFunc(slices.Values(mutants), slowestFirst)
	}
	var first, second []*judge.Mutant
	for _, m := range mutants {
		if m.Switched == timeLimited {
			first = append(first, m)
		} else {
			second = append(second, m)
		}
	}
	return append(first, second...)
}

// killersTime returns the time that the killed_by tests of a mutant took in the trace, in tenths of a second.
// So quick mutants keep their order, and a worker seldom changes from one test binary to another.
func killersTime(m *judge.Mutant) (total time.Duration) {
	if m.Named == nil {
		return 0
	}
	for _, s := range m.Suites {
		for _, name := range m.Named.KilledBy {
			if tests := s.TestsNamed(name); len(tests) > 0 && s.CanSelect() {
				total += s.Trace.Tests[tests[0]].Elapsed
			}
		}
	}
	return total.Truncate(100 * time.Millisecond)
}

// sleepingTime returns the longest time for which a covering test of a generated mutant has waited in the
// trace, in whole seconds. A kill by that test needs two more runs of it, one after the other.
func sleepingTime(m *judge.Mutant) (longest time.Duration) {
	for _, s := range m.Suites {
		if m.Named == nil && s.CanSelect() && s.Baseline.Wall > s.Baseline.CPU+time.Second {
			for _, test := range s.Covering(m, weave.Reached) {
				longest = max(longest, s.Trace.Tests[test].Elapsed-s.Trace.Tests[test].CPU)
			}
		}
	}
	return longest.Truncate(time.Second)
}

// spread returns one mutant of each function, then a second of each, and so on. A round
// takes the functions by their bit-reversed numbers, so that any part of it is spread
// evenly over the files.
func spread(mutants []*judge.Mutant) []*judge.Mutant {
	numbers := map[[2]string]uint32{}
	taken := map[uint32]uint64{}
	place := map[*judge.Mutant]uint64{}
	for _, m := range mutants {
		function := [2]string{m.Dir(), m.Func}
		if _, ok := numbers[function]; !ok {
			numbers[function] = uint32(len(numbers))
		}
		n := numbers[function]
		place[m] = taken[n]<<32 | uint64(bits.Reverse32(n))
		taken[n]++
	}
	byPlace := func(a, b *judge.Mutant) int { return cmp.Compare(place[a], place[b]) }
	return slices.SortedFunc(slices.Values(mutants), byPlace)
}
