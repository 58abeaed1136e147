package weave

import (
	"cmp"
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// Woven code reads its settings from, and writes its events to, these files in
// its control directory.
const (
	SettingsFile = "settings"
	EventsFile   = "events"
)

// Settings tell a woven build what to do in one run.
type Settings []byte

// A Mode says what a run without a mutant records.
type Mode int

const (
	// Count records how many steps the run takes.
	Count Mode = iota
	// Trace also records which mutants each test reaches.
	Trace
	// SkipAssertions is Trace for suites with tests that count allocations.
	// Weaving can make such a test fail early. In this mode the test goes on as
	// it does on the plain source, so the trace shows everything that it reaches.
	SkipAssertions
)

// Settings returns the settings for a run without a mutant.
func (m Mode) Settings() Settings { return fmt.Appendf(nil, "%d 0 0 0 0 ", rt.Counting+m) }

// A Budget says when a mutant counts as endless. It must first take stepFactor
// times the Steps in one loop or function, and then use up both CPU and Elapsed.
type Budget struct {
	// Steps come from the same run without the mutant.
	Steps        Steps
	CPU, Elapsed time.Duration
	// EarlyCPU replaces CPU if the steps are those of a loop with no visible end,
	// and it has run 100 times as often as it may. Zero means the same as CPU.
	EarlyCPU time.Duration
}

const stepFactor = 3

// Switch returns the settings that turn on a mutant.
func (w *Woven) Switch(mutant int, b Budget) Settings {
	variants := w.variants[mutant]
	s := fmt.Appendf(nil, "%d %d %d %d %d ", rt.Switching,
		b.CPU.Microseconds(), cmp.Or(b.EarlyCPU, b.CPU).Microseconds(), b.Elapsed.Microseconds(), len(variants))
	for _, v := range variants {
		s = fmt.Appendf(s, "%d %d ", v.point.index, v.number)
	}
	for counter, steps := range b.Steps {
		s = fmt.Appendf(s, "%d %d ", counter, stepFactor*steps)
	}
	return s
}
