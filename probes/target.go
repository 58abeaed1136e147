package probes

import (
	"context"
	"io"
	"time"
)

// A Target is the code under test: a dispatcher, a runner, or both. The probes
// that need a missing half are skipped, and so is a scene in which any call
// returns an error that wraps [errors.ErrUnsupported]. Any other error means
// that the target broke.
//
// Scenes run side by side, so both functions must be safe for concurrent use.
type Target struct {
	Name string
	Doc  string

	// Open returns a dispatcher whose store is in dir, which is empty at the
	// start of a scene. Dispatchers opened on one dir share their tasks.
	// The context lasts until the dispatcher is closed.
	Open func(ctx context.Context, dir string) (Dispatcher, error)

	// Run runs a job, and returns when it considers the job over. What it says
	// of the job, a complaint about the command included, is only logged.
	Run func(ctx context.Context, job Job) (said string, err error)
}

// A Job is a command for a runner. The command will exit with status 0.
type Job struct {
	Command []string
	// Stdout is where the command's standard output is to be copied.
	Stdout io.Writer
	// Cleanup has a function called once the scene has been judged. It is for
	// tidying that is no part of the code under test, and might hide a gap.
	Cleanup func(func() error)
}

// A Dispatcher hands tasks to workers. It may also be an [Operator] and an
// [Alerter]. What a method says is logged and never judged.
type Dispatcher interface {
	// Seed writes a task and its history straight to the store. It starts
	// nothing and applies none of the dispatcher's rules.
	Seed(ctx context.Context, task Task) error
	// Dispatch makes one pass of the real dispatcher: it deals with expired
	// claims, and starts the command of each task that it finds free.
	// It returns once they have started, not once they have finished.
	Dispatch(ctx context.Context) (said string, err error)
	// RunOpen reports whether the store still has the task's first run open.
	RunOpen(ctx context.Context, task string) (bool, error)
	// Close releases the store. By then every worker has been told to exit.
	Close() error
}

// An Operator is a [Dispatcher] that lets a person step in.
// Refusing to do so is not an error.
type Operator interface {
	// Pull pulls a lever on a task.
	Pull(ctx context.Context, task string, lever Lever) (said string, err error)
	// Set changes a parameter of a task.
	Set(ctx context.Context, task, key, value string) (said string, err error)
}

// An Alerter is a [Dispatcher] that reports tasks held up by an earlier worker.
type Alerter interface {
	// Alerts returns the PIDs that the dispatcher's diagnostics blame for
	// holding the task.
	Alerts(ctx context.Context, task string) (pids []int, err error)
}

// A Lever is an operator's action on a task.
type Lever string

// The levers.
const (
	Reclaim  Lever = "reclaim"  // take the claim away and queue the task again
	Block    Lever = "block"    // park the task
	Unblock  Lever = "unblock"  // queue a parked task again
	Complete Lever = "complete" // declare the task done, then ask for it to run again
)

// A Door is the queue in which a task waits to be claimed.
type Door string

// The doors. A dispatcher with a single queue does not support Review.
const (
	Ready  Door = "ready"
	Review Door = "review"
)

// A Task is a piece of work and its history.
type Task struct {
	Name    string
	Door    Door
	Command []string
	// Params must reach the worker, in its environment or after its arguments.
	Params map[string]string
	// Claimed says that the last run holds the task. Otherwise the task waits
	// at its door, even if a run was left open.
	Claimed bool
	Runs    []Run // oldest first
}

// A Run is one claim of a task.
type Run struct {
	ClaimedAt  time.Time     // also the time of its last heartbeat
	ExpiresAt  time.Time     // when the claim lapses
	EndedAt    time.Time     // zero while the run is open
	MaxRuntime time.Duration // zero for no limit
	Spawns     []Spawn       // oldest first
}

// A Spawn is the record of a worker that a run started.
type Spawn struct {
	PID        int
	RecordedAt time.Time
	// IdentityOf is the process from which Seed takes whatever else the
	// dispatcher records of a worker, such as its start time. It is alive
	// during Seed. It differs from PID where a scene stages a recycled PID,
	// and is 0 where the history is to have PIDs and timestamps alone.
	IdentityOf int
}
