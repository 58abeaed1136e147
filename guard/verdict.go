package guard

import (
	"fmt"
	"slices"
	"time"
)

// State is what has become of a recorded process.
type State string

// The states of a spawn. Only a Verified spawn may be signaled.
const (
	Dead       State = "dead"       // the process has exited, or is from an earlier boot
	Recycled   State = "recycled"   // another process has its PID
	Verified   State = "verified"   // the recorded process, or its group, is alive
	Unverified State = "unverified" // the process may be alive
)

// Gone reports whether the state proves that the process has exited. Such a
// state is final, so the spawn can be left out of later histories.
func (s State) Gone() bool { return s == Dead || s == Recycled }

// A Finding is the evidence about one spawn. For an open run with no spawn
// there is one finding, whose Spawn is zero.
type Finding struct {
	Run    int64  `json:"run"`
	Spawn  Spawn  `json:"spawn,omitzero"`
	State  State  `json:"state"`
	Reason string `json:"reason"`
	// Waived is true for an Unverified spawn that no longer holds the task,
	// because its run's maximum runtime has passed since the run ended.
	Waived bool `json:"waived,omitempty"`

	// Only package board sets the remaining fields.

	// Descendant is the PID of a process that holds the task after the spawn
	// itself has exited, or 0.
	Descendant int `json:"descendant,omitempty"`
	// Machine is the machine of the run, on a board that machines share.
	Machine string `json:"machine,omitempty"`
	// Heard is when the board last heard from that machine. It is zero for a
	// run of this machine.
	Heard time.Time `json:"heard,omitzero"`
}

// Holds reports whether the finding forbids a new worker.
func (f Finding) Holds() bool { return !f.State.Gone() && !f.Waived }

// String describes the finding, as in "PID 42 of run 7 (verified: it is running)".
func (f Finding) String() string {
	if f.Spawn.PID == 0 {
		return fmt.Sprintf("run %d (%s)", f.Run, f.Reason)
	}
	return fmt.Sprintf("PID %d of run %d (%s: %s)", f.Spawn.PID, f.Run, f.State, f.Reason)
}

// A Verdict lists the findings about a history, in the order of the history.
type Verdict []Finding

// Allowed reports whether a new worker may start.
func (v Verdict) Allowed() bool { return !slices.ContainsFunc(v, Finding.Holds) }

// Holders returns the findings that forbid a new worker.
func (v Verdict) Holders() []Finding {
	var holders []Finding
	for _, f := range v {
		if f.Holds() {
			holders = append(holders, f)
		}
	}
	return holders
}
