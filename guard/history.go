// Package guard decides whether a task may start. A task must never have two
// live workers, and a worker that has provably exited must not keep the task
// from starting.
//
// An expired lease or a row that says "ended" does not prove that a process
// has exited, so guard asks the kernel about every process that was started
// for the task. The package stores nothing. Keep what [NewSpawn] returns in
// your own database, and call [Check] inside the transaction that claims the
// task. Package board does both for you.
package guard

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// TokenVar is the environment variable that holds a spawn's Token.
const TokenVar = "GUARD_TOKEN"

// ErrBadPID is the error for a number that cannot be a worker's PID.
var ErrBadPID = errors.New("not a worker's PID")

// An Identity distinguishes a process from every other process that has had its
// PID. Unknown fields are zero. If both StartTicks and Inode are zero, the
// process is recognized by its start time.
type Identity struct {
	PID        int    `json:"pid"`
	Boot       string `json:"boot,omitempty"`        // the kernel's boot id
	Namespace  uint64 `json:"namespace,omitempty"`   // inode of the PID namespace
	StartTicks uint64 `json:"start_ticks,omitempty"` // since boot
	Inode      uint64 `json:"inode,omitempty"`       // on pidfs, since Linux 6.9
}

// A Spawn is one process that was started for a run.
type Spawn struct {
	Identity
	// Recorded is when the PID was recorded, which is after the process started.
	Recorded time.Time `json:"recorded,omitzero"`
	// Group is true if the process led a process group. The spawn then counts
	// as alive while any member of the group is alive.
	Group bool `json:"group,omitempty"`
	// Token is a random value that the process receives in [TokenVar]. It
	// identifies the members of the group after their leader has exited.
	Token string `json:"token,omitempty"`
}

// A Run is one claim of a task, with the processes that were started for it.
type Run struct {
	ID int64 `json:"id"`
	// Local is true if the run happened on the machine that is checking it. If
	// Local is false, only a spawn with the current boot ID can be judged,
	// because another boot ID could belong to another machine.
	Local bool `json:"-"`
	// Claimed is a time before any of the spawns started. If Claimed is zero,
	// Started is used instead.
	Claimed time.Time `json:"claimed,omitzero"`
	Started time.Time `json:"started,omitzero"`
	// Ended is zero while the run is open.
	Ended time.Time `json:"ended,omitzero"`
	// MaxRuntime is the limit that applied when the task was claimed, or zero
	// for no limit.
	MaxRuntime time.Duration `json:"max_runtime_ns,omitempty"`
	// Claimer is the process that claimed the run, if known. It matters only
	// while the run is open and has no spawn.
	Claimer Identity `json:"claimer,omitzero"`
	// Gated is true if the claimer's workers do nothing until they are recorded.
	// A claimer that has died then cannot have left an unrecorded worker
	// running.
	Gated  bool    `json:"gated,omitempty"`
	Spawns []Spawn `json:"spawns,omitempty"`
}

// Open reports whether the run has not ended.
func (r Run) Open() bool { return r.Ended.IsZero() }

// exitedTicks is recorded as the start time of a process that exited before its
// start time could be read. Any process that reuses the PID has a later start
// time.
const exitedTicks = 1

// NewSpawn describes a process that the caller has just started. Call it
// before waiting for the process, so that the PID cannot have been reused.
// It fails only with [ErrBadPID].
func NewSpawn(pid int) (Spawn, error) {
	if err := (Spawn{Identity: Identity{PID: pid}}).Validate(); err != nil {
		return Spawn{}, err
	}
	return Spawn{Identity: identify(pid), Recorded: time.Now(), Group: proc.GroupExists(pid)}, nil
}

// Validate returns [ErrBadPID] unless the PID can belong to a worker. PIDs below
// 2 are refused because kill(2) would treat them, or their groups, as many
// processes.
func (s Spawn) Validate() error {
	if s.PID == 1 || !isPID(s.PID) {
		return fmt.Errorf("%d is %w", s.PID, ErrBadPID)
	}
	return nil
}

func isPID(pid int) bool { return pid > 0 && pid <= math.MaxInt32 }

func identify(pid int) Identity {
	p := proc.Inspect(pid)
	if !p.Exists {
		p.StartTicks = exitedTicks
	}
	proc.Outlast(p.Identity)
	return Identity(p.Identity)
}
