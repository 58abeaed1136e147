package weave

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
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
	// Count records how many steps the run takes, and how long each test takes.
	Count Mode = iota
	// Trace also records which mutants each test reaches.
	Trace
	// TraceAndWatch also records which tests change which package-level variables.
	// That can crash the run; see [Events.Interrupted].
	TraceAndWatch
	// SkipAssertions is Trace for suites with tests that count allocations.
	// Weaving can make such a test fail early. In this mode the test goes on as
	// it does on the plain source, so the trace shows everything that it reaches.
	SkipAssertions
)

// Settings returns the settings for a run without a mutant.
func (m Mode) Settings() Settings { return fmt.Appendf(nil, "%d 0 0 0 0 0 0 0 0 ", rt.Counting+m) }

// Reuse holds what a test binary needs in order to make several runs in one process.
type Reuse struct {
	// Start is the content of the settings file.
	Start Settings
	// Variables lists the variables that the process restores after each run.
	Variables Settings
}

// CanReuse reports whether the test binary of a suite can make several runs in one process.
func (w *Woven) CanReuse(suite *load.Suite) bool { return w.reusable[suite] }

// Reuse returns the settings for a process whose tests change no variables but those
// that are declared at the given positions. The variables must be watched.
func (w *Woven) Reuse(variables []token.Pos) *Reuse {
	r := &Reuse{Start: fmt.Appendf(nil, "%d %d %[2]d %[2]d %[2]d 0 0 0 0 ", rt.Starting, int64(rt.Never))}
	for _, pos := range variables {
		r.Variables = fmt.Appendf(r.Variables, "%d ", slices.Index(w.variables, pos))
	}
	return r
}

// A Budget says when a mutant counts as endless. It must first take stepFactor times
// the Steps in one loop or function, and then use up both Elapsed and some CPU time.
// The more the run looks endless, the less CPU time it gets.
type Budget struct {
	// Steps come from the same run without the mutant.
	Steps   Steps
	Elapsed time.Duration
	// CPU applies to deep recursion, to a mutant in the header of a loop, and to an
	// open-ended loop: one that neither ranges nor counts.
	CPU time.Duration
	// EarlyCPU applies once an open-ended loop has run 100 times as often as it may.
	// LateCPU applies to all other runs, which may be finite and only slow, as when a
	// mutant drops a cache. For either, zero means the same as CPU.
	EarlyCPU, LateCPU time.Duration
	// LapCPU, unless it is zero, ends deep recursion or an open-ended loop whatever the other
	// times say. It starts again with each test and subtest.
	LapCPU time.Duration
	// SlowLaps holds the longer LapCPU that applies while a test of Suite is running.
	SlowLaps map[int]time.Duration
	Suite    *load.Suite
	// Reports makes the run record when each test starts and ends. Watches also makes
	// it record which variables change, as [TraceAndWatch] does.
	Reports, Watches bool
	// Repeats makes a run that does neither repeat its first failure; see [Events.Repeated].
	Repeats bool
	// SkipsCleanups lets a failure end the process while parallel tests are running, and skip those that are paused.
	SkipsCleanups bool
}

const stepFactor = 3

// Switch returns the settings that turn on a mutant, and any others that it can be combined
// with. A run with several mutants records which of them each test reaches, and how it
// calls their functions.
func (w *Woven) Switch(mutant int, b Budget, others ...int) Settings {
	variants := w.variants[mutant]
	for _, other := range others {
		variants = slices.Concat(variants, w.variants[other])
	}
	early, late := cmp.Or(b.EarlyCPU, b.CPU), cmp.Or(b.LateCPU, b.CPU)
	if slices.ContainsFunc(variants, (*variant).inLoopHeader) {
		late = b.CPU
	}
	mode := rt.Switching
	switch {
	case len(others) > 0 && b.Watches:
		mode = rt.CombiningAndWatching
	case len(others) > 0:
		mode = rt.Combining
	case b.Watches:
		mode = rt.Watching
	case b.Reports:
		mode = rt.Reporting
	case b.Repeats:
		mode = rt.Repeating
	}
	s := fmt.Appendf(nil, "%d ", mode)
	for _, limit := range []time.Duration{early, b.CPU, late, b.LapCPU, b.Elapsed} {
		s = fmt.Appendf(s, "%d ", limit.Microseconds())
	}
	skipsCleanups := 0
	if b.SkipsCleanups {
		skipsCleanups = 1
	}
	s = fmt.Appendf(s, "%d %d ", skipsCleanups, len(variants))
	for _, v := range variants {
		s = fmt.Appendf(s, "%d %d %d ", v.point.index, v.number, w.functions[v.point.path[1]])
	}
	s = fmt.Appendf(s, "%d ", len(b.SlowLaps))
	for test, limit := range b.SlowLaps {
		s = fmt.Appendf(s, "%d %d ", w.firstTest[b.Suite]+test, limit.Microseconds())
	}
	for counter, steps := range b.Steps {
		s = fmt.Appendf(s, "%d %d ", counter, stepFactor*steps)
	}
	return s
}

// CanCombine reports whether two switched mutants can be on in one run. They cannot if a
// switch point of one is a switch point of the other, or lies inside one.
func (w *Woven) CanCombine(a, b int) bool {
	for _, v := range w.variants[a] {
		for _, u := range w.variants[b] {
			if slices.Contains(v.point.path, u.point.node()) || slices.Contains(u.point.path, v.point.node()) {
				return false
			}
		}
	}
	return true
}

// inLoopHeader reports whether the variant changes the header of a for statement.
func (v *variant) inLoopHeader() bool {
	return slices.ContainsFunc(v.point.path, func(n ast.Node) bool {
		loop, ok := n.(*ast.ForStmt)
		return ok && v.point.node().Pos() < loop.Body.Pos()
	})
}
