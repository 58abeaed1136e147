package weave

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLeavingOutSlowSubtests(t *testing.T) {
	program, woven, run := wovenSuite(t, `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import (
	"testing"
	"time"
)

func slow(t *testing.T)         { time.Sleep(50 * time.Millisecond) }
func slowParallel(t *testing.T) { t.Parallel(); slow(t) }
func killsParallel(t *testing.T) {
	if t.Name() != "" {
		t.Parallel()
	}
	time.Sleep(5 * time.Millisecond)
	kills(t)
}

func kills(t *testing.T) {
	if Positive(0) {
		t.Error("zero is positive")
	}
}

func TestBefore(t *testing.T)   { t.Run("kills", kills); t.Run("slow", slow) }
func TestAfter(t *testing.T)    { t.Run("slow", slow); t.Run("kills", kills) }
func TestSiblings(t *testing.T) { t.Run("a/slow", slowParallel); t.Run("b/kills", killsParallel) }
func TestMixed(t *testing.T)    { t.Run("slow", slow); t.Run("kills", killsParallel) }
func TestCousins(t *testing.T) {
	t.Run("kills", killsParallel)
	t.Run("group", func(t *testing.T) { t.Run("slow", slowParallel) })
}
func TestOnlySlow(t *testing.T) { t.Run("slow", func(t *testing.T) { slow(t); kills(t) }) }
`)
	control, passed := run(Count.Settings())
	require.True(t, passed)
	mutant := woven.Switch(0, Budget{CPU: time.Minute})
	for test, early := range []bool{true, false, true, false, false} {
		name, slow := program.Suites[0].Tests[test].Name, control.Tests[test].Slow
		assert.GreaterOrEqual(t, slow.Elapsed, 50*time.Millisecond, name)
		if len(strings.Fields(string(slow.Subtests))) > 1 {
			continue // the machine was so busy that the killer counts as slow too
		}
		events, passed := run(mutant.Without(slow.Subtests), "-test.run=^"+name+"$")
		assert.False(t, passed, name)
		assert.Equal(t, early, events.FailedEarly, name)
	}

	_, passed = run(mutant, "-test.run=OnlySlow")
	assert.False(t, passed)
	_, passed = run(mutant.Without(control.Tests[5].Slow.Subtests), "-test.run=OnlySlow")
	assert.True(t, passed, "the slow subtest has run")
}

func TestNoParallelTestIsResumedAfterAFailure(t *testing.T) {
	_, woven, run := wovenSuite(t, `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import (
	"os"
	"testing"
)

func TestPaused(t *testing.T) {
	t.Parallel()
	os.Exit(0)
}

func TestFails(t *testing.T) {
	if Positive(0) {
		t.Fail()
	}
}
`)
	mutant := woven.Switch(0, Budget{CPU: time.Minute})
	_, passed := run(mutant, "-test.failfast")
	assert.False(t, passed, "TestPaused has gone on, and has hidden the failure")
	_, passed = run(mutant)
	assert.True(t, passed, "only -failfast skips a test")
}
