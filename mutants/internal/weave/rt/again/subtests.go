package again

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// The functions in this file follow each test and subtest. They time subtests, and skip
// those that a run is to leave out.

// A Test is a call of a function that may be a test or a subtest.
type Test struct {
	// t is nil unless package testing has made the call.
	t        *testing.T
	parallel bool
	// start is when the function began or was resumed. begun is the value of subtests.begun at that time.
	start time.Time
	begun int
}

var subtests struct {
	sync.Mutex
	// begun counts the tests and subtests that have begun in a run without a mutant.
	begun int
	// skipped holds the subtests that this run has left out.
	skipped []Test
}

// Begin starts each function that may be a test or a subtest.
func Begin(test interface{}) Test {
	t, ok := test.(*testing.T)
	if !ok || !calledByTesting() {
		return Test{}
	}
	call := Test{t: t}
	call.run(1)
	return call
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

// Resume follows a call of Parallel. The flag -failfast keeps a test from starting after
// a failure, and Resume keeps it from going on.
func (call *Test) Resume() {
	if call.t == nil {
		return
	}
	first.Lock()
	tooLate := first.failed != "" && !first.repeating && failsFast()
	first.Unlock()
	if tooLate {
		call.t.SkipNow()
	}
	call.parallel = true
	call.run(0)
}

// run skips the test if it is to be left out, and otherwise starts its clock.
func (call *Test) run(begun int) {
	if len(rt.Skipped) == 0 && rt.Mode < rt.Counting {
		return
	}
	subtests.Lock()
	defer subtests.Unlock()
	subtests.begun += begun
	call.start, call.begun = time.Now(), subtests.begun
	if len(rt.Skipped) > 0 && rt.Skipped[call.key()] {
		subtests.skipped = append(subtests.skipped, *call)
		call.t.SkipNow()
	}
}

// key identifies a subtest, and tells whether it has called Parallel.
func (call *Test) key() uint32 {
	hash := fnv.New32a()
	fmt.Fprint(hash, call.t.Name(), call.parallel)
	return hash.Sum32()
}

// End is deferred by each function that calls Begin. In a reused process it turns a panic
// into an ordinary failure, and applies -failfast. It also ends a repeat after its subtest.
func (call *Test) End() {
	t := call.t
	if t == nil {
		return
	}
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
		if len(rt.Skipped) > 0 && call.mayPrecedeSkipped() {
			rt.RecordEarlyFailure()
		}
	}
	if failed && failFast || t.Name() == first.target {
		choose("^$", "", true) // examples ignore -failfast
	}
}

// slowSubtest is the time above which a subtest is recorded.
const slowSubtest = 20 * time.Millisecond

// recordIfSlow records a slow subtest that has no subtests of its own.
func (call *Test) recordIfSlow() {
	subtests.Lock()
	defer subtests.Unlock()
	if took := time.Since(call.start); took > slowSubtest && call.begun == subtests.begun &&
		strings.Contains(call.t.Name(), "/") {
		rt.RecordSubtest(call.key(), took.Nanoseconds()/1000)
	}
}

// mayPrecedeSkipped reports whether go test could end this test before it resumes any of those that
// have been skipped. The parallel subtests of one parent are resumed in no particular order.
func (call *Test) mayPrecedeSkipped() bool {
	subtests.Lock()
	defer subtests.Unlock()
	for _, skipped := range subtests.skipped {
		parents := ancestors(skipped.t)
		if !skipped.parallel || len(parents) == 0 || !contains(ancestors(call.t), parents[0]) {
			return false
		}
	}
	return true
}

// ancestors returns the addresses of the tests that t is a part of, from its parent upwards. Names
// do not show that, since the name of a subtest may hold a slash. The result is empty if package
// testing no longer has the field.
func ancestors(t *testing.T) (addresses []uintptr) {
	parent := reflect.ValueOf(t).Elem().FieldByName("parent")
	for parent.Kind() == reflect.Ptr && !parent.IsNil() {
		addresses = append(addresses, parent.Pointer())
		parent = parent.Elem().FieldByName("parent")
	}
	return addresses
}

// contains is slices.Contains, which a module for an old version of Go cannot call.
func contains(addresses []uintptr, address uintptr) bool {
	for _, a := range addresses {
		if a == address {
			return true
		}
	}
	return false
}
