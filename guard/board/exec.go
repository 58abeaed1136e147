package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/redhanded-go/redhanded/drain"
)

// ExecOptions are the settings of one [Board.Exec].
type ExecOptions struct {
	// Wait is how long to keep trying while the task is held.
	Wait time.Duration
	// MaxRuntime, unless zero, takes the place of the task's for this run.
	MaxRuntime time.Duration
	// Foreground is for a program that stands in for its command: it passes on
	// signals and the terminal, as [drain.Foreground] describes.
	Foreground bool
}

// A Result is how a command that was started by [Board.Exec] ended.
type Result struct {
	Run      int64
	Outcome  Outcome
	ExitCode int // 128+N after signal N
}

// waitPollEvery paces the claims of an Exec that waits.
const waitPollEvery = 50 * time.Millisecond

// Exec runs a command as the task's worker, and waits for it: flock with a
// memory. The task is added if it is new, with no Command, so that the board's
// dispatcher leaves it alone. It is claimed whatever its status, unless that is
// Blocked ([ErrStatus]); failures never block it. When ctx is done the command
// is stopped.
//
// A command that fails is a Result, not an error. The error is a [*HeldError]
// for a refusal, and a [*StartError] if the command could not be started.
func (b *Board) Exec(ctx context.Context, name string, cmd *exec.Cmd, opts ExecOptions) (Result, error) {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return Result{}, &StartError{Task: name, Err: err}
	}
	work := Task{Name: name, Door: ReadyDoor, Command: cmd.Args, Dir: dir, MaxRuntime: opts.MaxRuntime}
	if err := work.validate(); err != nil {
		return Result{}, err
	}
	if opts.Wait < 0 {
		return Result{}, fmt.Errorf("%w: a time to wait cannot be negative", ErrInvalid)
	}
	if cmd.Err != nil {
		return Result{}, &StartError{Task: name, Err: cmd.Err}
	}
	run, err := b.claimWithin(ctx, work, opts.Wait)
	if err != nil {
		return Result{}, err
	}

	// What the command leaves in its group is not killed: it holds the task.
	how := []drain.Option{drain.NoKill()}
	if opts.Foreground {
		how = append(how, drain.Foreground())
	}
	result := Result{Run: run.ID}
	detached := context.WithoutCancel(ctx)
	wait, err := b.launch(detached, &run, cmd, func(cmd *exec.Cmd) (waitFunc, error) {
		execution, err := drain.Start(detached, cmd, how...)
		return func() error {
			exit, err := execution.Wait()
			result.ExitCode = exit.ExitCode
			return err
		}, err
	})
	if err != nil {
		return Result{}, err
	}
	result.Outcome, err = b.supervise(ctx, run, wait)
	return result, err
}

func (b *Board) claimWithin(ctx context.Context, work Task, wait time.Duration) (Run, error) {
	deadline := time.Now().Add(wait)
	for first := true; ; first = false {
		run, err := b.claimFor(ctx, work)
		if _, held := errors.AsType[*HeldError](err); !held || !first && time.Now().After(deadline) {
			return run, err
		}
		// Under cron there may be no dispatcher to stop an overdue orphan.
		if err := b.expire(ctx, work.Name); err != nil {
			return Run{}, err
		}
		sleep(ctx, min(waitPollEvery, time.Until(deadline)))
	}
}

func (b *Board) claimFor(ctx context.Context, work Task) (run Run, err error) {
	err = b.write(ctx, func(t *tx) error {
		task, err := t.task(work.Name)
		if err != nil {
			task = Task{Name: work.Name, Door: work.Door}
			t.add(&task)
		}
		if task.Status == Blocked {
			return task.wrongStatus("free to run")
		}
		// These are for the run alone: claim does not store them in the task.
		task.Command, task.Dir = work.Command, work.Dir
		task.MaxRuntime = cmp.Or(work.MaxRuntime, task.MaxRuntime)
		run, err = t.claim(&task, byExec)
		return err
	})
	return run, err
}
