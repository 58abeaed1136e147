package probes

import (
	"context"
	"io"
	"time"
)

// A Target is the code under test. It is a dispatcher, a runner, or both.
// Probes that need the missing part are skipped. A case is also skipped if a
// call returns an error that wraps [errors.ErrUnsupported]. Any other error
// makes the case an [Error].
//
// Cases run concurrently, so both functions must be safe for concurrent use.
type Target struct {
	Name string
	Doc  string

	// Open returns a dispatcher whose store is in dir. The directory is empty at the
	// start of a case. Dispatchers that are opened on the same directory share their
	// tasks. The context lasts until the dispatcher is closed.
	Open func(ctx context.Context, dir string) (Dispatcher, error)

	// Run runs a job, and returns when it considers the job finished. The string is
	// only logged. Use it to report that the command failed.
	Run func(ctx context.Context, job Job) (said string, err error)
}

// A Job is a command for a runner. The command will exit with status 0.
type Job struct {
	Command []string
	// Stdout is where the command's standard output is to be copied.
	Stdout io.Writer
	// Cleanup registers a function to call after the case has been judged. Use it for
	// cleanup that is not part of the code under test and could hide a gap.
	Cleanup func(func() error)
}

// A Dispatcher hands tasks to workers. It may also be an [Operator], an
// [Alerter], a [Limiter], a [WorkerLimiter], a [FailureLimiter], a [Crasher] and
// a [Launcher]. The strings that its methods return are logged, and never affect
// a verdict.
type Dispatcher interface {
	// Seed writes a task and its history directly to the store. It starts nothing and
	// applies none of the dispatcher's rules.
	Seed(ctx context.Context, task Task) error
	// Dispatch makes one pass of the real dispatcher, which handles expired claims and
	// starts the command of each free task. It returns when the commands have started,
	// without waiting for them to finish.
	Dispatch(ctx context.Context) (said string, err error)
	// RunOpen reports whether the store still has the task's first run open.
	RunOpen(ctx context.Context, task string) (bool, error)
	// Close releases the store. Every worker has already been told to exit.
	Close() error
}

// An Operator is a [Dispatcher] that has admin commands. Refusing a command is
// not an error.
type Operator interface {
	// Pull applies an admin command to a task.
	Pull(ctx context.Context, task string, command Lever) (said string, err error)
	// Set changes a parameter of a task.
	Set(ctx context.Context, task, key, value string) (said string, err error)
}

// An Alerter is a [Dispatcher] that reports which earlier workers hold a task.
type Alerter interface {
	// Alerts returns the PIDs that hold the task, according to the dispatcher's
	// diagnostics.
	Alerts(ctx context.Context, task string) (pids []int, err error)
}

// A Limiter is a [Dispatcher] that can limit how long a task's workers run.
type Limiter interface {
	// SetMaxRuntime sets the maximum runtime of the task's future runs.
	SetMaxRuntime(ctx context.Context, task string, limit time.Duration) error
}

// A WorkerLimiter is a [Dispatcher] that can limit how many workers run at once.
type WorkerLimiter interface {
	// SetMaxWorkers sets the limit for this dispatcher, and for those that it later
	// starts in new processes.
	SetMaxWorkers(ctx context.Context, n int) error
}

// A FailureLimiter is a [Dispatcher] that can give up on a task that keeps failing.
type FailureLimiter interface {
	// SetMaxFailures makes the target give up on the task after n failed runs.
	SetMaxFailures(ctx context.Context, task string, n int) error
}

// A Crasher is a [Dispatcher] that can show what a crash leaves behind.
type Crasher interface {
	// DispatchInNewProcess makes one pass in a new dispatcher process that shares
	// the store. That process keeps running. Calling crash kills it with SIGKILL,
	// and does not signal its workers. Close ends it if crash was not called.
	DispatchInNewProcess(ctx context.Context) (crash func() error, err error)
}

// A Launcher is a [Dispatcher] that can run in a process for a probe to signal.
type Launcher interface {
	// Launch makes one pass in a new dispatcher that shares the store and keeps
	// running. It returns the PIDs of that dispatcher, without those of its workers.
	// They must be descendants of this process. Close ends them.
	Launch(ctx context.Context) (pids []int, err error)
}

// A Lever is an admin command that acts on a task.
type Lever string

// These are the admin commands.
const (
	Reclaim  Lever = "reclaim"  // remove the claim and queue the task again
	Block    Lever = "block"    // keep the task from running
	Unblock  Lever = "unblock"  // queue a blocked task again
	Complete Lever = "complete" // declare the task done, then ask for it to run again
)

// A Door is the queue in which a task waits to be claimed.
type Door string

// These are the queues. A dispatcher with a single queue does not support
// Review.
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
	// Claimed is true if the last run holds the task. Otherwise the task is queued,
	// even if a run was left open.
	Claimed bool
	Runs    []Run // oldest first
}

// A Run is one claim of a task.
type Run struct {
	ClaimedAt  time.Time     // also the time of its last heartbeat
	ExpiresAt  time.Time     // when the claim expires
	EndedAt    time.Time     // zero while the run is open
	MaxRuntime time.Duration // zero for no limit
	Spawns     []Spawn       // oldest first
}

// A Spawn is the record of a worker that a run started.
type Spawn struct {
	PID        int
	RecordedAt time.Time
	// IdentityOf is the process from which Seed takes anything else that the
	// dispatcher records about a worker, such as its start time. That process is alive
	// during Seed. IdentityOf differs from PID when a case simulates a reused PID. It
	// is 0 when the history must have only PIDs and timestamps.
	IdentityOf int
}
