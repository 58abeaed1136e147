// Package keeper starts a worker under a keeper: a small process that stays
// until the worker and all of its descendants have exited.
//
// Three processes take part. The claimer has claimed the task and calls
// [Start]. The keeper is its child and a subreaper, so every descendant of the
// worker remains a descendant of the keeper. The worker is the keeper's child.
// It waits at a start barrier until the claimer has recorded its PID, and exits
// without running the command if the claimer dies first.
//
// The keeper and the waiting worker are copies of the running program, which
// are taken over during package initialization.
//
// On Windows the tree is a job object that ends with the keeper, and the worker
// waits as a suspended process.
//
// The keeper writes what it knows to the run's [File], where any process of the
// machine can read it. It knows nothing about the board's database.
package keeper

import (
	"encoding/json"
	"fmt"
	"syscall"
	"time"
)

// A Role is the first argument of a copy of the program. It says what the copy
// is to do.
type Role string

const (
	// Plain is a keeper that starts once package board is initialized.
	Plain Role = "redhanded-guard-keeper"
	// WithDriver is a keeper that also waits for the PostgreSQL driver to be
	// initialized.
	WithDriver Role = "redhanded-guard-postgres-keeper"

	// replay is a process that only repeats an exit status.
	replay Role = "redhanded-guard-replay"
)

// KillWait is how long a process is given to disappear after SIGKILL.
const KillWait = 2 * time.Second

// Options configure a keeper.
type Options struct {
	Role Role
	// SearchPath looks for the program in PATH after changing to the command's
	// directory. It is used instead of the command's Path.
	SearchPath bool
	// Grace is the time between SIGTERM and SIGKILL.
	Grace time.Duration
	// MaxRuntime, unless it is zero, is when the keeper stops the tree.
	MaxRuntime time.Duration
	// Lease, unless it is zero, is how long the tree may live after the last
	// renewal.
	Lease time.Duration
	// HoldDaemons makes the keeper wait for daemons, which it otherwise lets go
	// when the worker succeeds.
	HoldDaemons bool
	// StopLeftovers stops the rest of the tree when the worker exits.
	StopLeftovers bool
	// Service says that the claimer is a dispatcher. The keeper then has a
	// session of its own, and notices when the whole service is being stopped.
	Service bool
	// Board is passed to the function that was given to [OnTakeOver]. If Board
	// is nil, the keeper cannot reach the board and never takes over.
	Board json.RawMessage `json:",omitempty"`
	// TakeOverAfter is how long the keeper waits for a renewal from the claimer
	// before it takes over.
	TakeOverAfter time.Duration
}

// A Cause says why a worker did not simply run to its end.
type Cause string

// The causes. A worker that ran to its end has none.
const (
	NotReleased    Cause = "not released" // the start barrier was never opened
	ExecFailed     Cause = "exec failed"
	PastMaxRuntime Cause = "past its maximum runtime"
	LeaseExpired   Cause = "lease expired"
	Requested      Cause = "requested" // through the run's file or by an order
	Canceled       Cause = "canceled"
	ServiceStopped Cause = "service stopped"
)

// A Result says how a worker ended.
type Result struct {
	Code   int            // the exit status, or 128+N after signal N
	Signal syscall.Signal `json:",omitempty"`
	Cause  Cause          `json:",omitempty"`
	// Errno is the error of ExecFailed. It is 0 if PATH does not have the program.
	Errno syscall.Errno `json:",omitempty"`
}

func resultOf(status syscall.WaitStatus) Result {
	if status.Signaled() {
		return Result{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Result{Code: status.ExitStatus()}
}

// String describes the exit in the words of os/exec.
func (r Result) String() string {
	if r.Signal != 0 {
		return "signal: " + r.Signal.String()
	}
	return fmt.Sprint("exit status ", r.Code)
}

// An Order is a message to a keeper. The zero value does nothing.
type Order struct {
	// Renew is the proc.Uptime just before a heartbeat that reached the board.
	Renew time.Duration `json:",omitempty"`
	// Signal is sent to the worker's process group.
	Signal syscall.Signal `json:",omitempty"`
	// Stop stops the tree.
	Stop Cause `json:",omitempty"`
	// Draining says that the dispatcher was told to stop, and is waiting for
	// its workers.
	Draining bool `json:",omitempty"`
	// Recorded says that the board knows that the tree is empty, so the keeper
	// may exit.
	Recorded bool `json:",omitempty"`
	// Release opens the start barrier. It is sent by [Process.Release].
	Release bool `json:",omitempty"`
}

// An Event is a message from a keeper.
type Event struct {
	// Stopped is the signal that has stopped the worker, as Ctrl-Z does.
	Stopped syscall.Signal `json:",omitempty"`
	// Result is set once the worker has ended.
	Result *Result `json:",omitempty"`
	// Empty is true once no process of the tree holds the task.
	Empty bool `json:",omitempty"`
}

// A Link connects a keeper to the code that keeps the board up to date.
type Link struct {
	// Events is closed when the keeper is gone.
	Events <-chan Event
	// Send gives the keeper an order. It is safe for concurrent use, and does
	// nothing if the keeper is gone.
	Send func(Order)
}

var takeOver func(board json.RawMessage, link Link)

// OnTakeOver sets the function that a keeper calls when its claimer is gone or
// does not respond. The function must do the claimer's work on the board, and
// return when the board knows that the tree is empty.
func OnTakeOver(f func(board json.RawMessage, link Link)) { takeOver = f }
