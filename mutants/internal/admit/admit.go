// Package admit lets runs start as processors become free.
//
// A run begins with the share of a processor that it is expected to use. The share then
// follows what the run is seen to use. So runs that compute take turns, and runs that
// sleep overlap.
package admit

import (
	"context"
	"slices"
	"sync"
)

// A Gate admits runs in the order in which they arrive. It is safe for concurrent use.
type Gate struct {
	processors int

	mu       sync.Mutex
	admitted []*Pass
	queue    []*Pass
}

// A Pass is the claim of one run on the processors.
type Pass struct {
	gate *Gate
	// ready is closed when the run may start.
	ready chan struct{}
	// The gate's mutex guards these.
	share   float64
	crowded bool
}

// New returns a Gate for the given number of processors.
func New(processors int) *Gate { return &Gate{processors: processors} }

// Enter waits until a processor is free, and claims a share of it. The caller must call
// [Pass.Leave] unless there is an error.
func (g *Gate) Enter(ctx context.Context, share float64) (*Pass, error) {
	p := &Pass{gate: g, ready: make(chan struct{}), share: share}
	g.update(func() { g.queue = append(g.queue, p) })
	select {
	case <-p.ready:
		return p, nil
	case <-ctx.Done():
		p.Leave()
		return nil, ctx.Err()
	}
}

// SetShare records how much of one processor the run uses, from 0 to 1.
func (p *Pass) SetShare(share float64) { p.gate.update(func() { p.share = min(share, 1) }) }

// Leave ends the run. It reports whether there were ever more than three runs for two
// processors while it lasted.
func (p *Pass) Leave() (crowded bool) {
	g := p.gate
	g.update(func() {
		isThis := func(other *Pass) bool { return other == p }
		g.admitted = slices.DeleteFunc(g.admitted, isThis)
		g.queue = slices.DeleteFunc(g.queue, isThis)
		crowded = p.crowded
	})
	return crowded
}

// HasRoom reports whether a processor is free and some admitted run waits at times.
// Only then would another worker help.
func (g *Gate) HasRoom() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	waits := func(p *Pass) bool { return p.share < 1 }
	return g.hasFreeProcessor() && slices.ContainsFunc(g.admitted, waits)
}

// Sleeps reports whether some admitted run mostly waits.
func (g *Gate) Sleeps() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.admitted, func(p *Pass) bool { return p.share < 0.5 })
}

// hasFreeProcessor reports whether at least half a processor is unused.
func (g *Gate) hasFreeProcessor() bool {
	load := 0.5
	for _, p := range g.admitted {
		load += p.share
	}
	return load <= float64(g.processors)
}

// update calls change with the mutex held, and then admits the runs that fit.
func (g *Gate) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	for len(g.queue) > 0 && g.hasFreeProcessor() {
		close(g.queue[0].ready)
		g.admitted = append(g.admitted, g.queue[0])
		g.queue = g.queue[1:]
	}
	if 2*len(g.admitted) > 3*g.processors {
		for _, p := range g.admitted {
			p.crowded = true
		}
	}
}
