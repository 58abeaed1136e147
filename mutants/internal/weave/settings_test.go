package weave

import (
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func TestStepsEndEachKindOfEndlessRunAndNoLongOne(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: the clock for CPU time is too coarse to see a million steps")
	}
	// The loops are in the file that gets no mutant, and call nothing that has one.
	s := newWovenModule(t, modtest.New(t, `
-- go.mod --
module example.com/hard

go 1.24
-- a.go --
package hard

func For() bool     { return false }
func Range() bool   { return false }
func Goto() bool    { return false }
func Call() bool    { return false }
func Literal() bool { return false }
func Twice() bool   { return false }
func Million() bool { return false }
-- observe.go --
package hard

import "io"

func branch(on bool, depth int) {
	if on && depth < 64 {
		branch(on, depth+1)
		branch(on, depth+1)
	}
}

func Observe(io.Writer) {
	for on := For(); on; {
	}
	if Range() {
		for range 1 << 62 {
		}
	}
	on := Goto()
again:
	if on {
		goto again
	}
	branch(Call(), 0)
	var literal func(int)
	literal = func(depth int) {
		if on && depth < 64 {
			literal(depth + 1)
			literal(depth + 1)
		}
	}
	on = Literal()
	literal(0)

	on = Million()
	for i := 0; on && i < 1e6; i++ {
	}
	turns := 100_000
	if Twice() {
		turns *= 2
	}
	for range turns {
	}
}
`))
	ended := map[string]bool{}
	for i, m := range s.mutants {
		_, events := s.runWith(s.Switch(i, Budget{Steps: s.trace.Steps, CPU: 10 * time.Microsecond}))
		ended[m.Func] = events.OverSteps
	}
	assert.Equal(t, map[string]bool{"For": true, "Range": true, "Goto": true, "Call": true, "Literal": true, "Million": true, "Twice": false}, ended)

	// Only a loop with no visible end is stopped before the late limit.
	for i, m := range s.mutants {
		if openEnded := m.Func == "For" || m.Func == "Goto"; openEnded || m.Func == "Million" {
			_, events := s.runWith(s.Switch(i, Budget{Steps: s.trace.Steps, CPU: 10 * time.Microsecond, LateCPU: time.Hour}))
			assert.Equal(t, openEnded, events.OverSteps, m.Func)
			_, events = s.runWith(s.Switch(i, Budget{Steps: s.trace.Steps, CPU: time.Hour, EarlyCPU: time.Microsecond}))
			assert.Equal(t, openEnded, events.OverSteps, m.Func)
			_, events = s.runWith(s.Switch(i, Budget{Steps: s.trace.Steps, CPU: time.Hour, Elapsed: time.Hour, LapCPU: time.Microsecond}))
			assert.Equal(t, openEnded, events.OverSteps, m.Func)
		}
	}
}

func TestSkipAssertionsSkipsNothingElse(t *testing.T) {
	dir := modtest.New(t, `
-- a.go --
package a

func Left(n int) bool  { return n > 1 }
func Right(n int) bool { return n > 1 }
func Third(n int) bool { return n > 1 }
func Never(n int) bool { return n > 1 }
func Late(n int) bool  { return n > 1 }
func Guard(n int) bool { return n > 1 }
-- a_test.go --
package a

import "testing"

var _ = testing.AllocsPerRun

type log struct{}

func (log) Error() {}

func TestChecks(t *testing.T) {
	if (Left(2) || Right(2)) || Third(0) && Never(0) {
		t.Log()
		t.Fatalf("")
	}
	if Left(2) {
		t.Log()
		log{}.Error()
		func() {}()
		print()
		_ = Guard(2)
	}
}

func TestLate(t *testing.T) {
	if Left(2) {
		t.FailNow()
	}
	Late(2)
}
-- b_test.go --
package a

import "testing"

func TestOther(t *testing.T) {
	if Left(2) {
		t.Fail()
	}
}
`)
	program := modtest.Load(t, dir)
	mutants := modtest.Generate(t, program, modtest.Request(operators.All()...))
	woven, control := weaveInto(t, program, mutants)
	runWith := func(settings Settings) (failed, reached []string) {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-count=1")
		cmd.Dir = dir
		var out []byte
		events := woven.Read(withSettings(t, control, settings, func() { out, _ = cmd.Output() }), nil)
		for _, match := range regexp.MustCompile(`--- FAIL: (\w+)`).FindAllSubmatch(out, -1) {
			failed = append(failed, string(match[1]))
		}
		for i, m := range mutants {
			if events.Coverage[i] != Unreached {
				reached = append(reached, m.Func)
			}
		}
		return failed, slices.Compact(reached)
	}
	failed, reached := runWith(Trace.Settings())
	assert.Equal(t, []string{"TestChecks", "TestLate", "TestOther"}, failed)
	assert.Equal(t, []string{"Left"}, reached)
	failed, reached = runWith(SkipAssertions.Settings())
	assert.Equal(t, []string{"TestOther"}, failed, "its file counts no allocations")
	assert.Equal(t, []string{"Left", "Right", "Third", "Late", "Guard"}, reached)
}
