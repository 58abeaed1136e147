package board

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

// A SpawnFunc starts the worker of a run, with [Run.Environ], and returns its
// PID. An error means that nothing was started. The worker or the caller then
// calls [Board.Heartbeat] and [Board.Finish].
//
// Such a worker has no keeper, so only its process group holds the task. It has
// no start barrier either: if the dispatcher dies before the PID is recorded,
// the task is held until [Board.ForceRelease] is called.
type SpawnFunc func(ctx context.Context, run Run) (pid int, err error)

// DispatchOptions say how workers are started.
type DispatchOptions struct {
	// Limit is the most workers that Dispatch starts, or that Serve runs at
	// once. Zero means no limit. Unless Spawn is set, workers on this machine
	// that have outlived their dispatcher count toward the limit.
	Limit int
	// Spawn starts a worker. If Spawn is nil, the board runs each task's Command
	// under a keeper, in a session of its own.
	Spawn SpawnFunc
	// Stdout and Stderr are given to the board's own workers. If one is nil, that
	// output is discarded. They are files so that a worker can outlive the
	// dispatcher.
	Stdout, Stderr *os.File
	// HoldDaemons has the same meaning as in [ExecOptions].
	HoldDaemons bool
}

// A Pass is what one call of [Board.Dispatch] did.
type Pass struct {
	Started []Run
	Refused []*HeldError
	Failed  []*StartError

	workers *workers
}

// Wait waits until the board's own workers of this pass have exited and their
// results are recorded. A worker's failure is a result, not an error.
func (p Pass) Wait() error {
	if p.workers == nil {
		return nil
	}
	return p.workers.Wait()
}

// workers are the workers that this process waits for.
type workers struct {
	errgroup.Group
	running atomic.Int64
	changed chan struct{} // has a value when another pass may start a worker
}

func newWorkers() *workers { return &workers{changed: make(chan struct{}, 1)} }

func (w *workers) watch(wait func() error) {
	w.running.Add(1)
	w.Go(func() error {
		err := wait()
		w.running.Add(-1)
		w.wake()
		return err
	})
}

func (w *workers) wake() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// Dispatch makes one pass. First it checks this machine's runs. It ends a run
// whose worker is gone, extends an expired claim whose worker is alive, and
// stops a worker that is overdue. Then it starts queued tasks from both doors,
// by priority and then oldest first. It skips tasks that are waiting for a retry.
//
// An error concerns the board itself. The pass is valid even then.
func (b *Board) Dispatch(ctx context.Context, opts DispatchOptions) (Pass, error) {
	if opts.Limit < 0 {
		return Pass{}, errLimit
	}
	pass := Pass{workers: newWorkers()}
	err := b.dispatch(ctx, opts, &pass)
	return pass, err
}

var errLimit = fmt.Errorf("%w: a limit cannot be negative", ErrInvalid)

// Serve dispatches until ctx is done or the board fails for a lasting reason.
// Then it waits for its workers, without stopping them. A full disk or a server
// that cannot be reached only delays Serve.
//
// Serve makes a pass every second, when a worker exits, and on PostgreSQL when a
// task is queued. It takes no SpawnFunc, because it could not count such workers.
func (b *Board) Serve(ctx context.Context, opts DispatchOptions) error {
	if opts.Limit < 0 {
		return errLimit
	}
	if opts.Spawn != nil {
		return fmt.Errorf("%w: Serve takes no SpawnFunc; call Dispatch in a loop", ErrInvalid)
	}
	w := newWorkers()
	stopListening := b.listen(ctx, w.wake)
	err := b.serve(ctx, opts, w)
	stopListening()
	if err != nil && w.running.Load() > 0 {
		b.opts.Logger.ErrorContext(ctx, "starting no more tasks; waiting for workers", "detail", err)
	}
	return errors.Join(err, w.Wait())
}

