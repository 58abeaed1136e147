package again

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// The flag -failfast lets a test that has failed go on, and the parallel tests too. The functions
// in this file end a run sooner.

// failsFast reports whether the run is to stop at its first failure.
func failsFast() bool { return failFast || option("failfast").String() == "true" }

// StopIfFailed follows each call that may fail a test. If the run is to stop at its first
// failure, it ends the test at once. It leaves alone a test that has goroutines, which
// the test's deferred calls might wait for.
func StopIfFailed(test interface{}) {
	if t, ok := test.(*testing.T); ok && t.Name() != "" && t.Failed() && failsFast() &&
		runtime.NumGoroutine() <= outer+1+strings.Count(t.Name(), "/") {
		t.FailNow()
	}
}

// reportTime is the time that package testing gets to print a failure.
const reportTime = 100 * time.Millisecond

// exit is nil unless [Main] runs the tests. Another TestMain might ignore a failure.
var exit *time.Timer

// ExitIfFailed begins each top-level test of a suite that has parallel ones. If the run is to stop at its
// first failure, it ends the process soon after the test has failed.
func ExitIfFailed(t *testing.T) {
	t.Cleanup(func() {
		first.Lock()
		defer first.Unlock()
		isTop := first.target == "" && !strings.Contains(t.Name(), "/") // neither a repeat nor a subtest
		if rt.SkipsCleanups && exit != nil && isTop && t.Failed() && failsFast() {
			exit.Reset(reportTime)
		}
	})
}

// runTests is m.Run, which [ExitIfFailed] may cut short.
func runTests(m *M) int {
	exit = time.AfterFunc(time.Hour, func() { os.Exit(1) })
	exit.Stop()
	defer exit.Stop()
	return m.Run()
}
