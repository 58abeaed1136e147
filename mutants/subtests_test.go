package mutants_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLeavingOutSlowSubtestsChangesNoVerdict(t *testing.T) {
	result, err := run(t, `
-- a.go --
package a

func Quick(n int) bool { return n > 1 }
func Slow(n int) bool  { return n > 2 }

// The mutants of these two take the head of a queue that may be empty.
func Head(queue []int, n int) int {
	if n > 3 {
		return queue[0]
	}
	return 0
}

func Await(queue func() []int, n int) int {
	if n > 4 {
		return queue()[0]
	}
	return 0
}
-- a_test.go --
package a

import (
	"testing"
	"time"
)

func TestParallel(t *testing.T) {
	t.Run("slow", func(t *testing.T) {
		t.Parallel()
		time.Sleep(200 * time.Millisecond)
		if Slow(2) {
			t.Error("two is above two")
		}
	})
	t.Run("quick", func(t *testing.T) {
		t.Parallel()
		if Quick(1) {
			t.Error("one is above one")
		}
	})
}

func TestSequential(t *testing.T) {
	var queue []int
	t.Run("fill", func(t *testing.T) { time.Sleep(200 * time.Millisecond); queue = append(queue, 1) })
	t.Run("peek", func(t *testing.T) { Head(queue, 3) })
}

func TestSiblings(t *testing.T) {
	var queue []int
	filled := make(chan bool)
	t.Run("fill", func(t *testing.T) {
		defer close(filled)
		t.Parallel()
		time.Sleep(200 * time.Millisecond)
		queue = append(queue, 1)
	})
	t.Run("peek", func(t *testing.T) { t.Parallel(); Await(func() []int { <-filled; return queue }, 4) })
}
`, "boundary")
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Quick: n >= 1: Killed", "Slow: n >= 2: Killed", "Head: n >= 3: Survived", "Await: n >= 4: Survived",
	}, verdicts(result))
}

func TestATestThatFailsOnPurposeEndsNoRun(t *testing.T) {
	result, err := run(t, `
-- a.go --
package a

func Later(n int) bool { return n > 1 }
-- a_test.go --
package a

import "testing"

func TestHelper(t *testing.T) {
	all := func(string, string) (bool, error) { return true, nil }
	testing.RunTests(all, []testing.InternalTest{{Name: "TestInner", F: func(t *testing.T) { t.Fail() }}})
}

func TestLater(t *testing.T) {
	if Later(1) {
		t.Error("one is above one")
	}
}
`, "boundary")
	require.NoError(t, err)
	assert.Equal(t, []string{"Later: n >= 1: Killed"}, verdicts(result))
}
