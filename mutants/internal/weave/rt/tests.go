package rt

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// A goroutine inherits the profiler labels of the goroutine that starts it. So
// a label tells which test some code works for, even while tests run in
// parallel. The Go run time promises to keep these three functions.

//go:linkname getLabels runtime/pprof.runtime_getProfLabel
func getLabels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

//go:linkname nanotime runtime.nanotime
func nanotime() int64

func microseconds() int64 { return nanotime() / 1000 }

// A test is the state of a top-level test. Its address is used as a label.
type test struct {
	_ [4]uintptr // what a profiler reads: an empty set of labels

	// number is the index of the test in the woven build, plus one.
	number  int
	running bool
	// helped is set once a goroutine that the test did not start has worked for it.
	helped   bool
	coverage *coverage
	// calls holds, for each function, the sum of the hashes of its calls; see NoteCall.
	calls *[functions]uint32
	// arguments holds the values of each parameter. Only a trace has it.
	arguments *[parameters]values
	// sum is the sum of the hashes of the branches and calls. notes is the number of calls of Note.
	sum   uint32
	notes int
	// start is when the test started, plus the time for which it and all its subtests were paused.
	start clocks
	// working counts how many of the test's function and its parallel subtests are running now.
	// paused is the time of the last call of Pause.
	working int32
	paused  clocks
}

var suite struct {
	// tests[0] stands for the code that runs outside any test.
	tests [tests + 1]test
	// latest is the number of the test that started last.
	latest  int
	running int32
}

// currentTest returns the test that the calling goroutine works for. A goroutine
// that no running test started, such as a shared server, works for the latest test.
//
//go:norace
func currentTest() *test {
	if t := &suite.tests[suite.latest]; getLabels() == unsafe.Pointer(t) && t.running {
		return t // this is the usual case, and quicker to see
	}
	if t := labeledTest(); t != nil {
		return t
	}
	if t := &suite.tests[suite.latest]; t.running {
		t.helped = true
		return t
	}
	return &suite.tests[0]
}

// labeledTest returns the running test that started the calling goroutine, or nil.
//
//go:norace
func labeledTest() *test {
	offset := uintptr(getLabels()) - uintptr(unsafe.Pointer(&suite.tests))
	if i := offset / unsafe.Sizeof(test{}); i <= tests && suite.tests[i].running {
		return &suite.tests[i]
	}
	return nil
}

// Enter marks the start of a top-level test. The test must call the returned
// function after its subtests have ended.
//
//go:norace
func Enter(index int) (leave func()) {
	if labeledTest() != nil {
		return func() {} // another test has called this one
	}
	t := &suite.tests[index+1]
	*t = test{number: index + 1, running: true}
	suite.latest = t.number
	setLabels(unsafe.Pointer(t))
	if rows.file != nil {
		startRows(t)
	}
	if Mode == Switching {
		return t.stop
	}
	atomic.AddInt32(&suite.running, 1)
	if Mode == Repeating {
		return t.end
	}
	if combining() || Mode >= Tracing {
		t.coverage, t.calls = new(coverage), new([functions]uint32)
	}
	if Mode >= Tracing {
		t.arguments = new([parameters]values)
		traceEverything()
	}
	record(Entered, index, syscall.Getpid(), 0)
	if watching() && watched.start == 0 {
		look()
	}
	if suite.running == 1 {
		steps.lapStart, steps.longestLap = 0, 0 // what came before is no part of this test
	}
	Lap()
	Resume()
	return t.leave
}

//go:norace
func (t *test) stop() {
	t.running = false
	if Mode < Counting {
		Lap() // the limit on the next lap may be shorter
	}
}

//go:norace
func (t *test) end() {
	t.stop()
	atomic.AddInt32(&suite.running, -1)
}

// leave records what the test reached, and how long it took.
//
//go:norace
func (t *test) leave() {
	if rows.test == t && Mode >= Counting {
		endRowTrace()
	}
	took := now().minus(t.start)
	Lap()
	if watching() {
		look()
	}
	t.end()
	fingerprint := int(t.sum | 1)
	if t.notes > maxNotes {
		fingerprint = 0
	}
	records := appendRecord(nil, Left, t.number-1, syscall.Getpid(), fingerprint)
	records = appendRecord(records, Took, int(took.elapsed), int(took.cpu), int(steps.longestLap))
	if t.helped {
		records = appendRecord(records, Helped, 0, 0, 0)
	}
	records = t.coverage.appendTo(records, Covered)
	for function := 0; t.calls != nil && function < len(t.calls); function++ {
		if sum := t.calls[function]; sum != 0 {
			records = appendRecord(records, Called, function, int(sum), 0)
		}
	}
	for parameter := 0; t.arguments != nil && fingerprint != 0 && parameter < len(t.arguments); parameter++ {
		records = t.arguments[parameter].appendTo(records, parameter)
	}
	t.coverage, t.calls, t.arguments = nil, nil, nil
	write(records)
}
