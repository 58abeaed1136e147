package again

import (
	"fmt"
	"hash/fnv"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// The functions in this file follow each test and subtest. They time subtests, and skip
// those that a run is to leave out.

// A Test is a call of a function that may be a test or a subtest.
type Test struct {
	// t is nil unless package testing has made the call.
	t *testing.T
	// start is when the function began or was resumed. begun is the value of the counter at that time.
	start time.Time
	begun int32
}

// begun counts the tests and subtests that have begun in a run without a mutant.
var begun int32

// Begin starts each function that may be a test or a subtest. It skips a subtest that is to be left out.
func Begin(test interface{}) Test {
	t, ok := test.(*testing.T)
	if !ok || !calledByTesting() {
		return Test{}
	}
	if len(rt.Skipped) > 0 && rt.Skipped[key(t)] {
		t.SkipNow()
	}
	atomic.AddInt32(&rt.Tests, 1)
	if rt.Mode < rt.Counting {
		return Test{t: t}
	}
	return Test{t, time.Now(), atomic.AddInt32(&begun, 1)}
}

// calledByTesting reports whether package testing has called the function that called its caller.
func calledByTesting() bool {
	var caller [1]uintptr
	if runtime.Callers(4, caller[:]) == 0 {
		return false
	}
	name := runtime.FuncForPC(caller[0] - 1).Name()
	return name == "testing.tRunner" || name == "testing.runExample"
}

// AfterParallel follows a call of Parallel. The flag -failfast keeps a test from starting after
// a failure, and AfterParallel keeps it from going on.
func (call *Test) AfterParallel() {
	if call.t == nil {
		return
	}
	first.Lock()
	tooLate := first.failed != "" && !first.repeating && rt.SkipsCleanups && failsFast()
	first.Unlock()
	if tooLate {
		rt.RecordCutShort()
		call.t.SkipNow()
	}
	call.start, call.begun = time.Now(), atomic.LoadInt32(&begun)
}

// key identifies a subtest.
func key(t *testing.T) uint32 {
	hash := fnv.New32a()
	fmt.Fprint(hash, t.Name())
	return hash.Sum32()
}

// End is deferred by each function that calls Begin. In a reused process it turns a panic
// into an ordinary failure, and applies -failfast. It also ends a repeat after its subtest.
func (call *Test) End() {
	t := call.t
	if t == nil {
		return
	}
	atomic.AddInt32(&rt.Tests, -1)
	failed := panicking()
	if failed && reused {
		fmt.Printf("panic: %v\n", recover())
		t.Fail()
	}
	failed = failed || t.Failed()
	if rt.Mode >= rt.Counting {
		call.recordIfSlow()
	}
	first.Lock()
	defer first.Unlock()
	if failed && first.failed == "" {
		first.failed = t.Name()
	}
	if failed && failFast || t.Name() == first.target {
		choose("^$", "", true) // examples ignore -failfast
	}
}

// slowSubtest is the time above which a subtest is recorded.
const slowSubtest = 20 * time.Millisecond

// recordIfSlow records a slow subtest that has no subtests of its own.
func (call *Test) recordIfSlow() {
	took, isLeaf := time.Since(call.start), call.begun == atomic.LoadInt32(&begun)
	if took > slowSubtest && isLeaf && strings.Contains(call.t.Name(), "/") {
		rt.RecordSubtest(key(call.t), took.Nanoseconds()/1000)
	}
}
