package engine

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestACountdownWaitsForEnoughEvents(t *testing.T) {
	for events, needed := range map[int]int{-1: 0, 0: 0, 2: 2} {
		synctest.Test(t, func(t *testing.T) {
			c, ended := newCountdown(events), false
			go func() { c.wait(t.Context()); ended = true }()
			for counted := range 4 {
				synctest.Wait()
				assert.Equal(t, counted >= needed, ended, "%d of %d events", counted, events)
				c.count()
			}
		})
	}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	newCountdown(1).wait(canceled)
}
