//go:build go1.21

package again

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// M lets a file declare TestMain, whether or not it imports package testing.
type M = testing.M

// reused is set in a process that makes several runs. failFast is set during a run that is
// to stop at its first failure.
var reused, failFast bool

// Main is the TestMain of a suite that has none. In the mode rt.Starting it makes a run for
// each request on its standard input; rt.RequestFormat describes the exchange. It exits after
// a run that has left the process changed, and after a failure without a mutant.
func Main(m *M) {
	if rt.Mode != rt.Starting {
		runTests(m)
		return
	}
	reused = true
	requests := bufio.NewReader(os.Stdin)
	os.Stdin, _ = os.Open(os.DevNull) // this is the input of a test under go test
	flag.Parse()
	userRun, userSkip, userFailFast := option("run").String(), option("skip").String(), option("failfast").String()
	var run, skip, numbers string
	if _, err := fmt.Fscanf(requests, "%q\n", &numbers); err != nil {
		return
	}
	rt.Save(parse(numbers))
	for status, keep := 0, true; ; {
		fmt.Printf("\n"+rt.ReplyFormat, status, rt.CPU(), keep)
		if !keep {
			return
		}
		if _, err := fmt.Fscanf(requests, rt.RequestFormat, &run, &skip, &failFast, &numbers); err != nil {
			return
		}
		// Package testing never forgets a failure, so -failfast would skip all tests of a later run. See End.
		failFast = failFast || userFailFast == "true"
		choose(either(run, userRun), either(skip, userSkip), false)
		first.failed, first.target, outer = "", "", runtime.NumGoroutine()
		rt.Begin(parse(numbers))
		if status = runTests(m); rt.GaveUp() {
			status = 2 // the tests may have recovered from the panic
		}
		keep = (status == 0 || rt.Mode < rt.Counting) && rt.Restore()
	}
}

// either is cmp.Or, which a module for an old version of Go cannot call.
func either(a, b string) string {
	if a != "" {
		return a
	}
	return b
}

func parse(text string) (numbers []int64) {
	for _, field := range strings.Fields(text) {
		number, _ := strconv.ParseInt(field, 10, 64) // package weave has written it
		numbers = append(numbers, number)
	}
	return numbers
}
