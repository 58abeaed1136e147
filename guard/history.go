// Package guard decides whether a task may start: it must never have two live
// workers, and never be stranded behind one that is provably gone.
//
// An expired lease or a row that says "ended" does not prove that a process
// exited, so guard asks the kernel about every process that was ever started
// for the task. It stores nothing. Keep what [NewSpawn] returns in your own
// database, and call [Check] inside the transaction that claims the task; or
// use package board, which does that in SQLite.
package guard

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// TokenVar is the environment variable that carries a spawn's Token.
const TokenVar = "GUARD_TOKEN"

// ErrBadPID is the error for a number that cannot be a worker's PID.
var ErrBadPID = errors.New("not a worker's PID")

// Identity tells a process from every other that has had its PID. Fields that
// are not known stay zero. With neither StartTicks nor Inode, the process is
// recognised by when it started.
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
	// Recorded is when the PID was written down, which is after it started.
	Recorded time.Time `json:"recorded,omitzero"`
	// Group says that the process led a process group. The spawn then lives
	// while any member does.
	Group bool `json:"group,omitempty"`
	// Token is a random value given to the process as [TokenVar]. It verifies
	// the group's members once their leader is gone.
	Token string `json:"token,omitempty"`
}

// A Run is one claim of a task, and what was started for it.
type Run struct {
	ID int64 `json:"id"`
	// Local says that the run happened on the machine that now asks. Without
	// it, only a spawn with the current boot id can be judged: hostnames get
	// cloned, so nothing else tells an earlier boot from another machine.
	Local bool `json:"-"`
	// Claimed is a time before any of the spawns started. Started stands in
	// for it when it is zero.
	Claimed time.Time `json:"claimed,omitzero"`
	Started time.Time `json:"started,omitzero"`
	// Ended is zero while the run is open.
	Ended time.Time `json:"ended,omitzero"`
	// MaxRuntime is the limit as it stood at the claim, or zero for none.
	MaxRuntime time.Duration `json:"max_runtime_ns,omitempty"`
	// Claimer is the process that claimed the run, if known. It matters only
	// while the run is open and has no spawn.
	Claimer Identity `json:"claimer,omitzero"`
	// Gated says that the claimer's workers do nothing until they are
	// recorded, so that a dead claimer cannot have left one behind unrecorded.
	Gated  bool    `json:"gated,omitempty"`
	Spawns []Spawn `json:"spawns,omitempty"`
}

// Open reports whether the run has not ended.
func (r Run) Open() bool { return r.Ended.IsZero() }

// exitedTicks stands for the start of a process that was gone before it could
// be read. Whatever gets its PID next starts later than this.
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

// Validate returns [ErrBadPID] unless the PID can be a worker's. To kill(2),
// 0 and below mean whole groups, and the group of 1 means every process.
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
