// Package earlier describes verdicts that were reached before tests were added.
//
// If a suite has only gained tests, its old version is a part of the new one: running
// the old tests in the new binary is the same as running the old binary. An [Outline]
// shows from the source whether that is so. Package cache then offers the [Verdict],
// and package judge decides how much of it still holds.
package earlier

import (
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Verdict is that of an earlier run, for the same mutant and the same inputs.
type Verdict struct {
	mutant.Verdict
	// Killers are the tests that failed or did not end, if the mutant was caught.
	Killers []Killer
	// Suites holds the suite that caught the mutant, or those that it passed. It
	// lacks any suite that has changed in another way than by additions.
	Suites map[*load.Suite]Additions
}

// A Killer is a top-level test that caught a mutant.
type Killer struct {
	Name string
	// Fingerprint is the test's in the trace of the full run, or zero if it is unknown.
	Fingerprint uint32
}

// Additions are what a suite has gained.
type Additions struct {
	// Any is set if it has gained anything, if only a declaration that no test uses.
	Any bool
	// Tests holds the indexes of the new tests, in order.
	Tests []int
}
