package weave

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// wovenSuite builds the tests of a module with the mutants of the operator "boundary". It
// returns a function that runs them, and reports whether they passed.
func wovenSuite(t *testing.T, archive string) (*load.Program, *Woven, func(Settings, ...string) (Events, bool)) {
	dir := modtest.New(t, archive)
	program := modtest.Load(t, dir)
	boundary := slices.DeleteFunc(operators.All(), func(op operators.Operator) bool { return op.Name != "boundary" })
	woven, control := weaveInto(t, program, modtest.Generate(t, program, modtest.Request(boundary...)))
	binary := filepath.Join(t.TempDir(), "a.test.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", binary)
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return program, woven, func(settings Settings, args ...string) (_ Events, passed bool) {
		run := func() { passed = exec.CommandContext(t.Context(), binary, args...).Run() == nil }
		events := woven.Read(withSettings(t, control, settings, run), program.Suites[0])
		return events, passed
	}
}

func TestARunShowsWhichTestsChangeAVariable(t *testing.T) {
	program, _, run := wovenSuite(t, `
-- a.go --
package a

import "os"

type node struct {
	next  *node
	value any
}

var (
	number, restored int
	spare            = make([]byte, 0, 4)
	table            = map[string]*node{"a": {value: []int{1}}, "b": {}, "c": {}}
	ring             = &node{}
	function         = Positive
	closure          = counter()
	channel          = make(chan int, 1)
	file             = os.Stdin
	large            = make([]string, 1000000)
)

func init() { ring.next = ring }

func counter() func() { n := 0; return func() { n++ } }

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import "testing"

var ofTests = []string{"a"}

func TestNothing(*testing.T) { restored++; restored--; closure() }
func TestNumber(*testing.T)  { number++; ofTests[0] = "b" }
func TestDeep(*testing.T)    { table["a"].value.([]int)[0]++; _ = append(spare, 1) }
func TestLast(*testing.T)    { number++ }
`)
	events, passed := run(TraceAndWatch.Settings())
	require.True(t, passed)
	got := map[string][]int{}
	for pos, tests := range events.ChangedBy {
		at := program.Fset.Position(pos)
		text := program.Files[at.Filename].Text[at.Offset:]
		got[text[:slices.IndexFunc([]byte(text), func(c byte) bool { return c < 'A' })]] = tests
	}
	assert.Equal(t, map[string][]int{
		"number": {1, 3}, "ofTests": {1}, "table": {2}, "spare": {2}, "restored": nil, "ring": nil, "function": nil,
	}, got)
	assert.False(t, events.Interrupted)

	events, _ = run(Trace.Settings())
	assert.Empty(t, events.ChangedBy)
}

func TestWhichVariablesOfOtherPackagesAreWatched(t *testing.T) {
	program, _, run := wovenSuite(t, `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- above/above.go --
package above

import _ "example.com/m"

var N int
-- beside/beside.go --
package beside

import _ "example.com/m/large"

var N, Changed int
-- zero/zero.go --
package zero

var Changed int // an import of the run time would put off its initialization
-- large/large.go --
package large

import _ "fmt"

var Changed int // `+strings.Repeat("x", 2*extraSource)+`
-- internal_test.go --
package a
-- a_test.go --
package a_test

import (
	"testing"

	"example.com/m/above"
	"example.com/m/beside"
	_ "example.com/m/zero"
)

func TestSets(*testing.T) { above.N, beside.N, beside.Changed = 1, 1, 1 }
`)
	events, passed := run(TraceAndWatch.Settings())
	require.True(t, passed)
	got := map[string][]int{}
	for pos, tests := range events.ChangedBy {
		got[program.Fset.Position(pos).String()] = tests
	}
	assert.Equal(t, map[string][]int{"above/above.go:5:5": {0}, "beside/beside.go:5:8": {0}}, got)
}

func TestATraceShowsWhichTestsAnEarlierGoroutineHelps(t *testing.T) {
	_, _, run := wovenSuite(t, `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import "testing"

var questions, answers = make(chan int), make(chan bool)

func serve() { answers <- Positive(<-questions) }

func TestStartsAServer(*testing.T) { go serve() }
func TestAsksIt(*testing.T)        { questions <- 1; <-answers }
func TestAsksItsOwn(*testing.T)    { go serve(); questions <- 1; <-answers }
`)
	events, passed := run(Trace.Settings())
	require.True(t, passed)
	for test, helped := range []bool{false, true, false} {
		assert.Equal(t, helped, events.Tests[test].Helped, test)
	}
}

