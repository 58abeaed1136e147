// Package again lets a woven test that has failed run again in the same process. Its source
// is copied beside that of package rt. Only tests import it, since it imports package testing.
package again

import (
	"flag"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// IfFailed arranges for a call of repeat after a top-level test has failed. The function
// that repeat receives runs the test once more, and reports whether it passed.
func IfFailed(t *testing.T, test func(*testing.T), repeat func(passes func() bool)) {
	t.Cleanup(func() {
		if !t.Failed() && !panicking() || strings.Contains(t.Name(), "/") {
			return
		}
		failfast := flag.Lookup("test.failfast").Value
		defer failfast.Set(failfast.String()) //nolint:errcheck // it is a boolean
		_ = failfast.Set("false")
		repeat(func() bool {
			return testing.RunTests(regexp.MatchString, []testing.InternalTest{{Name: t.Name(), F: test}})
		})
	})
}

// panicking reports whether a panic has led to the call. A test that panics is marked as
// failed only after its cleanups.
func panicking() bool {
	var callers [16]uintptr
	for _, pc := range callers[:runtime.Callers(1, callers[:])] {
		if runtime.FuncForPC(pc-1).Name() == "runtime.gopanic" {
			return true
		}
	}
	return false
}
