//go:build linux && (amd64 || arm64)

package mutants_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// The boundary mutant of each function differs from the original only for 5.
const beforeNewTests = `
-- lib/lib.go --
package lib

func Kept(n int) bool      { return n > 5 }
func Missed(n int) bool    { return n > 5 }
func Undone(n int) bool    { return n > 5 }
func Exposed(n int) bool   { return n > 5 }
func Uncovered(n int) bool { return n > 5 }
func FromFile(n int) bool  { return n > 5 }
-- lib/a.txt --
kill
-- lib/old_test.go --
package lib

import (
	"os"
	"testing"
)

var (
	undone = 5
	strict bool
)

func TestKept(t *testing.T)    { check(t, Kept(5)) }
func TestMissed(t *testing.T)  { Missed(5) }
func TestUndone(t *testing.T)  { check(t, Undone(undone)) }
func TestExposed(t *testing.T) { check(t, Exposed(5) && strict) }

// Only the mutant makes this test read the file.
func TestFromFile(t *testing.T) {
	if FromFile(5) {
		text, _ := os.ReadFile("a.txt")
		check(t, len(text) > 0)
	}
}

func check(t *testing.T, wrong bool) {
	if wrong {
		t.Fail()
	}
}
-- hide/hide.go --
package hide

func Hidden(n int) bool { return n > 5 }
-- hide/old_test.go --
package hide

import (
	"testing"
	"time"
)

// The analysis of the source takes time.UTC for a constant, so only the trace shows the change.
func TestHidden(t *testing.T) {
	if Hidden(len(time.UTC.String()) + 2) {
		t.Fail()
	}
}
-- start/start.go --
package start

func Started(n int) bool { return n > 5 }
-- start/old_test.go --
package start

import "testing"

var n = 5

func TestStarted(t *testing.T) {
	if Started(n) {
		t.Fail()
	}
}
`

const newTests = `
-- lib/new_test.go --
package lib

import "testing"

func TestUndoes(t *testing.T)    { undone = 4 }
func TestExposes(t *testing.T)   { strict = true }
func TestUncovered(t *testing.T) { check(t, Uncovered(5)) }
-- hide/new_test.go --
package hide

import (
	"testing"
	"time"
)

func TestHides(t *testing.T) {
	zone := time.UTC
	*zone = *time.FixedZone("Z", 0)
}
-- start/z_test.go --
package start

import "testing"

func init() { n = 4 }

func TestLast(t *testing.T) {}
`

func TestNewTestsMeetOnlyTheMutantsThatTheyCanAffect(t *testing.T) {
	opts := mutants.Options{Dir: modtest.New(t, beforeNewTests), Cache: t.TempDir(), Operators: []string{"boundary"}}
	// run returns the status of each function's mutant, and the functions whose mutants ran.
	run := func() (statuses map[string]string, ran []string) {
		result, err := mutants.Run(t.Context(), opts)
		require.NoError(t, err)
		statuses = map[string]string{}
		for _, o := range result.Outcomes {
			statuses[o.Func] = string(o.Status)
			if o.Duration > 0 {
				ran = append(ran, o.Func)
			}
		}
		return statuses, ran
	}
	want := map[string]string{
		"Kept": "Killed", "Undone": "Killed", "Hidden": "Killed", "Started": "Killed", "FromFile": "Killed",
		"Missed": "Survived", "Exposed": "Survived", "Uncovered": "NoCoverage",
	}
	got, _ := run()
	require.Equal(t, want, got)

	modtest.Write(t, opts.Dir, newTests)
	want["Undone"], want["Hidden"], want["Started"] = "Survived", "Survived", "Survived"
	want["Exposed"], want["Uncovered"] = "Killed", "Killed"
	got, ran := run()
	require.Equal(t, want, got)
	assert.Subset(t, []string{"Undone", "Hidden", "Started", "Exposed", "Uncovered"}, ran)

	// A kill that was kept still depends on what its run read.
	modtest.Write(t, opts.Dir, "-- lib/a.txt --\n")
	want["FromFile"] = "Survived"
	got, ran = run()
	assert.Equal(t, want, got)
	assert.Equal(t, []string{"FromFile"}, ran)
}
