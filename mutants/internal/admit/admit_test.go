package admit

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// enter returns a channel that receives the pass, or nil, once Enter has returned.
func enter(ctx context.Context, g *Gate) chan *Pass {
	entered := make(chan *Pass, 1)
	go func() {
		p, _ := g.Enter(ctx, 1)
		entered <- p
	}()
	synctest.Wait()
	return entered
}

func TestRunsThatComputeTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(2)
		first, second := <-enter(t.Context(), g), <-enter(t.Context(), g)
		first.SetShare(3) // Parallel tests must not keep the other worker from starting.
		third, fourth := enter(t.Context(), g), enter(t.Context(), g)
		require.Empty(t, third)
		assert.False(t, second.Leave())
		synctest.Wait()
		require.Len(t, third, 1)
		require.Empty(t, fourth)
		assert.False(t, first.Leave())
		assert.False(t, (<-third).Leave())
		assert.False(t, (<-fourth).Leave())
		assert.False(t, g.HasRoom(), "nothing waits, so another worker would not help")
	})
}

func TestRunsThatWaitOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(1)
		first := <-enter(t.Context(), g)
		assert.False(t, g.HasRoom())
		assert.False(t, g.Sleeps())
		first.SetShare(0.3)
		assert.True(t, g.HasRoom())
		assert.True(t, g.Sleeps())
		second := <-enter(t.Context(), g)
		second.SetShare(0.3)
		assert.False(t, g.HasRoom(), "together they use most of the processor")
		assert.True(t, first.Leave())
		assert.True(t, second.Leave())
		assert.False(t, (<-enter(t.Context(), g)).Leave())
	})
}

func TestACanceledRunGivesUpItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New(1)
		first := <-enter(t.Context(), g)
		ctx, cancel := context.WithCancel(t.Context())
		canceled, last := enter(ctx, g), enter(t.Context(), g)
		cancel()
		assert.Nil(t, <-canceled)
		first.Leave()
		assert.NotNil(t, <-last)
	})
}