func (b *Board) serve(ctx context.Context, opts DispatchOptions, w *workers) error {
	for failing := false; ; {
		err := b.dispatch(ctx, opts, &Pass{workers: w})
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && !b.db.temporary(err):
			return err
		case err != nil && !failing:
			b.opts.Logger.WarnContext(ctx, "the board is unavailable; trying again", "detail", err)
		case err == nil && failing:
			b.opts.Logger.InfoContext(ctx, "the board is available again")
		}
		failing = err != nil
		select {
		case <-w.changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// listen calls wake when another process queues a task, if the database can
// tell, until the returned function is called.
func (b *Board) listen(ctx context.Context, wake func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	if p, ok := b.db.(*postgresDB); ok && p.Listen != nil {
		listening.Go(func() { p.Listen(ctx, p.channel(), wake) })
	}
	return func() {
		cancel()
		listening.Wait()
	}
}

func (b *Board) dispatch(ctx context.Context, opts DispatchOptions, pass *Pass) error {
	if err := b.mayClaim(ctx); err != nil {
		return err
	}
	orphans, err := b.expire(ctx, "")
	if err != nil {
		return err
	}
	by := byFunction
	room := opts.Limit
	if opts.Spawn == nil {
		by = byDispatch
		room -= orphans + int(pass.workers.running.Load())
	}
	last := Task{Priority: math.MaxInt32}
	transact := b.writeIfNeeded
	for opts.Limit == 0 || len(pass.Started) < room {
		run, err := b.claimNext(ctx, &last, by, transact)
		if errors.Is(err, ErrNotFound) {
			break
		}
		// After one claim, another is likely, and reading first would be wasted.
		transact = b.writeIfNeeded
		if err == nil {
			transact = b.write
			err = b.spawn(ctx, opts, &run, pass.workers)
		}
		switch e := err.(type) { //nolint:errorlint // an error that is joined to a failure of the board ends the pass
		case nil:
			pass.Started = append(pass.Started, run)
		case *HeldError:
			pass.Refused = append(pass.Refused, e)
		case *StartError:
			pass.Failed = append(pass.Failed, e)
		default:
			return err
		}
	}
	return nil
}

// claimNext tries to claim the first task that is queued behind last, and sets
// last to that task. It returns [ErrNotFound] at the end of the queue.
func (b *Board) claimNext(ctx context.Context, last *Task, by starter, transact transactFunc) (run Run, err error) {
	after := *last
	err = transact(ctx, func(t *tx) error {
		next := t.tasks(nextOfSamePriority, t.clockArg(), by == byFunction, -after.Priority, after.id)
		if len(next) == 0 {
			next = t.tasks(nextOfLowerPriority, t.clockArg(), by == byFunction, -after.Priority)
		}
		if len(next) == 0 {
			return ErrNotFound
		}
		*last = next[0]
		// A queued task has no current run, so admit cannot change its status.
		if err := t.admit(&next[0], func() error { return nil }); err != nil {
			return err
		}
		run = t.openRun(&next[0], by, "")
		return nil
	})
	return run, err
}

func (b *Board) spawn(ctx context.Context, opts DispatchOptions, run *Run, w *workers) error {
	if opts.Spawn != nil {
		return b.callSpawnFunc(ctx, opts.Spawn, run)
	}
	cmd := &exec.Cmd{Path: run.Command[0], Args: run.Command, Dir: run.Dir}
	if opts.Stdout != nil {
		cmd.Stdout = opts.Stdout
	}
	if opts.Stderr != nil {
		cmd.Stderr = opts.Stderr
	}
	keeping := keeper.Options{Service: true, SearchPath: true, HoldDaemons: opts.HoldDaemons}
	started, err := b.launch(ctx, run, cmd, keeping, new(jobcontrol.Job))
	if err == nil {
		w.watch(func() error {
			_, _, err := started.wait(ctx, keeper.Order{Draining: true})
			return err
		})
	}
	return err
}

func (b *Board) callSpawnFunc(ctx context.Context, spawnFunc SpawnFunc, run *Run) error {
	pid, err := spawnFunc(ctx, *run)
	// A claim that is not followed up would hold its task.
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		return b.giveBack(ctx, run, err)
	}
	spawn, err := guard.NewSpawn(pid)
	if err != nil {
		// A worker may be running, so the claim is kept.
		return &StartError{Task: run.Task, Err: err}
	}
	spawn.Recorded = b.opts.Now()
	spawn.Token = run.token
	run.Spawns = append(run.Spawns, spawn)
	return b.RecordSpawn(ctx, run.ID, spawn)
}
