package rt

import "runtime"

// The functions in this file let one process make several runs. Package again calls
// them while no test is running.

// maxGrowth is the memory that runs may add to a process. More would count
// towards the limit of the next run.
const maxGrowth = 256 << 20

// These are the numbers of microseconds in which the goroutines of a run must end. A goroutine of
// package testing gets longer. It has reported its result, and only waits for a processor.
const goroutineTime, testGoroutineTime = 5000, 10000000

// reuse holds the state of the process before its first run.
var reuse struct {
	snapshots []*snapshot
	memory    uint64
	// guarded is set in a process that makes several runs. touched is set once a run is
	// seen to have changed a variable.
	guarded, touched bool
}

// Save remembers the state of the process, and of the variables with the given indexes.
func Save(indexes []int64) {
	wanted := map[int]bool{}
	for _, index := range indexes {
		wanted[int(index)] = true
	}
	for _, v := range watched.variables {
		if wanted[v.index] {
			reuse.snapshots = append(reuse.snapshots, takeSnapshot(v.value))
		}
	}
	reuse.memory, reuse.guarded = memory(), true
}

// Begin starts a run with the numbers that the settings file would hold.
func Begin(settings []int64) {
	State, Live, recorded = [points]int8{}, [functions]bool{}, coverage{}
	Noting, NotesCalls = false, [functions]bool{}
	suite.latest, suite.running, repeated, reuse.touched = 0, 0, false, false
	watched.start, watched.spent = 0, 0
	apply(settings)
}

// Restore undoes what a run has done to the saved variables. It reports whether the
// process is now as good as a new one.
func Restore() bool {
	// Any other goroutine may hold state, even one that init has started.
	for start := microseconds(); runtime.NumGoroutine() > 1; runtime.Gosched() {
		if waited := microseconds() - start; waited > testGoroutineTime || waited > goroutineTime && hasLeftover() {
			return false
		}
	}
	if compare(); !reuse.touched {
		record(Untouched, 0, 0, 0)
	}
	for i := 0; i < len(reuse.snapshots) && reuse.touched; i++ {
		if s := reuse.snapshots[i]; s == nil || !s.restore() {
			return false
		}
	}
	return memory() < reuse.memory+maxGrowth
}

// hasLeftover reports whether there is a goroutine other than the caller's and those of tests that are ending.
func hasLeftover() bool {
	dump := make([]byte, 1<<16)
	_, others, more := cut(string(dump[:runtime.Stack(dump, true)]), "\n\n")
	for more {
		var stack string
		stack, others, more = cut(others, "\n\n")
		_, frames, _ := cut(stack, " [runnable]:")
		if _, _, isEnding := cut(frames, "\ncreated by testing."); !isEnding {
			return true
		}
	}
	return false
}

// cut is [strings.Cut]. The package comment says why this package cannot import strings.
func cut(s, sep string) (before, after string, found bool) {
	for i := 0; i+len(sep) <= len(s); i++ {
		if s[i:i+len(sep)] == sep {
			return s[:i], s[i+len(sep):], true
		}
	}
	return s, "", false
}

// compare notes whether a saved variable has changed.
func compare() {
	for _, s := range reuse.snapshots {
		reuse.touched = reuse.touched || s == nil || !s.unchanged()
	}
}

// GaveUp reports whether the run has used up its steps.
func GaveUp() bool { return steps.gaveUp > 0 }

// CPU returns the microseconds of CPU time that the process has used.
func CPU() int64 { return cpuMicroseconds() }

func memory() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Sys - stats.HeapReleased
}
