package board

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/gate"
)

// A SpawnFunc starts the worker of a run, with [Run.Environ], and returns its
// PID. An error means that nothing was started. The worker or the caller then
// reports with [Board.Heartbeat] and [Board.Finish].
//
// There is no gate: if the dispatcher dies before the PID is recorded, the
// task is held until [Board.ForceRelease].
type SpawnFunc func(ctx context.Context, run Run) (pid int, err error)

// DispatchOptions say how workers are started.
type DispatchOptions struct {
	// Limit is the most workers that Dispatch starts, or that Serve runs at
	// once. Zero is no limit.
	Limit int
	// Spawn starts a worker. If it is nil, the board runs each task's Command
	// in a session of its own, sends its heartbeats, stops it at its maximum
	// runtime, and records its result.
	Spawn SpawnFunc
	// Stdout and Stderr are given to the board's own workers; nil discards.
	// They are files so that a worker can outlive the dispatcher.
	Stdout, Stderr *os.File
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

// workers are the ones that this process watches.
type workers struct {
	errgroup.Group
	running atomic.Int64
	exited  chan struct{} // has a value after an exit
}

func newWorkers() *workers { return &workers{exited: make(chan struct{}, 1)} }

func (w *workers) watch(wait func() error) {
	w.running.Add(1)
	w.Go(func() error {
		err := wait()
		w.running.Add(-1)
		select {
		case w.exited <- struct{}{}:
		default:
		}
		return err
	})
}

// Dispatch makes one pass. First it looks into the open runs: a claim whose
// worker is gone is given back, an expired one with a live worker is extended,
// and a worker that is silent for too long or past its maximum runtime is
// stopped. Then it claims and starts queued tasks, at both doors, oldest first.
//
// The pass is valid even with an error, which is about the board itself.
func (b *Board) Dispatch(ctx context.Context, opts DispatchOptions) (Pass, error) {
	if opts.Limit < 0 {
		return Pass{}, errLimit
	}
	pass := Pass{workers: newWorkers()}
	err := b.expire(ctx, "")
	if err == nil {
		err = b.startQueued(ctx, opts, &pass)
	}
	return pass, err
}

var errLimit = fmt.Errorf("%w: a limit cannot be negative", ErrInvalid)

// Serve dispatches every second, and whenever a worker exits, until ctx is
// done or the board fails. Then it waits for its workers, and does not stop
// them. It starts the board's own workers only: it could not count others.
func (b *Board) Serve(ctx context.Context, opts DispatchOptions) error {
	if opts.Limit < 0 {
		return errLimit
	}
	if opts.Spawn != nil {
		return fmt.Errorf("%w: Serve takes no SpawnFunc; call Dispatch in a loop", ErrInvalid)
	}
	w := newWorkers()
	var err error
	for err == nil {
		if err = b.refill(ctx, opts, w); err == nil {
			select {
			case <-w.exited:
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	}
	if errors.Is(err, ctx.Err()) {
		err = nil
	}
	return errors.Join(err, w.Wait())
}

// refill is one pass of Serve, whose limit counts the workers of earlier ones.
func (b *Board) refill(ctx context.Context, opts DispatchOptions, w *workers) error {
	if err := b.expire(ctx, ""); err != nil {
		return err
	}
	if opts.Limit > 0 {
		if opts.Limit -= int(w.running.Load()); opts.Limit <= 0 {
			return nil
		}
	}
	return b.startQueued(ctx, opts, &Pass{workers: w})
}

func (b *Board) startQueued(ctx context.Context, opts DispatchOptions, pass *Pass) error {
	by := byDispatch
	if opts.Spawn != nil {
		by = byFunction
	}
	// One task at a time, each found by the transaction that claims it.
	for after := int64(0); opts.Limit == 0 || len(pass.Started) < opts.Limit; {
		var run Run
		err := b.write(ctx, func(t *tx) (err error) {
			for _, task := range t.tasks(`WHERE id > ? AND status IN ('ready', 'review') AND (? OR length(command) > 0)
				ORDER BY id LIMIT 1`, after, by == byFunction) {
				after = task.id
				run, err = t.claim(&task, by)
				return err
			}
			return ErrNotFound
		})
		if errors.Is(err, ErrNotFound) {
			break
		}
		if err == nil {
			err = b.spawn(ctx, opts, &run, pass.workers)
		}
		switch e := err.(type) { //nolint:errorlint // one that is joined to a failure of the board must end the pass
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

func (b *Board) spawn(ctx context.Context, opts DispatchOptions, run *Run, w *workers) error {
	// From here on the claim must be followed up, or it would hold the task.
	record := context.WithoutCancel(ctx)
	if opts.Spawn == nil {
		cmd := exec.Command(run.Command[0], run.Command[1:]...)
		cmd.Dir, cmd.SysProcAttr = run.Dir, gate.OwnSession()
		if opts.Stdout != nil {
			cmd.Stdout = opts.Stdout
		}
		if opts.Stderr != nil {
			cmd.Stderr = opts.Stderr
		}
		wait, err := b.launch(record, run, cmd, plainStart)
		if err == nil {
			watched := *run
			w.watch(func() error {
				_, err := b.supervise(record, watched, wait)
				return err
			})
		}
		return err
	}
	pid, err := opts.Spawn(ctx, *run)
	if err != nil {
		return b.giveBack(record, run, err)
	}
	err = b.record(record, run, pid)
	if errors.Is(err, guard.ErrBadPID) {
		// Something may be running, so the claim is kept.
		return &StartError{Task: run.Task, Err: err}
	}
	return err
}
