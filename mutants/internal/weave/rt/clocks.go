package rt

import "sync/atomic"

// A parallel test is paused while other tests run, and so are parallel subtests. The functions in
// this file keep that time from counting as the test's own.

// clocks holds the elapsed time and the CPU time, in microseconds.
type clocks struct{ elapsed, cpu int64 }

func now() clocks { return clocks{microseconds(), cpuMicroseconds()} }

func (c clocks) minus(d clocks) clocks { return clocks{c.elapsed - d.elapsed, c.cpu - d.cpu} }

// Pause marks a call of Parallel in a top-level test, or the end of a function that is a
// top-level test or a parallel subtest.
//
//go:norace
func Pause() {
	if t := labeledTest(); Mode >= Reporting && t != nil {
		t.paused = now()
		addTo(&t.working, -1)
	}
}

// Resume marks the start of a top-level test, or the return from a call of Parallel.
//
//go:norace
func Resume() {
	if t := labeledTest(); Mode >= Reporting && t != nil && addTo(&t.working, 1) == 1 {
		t.start = now().minus(t.paused.minus(t.start))
	}
}

// addTo is atomic, unless that would hide a data race from the race detector.
//
//go:norace
func addTo(n *int32, delta int32) int32 {
	if race {
		*n += delta
		return *n
	}
	return atomic.AddInt32(n, delta)
}
