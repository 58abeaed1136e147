package weave

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLeavingOutSlowSubtests(t *testing.T) {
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

func slow(t *testing.T) { time.Sleep(50 * time.Millisecond) }

func kills(t *testing.T) {
	slow(t)
	if Positive(0) {
		t.Error("zero is positive")
	}
}

func TestSequential(t *testing.T) { t.Run("group", func(t *testing.T) { t.Run("a/b", kills) }) }
func TestParallel(t *testing.T)   { t.Run("", func(t *testing.T) { t.Parallel(); kills(t) }) }
func TestNoSubtest(t *testing.T)  { kills(t) }
`)
	control, passed := run(Count.Settings())
	require.True(t, passed)
	assert.Empty(t, control.Tests[2].Slow)
	mutant := woven.Switch(0, Budget{CPU: time.Minute})
	for test, name := range []string{"Sequential", "Parallel"} {
		slow := control.Tests[test].Slow
		assert.GreaterOrEqual(t, slow.Elapsed, 50*time.Millisecond, name)
		assert.Len(t, strings.Fields(string(slow.Subtests)), 1, name)
		_, passed = run(mutant.Without(slow.Subtests), "-test.run="+name)
		assert.True(t, passed, name)
		_, passed = run(mutant.Without(control.Tests[1-test].Slow.Subtests), "-test.run="+name)
		assert.False(t, passed, name)
	}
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
	mutant := woven.Switch(0, Budget{CPU: time.Minute, SkipsCleanups: true})
	events, passed := run(mutant, "-test.failfast")
	assert.False(t, passed, "TestPaused has gone on, and has hidden the failure")
	assert.True(t, events.CutShort)
	_, passed = run(mutant)
	assert.True(t, passed, "only -failfast skips a test")
	_, passed = run(woven.Switch(0, Budget{CPU: time.Minute}), "-test.failfast")
	assert.True(t, passed, "only SkipsCleanups skips a test")
}
