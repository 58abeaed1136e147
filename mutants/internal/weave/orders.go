package weave

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// The files through which woven code hears and speaks, in its control folder.
const (
	OrdersFile = "orders"
	EventsFile = "events"
)

// Orders tell a woven build what to do.
type Orders []byte

var (
	// Trace is Count, and records which mutants are reached too.
	Trace = Orders(fmt.Sprint(rt.Tracing, " 0 0 "))
	// Lenient is Trace for tests that count allocations. One that the weaving
	// would fail goes on as it does on the plain source, and so shows all that it reaches.
	Lenient = Orders(fmt.Sprint(rt.Excusing, " 0 0 "))
	// Count runs the original, and records how many steps it takes.
	Count = Orders(fmt.Sprint(rt.Counting, " 0 0 "))
)

// A mutant may take this many times the steps of the unmutated run, in any one
// loop or function, and then go on for as long as its CPU time lasts.
const stepFactor = 3

// Switch runs a mutant, until it has used up both its steps and its CPU time.
// unmutated is what a run without it recorded.
func (w *Woven) Switch(mutant int, unmutated Steps, cpu time.Duration) Orders {
	orders := fmt.Appendf(nil, "%d %d %d ", rt.Switching, cpu.Microseconds(), len(w.places[mutant]))
	for _, v := range w.places[mutant] {
		orders = fmt.Appendf(orders, "%d %d ", v.host.index, v.number)
	}
	for counter, steps := range unmutated {
		orders = fmt.Appendf(orders, "%d %d ", counter, stepFactor*steps)
	}
	return orders
}

// Steps has, for each counter that took more than a few steps, a little more
// than any process took.
type Steps map[uint32]int64

// A Reach is what a trace showed of a mutant.
type Reach uint8

// Each says more than the one before.
const (
	Unreached Reach = iota
	// Same means that the mutant had the original's value every time.
	Same
	// Reached means that there is no telling whether it had.
	Reached
	Differed
)

// Events are what a run of a woven build recorded.
type Events struct {
	// Reach has the mutants that were reached, by index.
	Reach map[int]Reach
	Steps Steps
	// OverSteps says that a process ended itself at its limits.
	OverSteps bool
}

// Read decodes a file of events.
func (w *Woven) Read(data []byte) Events {
	events := Events{Reach: map[int]Reach{}, Steps: Steps{}}
	note := func(v *variant, reach Reach) { events.Reach[v.mutant] = max(events.Reach[v.mutant], reach) }
	for ; len(data) >= 12; data = data[12:] {
		a, b := binary.LittleEndian.Uint32(data[4:]), binary.LittleEndian.Uint32(data[8:])
		switch binary.LittleEndian.Uint32(data) {
		case rt.Reached:
			for _, v := range w.hosts[a].variants {
				note(v, v.onReach())
			}
		case rt.Differed:
			note(w.hosts[a].variants[b-1], Differed)
		case rt.Stepped:
			events.Steps[a] = max(events.Steps[a], int64(b)*rt.StepUnit)
		case rt.OverSteps:
			events.OverSteps = true
		}
	}
	return events
}

func (v *variant) onReach() Reach {
	switch {
	case v.probe != "":
		return Same
	case v.certain:
		return Differed
	}
	return Reached
}
