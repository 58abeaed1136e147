// Package proc reports what the operating system knows about a process. It is
// the only package of the module that reads /proc. On macOS and Windows it asks
// the kernel directly, and on other systems it uses gopsutil.
package proc

import (
	"errors"
	"os"
	"slices"
	"syscall"
)

// ErrGone means that no process has the PID.
var ErrGone = errors.New("no such process")

// State is a process's scheduling state, as the letter that ps prints.
type State byte

// The states that callers tell apart. Linux has a few more.
const (
	Running  State = 'R'
	Sleeping State = 'S'
	Stopped  State = 'T'
	Zombie   State = 'Z'
	Reaping  State = 'X'
)

// Stat describes one process at one moment.
type Stat struct {
	PID     int
	Command string // the kernel's short name, which may hold any byte
	State   State  // of the first thread
	Parent  int    // on Windows, set only by All
	Group   int    // set only on Linux and macOS
	Session int    // set only on Linux and macOS
	Threads int
	// StartTicks is when the process started. Linux counts clock ticks since
	// boot. macOS and Windows count microseconds since 1970, and keep the value
	// when the clock is set. On other systems it is 0.
	StartTicks uint64
	Resident   int64 // bytes
	// Forked is true between fork and exec, while the process still has every
	// descriptor of its parent. It is set only on Linux.
	Forked bool
}

// Dead reports whether the process has exited. The state alone is not enough: a
// process shows as a zombie once its first thread has exited, even if other
// threads still run.
func (s Stat) Dead() bool {
	return (s.State == Zombie || s.State == Reaping) && s.Threads <= 1
}

// Below returns the members of stats that descend from root, parents first.
func Below(root int, stats []Stat) []Stat {
	children := make(map[int][]Stat)
	for _, s := range stats {
		if s.PID != root { // A reused PID must not create a cycle.
			children[s.Parent] = append(children[s.Parent], s)
		}
	}
	below := slices.Clone(children[root])
	for i := 0; i < len(below); i++ {
		below = append(below, children[below[i].PID]...)
	}
	return below
}

// Signal sends sig to the process that s describes, unless its PID has been
// reused since s was read.
func (s Stat) Signal(sig syscall.Signal) {
	// On Linux this opens a pidfd, so the PID cannot be reused after the check.
	p, err := os.FindProcess(s.PID)
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // it only closes a descriptor
	if now, err := ReadStat(s.PID); err == nil && now.StartTicks == s.StartTicks {
		_ = p.Signal(sig) // The caller checks whether the process is gone.
	}
}
