// Package again lets woven tests run again in the same process. Its source is copied
// beside that of package rt. Only tests import it, since it imports package testing.
package again

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// first holds the name of the first test or subtest that has failed in this run. Once it is
// to be repeated, target holds that name too.
var first struct {
	sync.Mutex
	failed, target string
	repeating      bool
}

// outer is the number of goroutines that there were before the current top-level test.
var outer = 1

// Guards reports whether EndExample has work to do for the calling function.
func Guards() bool { return reused && calledByTesting() }

// EndExample is deferred by each example. In a reused process it turns a panic into output,
// which makes the example fail.
func EndExample(guards bool) {
	if guards && panicking() {
		fmt.Fprintf(io.MultiWriter(os.Stderr, os.Stdout), "panic: %v\n", recover())
	}
}

// IfFailed arranges for a call of rt.Repeat after a top-level test has failed. Of its
// subtests, only the first that failed is repeated.
func IfFailed(t *testing.T, test func(*testing.T)) {
	t.Cleanup(func() {
		if !t.Failed() && !panicking() || strings.Contains(t.Name(), "/") {
			return
		}
		first.Lock()
		if first.target = first.failed; !strings.HasPrefix(first.target, t.Name()+"/") {
			first.target = t.Name()
		}
		levels := strings.Split(first.target, "/")
		first.repeating = true
		first.Unlock()
		defer func() {
			first.Lock()
			defer first.Unlock()
			first.repeating = false
		}()
		for _, name := range []string{"failfast", "run", "skip"} {
			defer option(name).Set(option(name).String()) //nolint:errcheck // it had that value
		}
		// The pattern for each level of the name is the number of that level.
		var numbers []string
		for i := range levels {
			numbers = append(numbers, strconv.Itoa(i))
		}
		matches := func(number, name string) (bool, error) {
			i, err := strconv.Atoi(number)
			return err == nil && name == levels[i], err
		}
		outer = runtime.NumGoroutine()
		rt.Repeat(func() bool {
			choose(strings.Join(numbers, "/"), "", false)
			return testing.RunTests(matches, []testing.InternalTest{{Name: t.Name(), F: test}})
		})
	})
}

// choose sets the flags -run, -skip and -failfast.
func choose(run, skip string, stop bool) {
	_, _, _ = option("run").Set(run), option("skip").Set(skip), option("failfast").Set(strconv.FormatBool(stop))
}

func option(name string) flag.Value { return flag.Lookup("test." + name).Value }

// panicking reports whether a panic has led to the call, and not a call of Goexit
// after that. A test that panics is marked as failed only after its cleanups.
func panicking() bool {
	var callers [16]uintptr
	for _, pc := range callers[:runtime.Callers(1, callers[:])] {
		if name := runtime.FuncForPC(pc - 1).Name(); name == "runtime.gopanic" || name == "runtime.Goexit" {
			return name == "runtime.gopanic"
		}
	}
	return false
}