func TestParallelTests(t *testing.T) {
	_, woven, run := wovenSuite(t, `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import (
	"testing"
	"time"
)

var resumed = make(chan bool)

func TestPaused(t *testing.T) {
	t.Parallel()
	t.Run("", func(t *testing.T) { t.Parallel() })
}

func TestSleeps(t *testing.T) {
	t.Run("", func(t *testing.T) { t.Parallel(); time.Sleep(time.Second) })
}

func TestFails(t *testing.T) {
	t.Parallel()
	<-resumed
	if Positive(0) {
		t.Fail()
	}
}

func TestNeverEnds(t *testing.T) {
	t.Parallel()
	close(resumed)
	time.Sleep(time.Hour)
}
`)
	t.Run("a pause is not the time of a test", func(t *testing.T) {
		events, passed := run(Count.Settings(), "-test.run=Paused|Sleeps")
		require.True(t, passed)
		assert.GreaterOrEqual(t, events.Tests[1].Elapsed, time.Second)
		assert.Less(t, events.Tests[0].Elapsed, events.Tests[1].Elapsed)
	})

	t.Run("a failure ends the others", func(t *testing.T) {
		budget := Budget{CPU: time.Minute, Reports: true, SkipsCleanups: true}
		events, passed := run(woven.Switch(0, budget), "-test.run=Fails|NeverEnds", "-test.failfast", "-test.parallel=2")
		assert.False(t, passed)
		assert.Equal(t, []int{3}, events.Running())
	})
}

func TestStepsEndARecursionOfTheTests(t *testing.T) {
	_, woven, run := wovenSuite(t, `
-- a.go --
package a

func IsLeaf(depth int) bool { return depth >= 0 }
-- a_test.go --
package a

import "testing"

func walk(isLeaf bool) {
	if !isLeaf {
		walk(isLeaf)
	}
}

func TestWalk(*testing.T) { walk(IsLeaf(0)) }
`)
	events, passed := run(woven.Switch(0, Budget{CPU: time.Millisecond, LateCPU: time.Hour}))
	assert.False(t, passed)
	assert.True(t, events.OverSteps)
}

const twoMutants = `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }

func Guarded(n int) bool {
	if n < 0 {
		return true
	}
	return Positive(n)
}
-- a_test.go --
package a

import "testing"

var calls int

func TestGuarded(*testing.T)  { Guarded(0) }
func TestPositive(*testing.T) { Positive(1) }

func TestKills(t *testing.T) {
	t.Run("", func(t *testing.T) {
		if Positive(0) {
			t.Fatal()
		}
	})
}

func TestPanics(t *testing.T) {
	if Positive(0) {
		panic(0)
	}
}

func TestAlways(t *testing.T) { t.Fail() }

func TestOnce(t *testing.T) {
	if calls++; calls == 1 {
		t.Fail()
	}
}
`

func TestRunsWithMutants(t *testing.T) {
	const positive, guard = 0, 1
	_, woven, run := wovenSuite(t, twoMutants)
	budget := Budget{CPU: time.Minute}

	t.Run("a combined run shows which tests still reach each", func(t *testing.T) {
		require.True(t, woven.CanCombine(positive, guard))
		assert.False(t, woven.CanCombine(guard, guard))
		events, passed := run(woven.Switch(positive, budget, guard), "-test.run=Guarded|Positive")
		require.True(t, passed)
		assert.Equal(t, []int{0}, events.Covering(guard, Same))
		assert.Equal(t, []int{1}, events.Covering(positive, Same))

		// The mutant of the guard keeps TestGuarded from calling Positive.
		trace, _ := run(Trace.Settings(), "-test.run=Guarded|Positive")
		function := woven.Functions(positive)[0]
		assert.NotEqual(t, trace.Tests[0].Calls[function], events.Tests[0].Calls[function])
		assert.Equal(t, trace.Tests[1].Calls[function], events.Tests[1].Calls[function])
		assert.NotEqual(t, trace.Tests[0].Calls[function], trace.Tests[1].Calls[function], "the arguments differ")
	})

	t.Run("a failure is repeated with the switch off and on", func(t *testing.T) {
		budget.Repeats = true
		for test, follows := range map[string]bool{"Kills": true, "Panics": true, "Always": false, "Once": false} {
			events, passed := run(woven.Switch(positive, budget), "-test.failfast", "-test.run=Positive|"+test)
			assert.False(t, passed, test)
			assert.True(t, events.Repeated, test)
			assert.Equal(t, follows, events.FollowsSwitch, test)
		}
	})
}
