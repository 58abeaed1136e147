package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

// ExecOptions are the settings of one call of [Board.Exec].
type ExecOptions struct {
	// Wait is how long to keep trying while the task is held.
	Wait time.Duration
	// MaxRuntime, unless it is zero, replaces the task's for this run.
	MaxRuntime time.Duration
	// Foreground is for a program that runs the command on its caller's behalf,
	// as flock does. The program then passes signals and the terminal on to the
	// command, and stops when Ctrl-Z stops the command.
	Foreground bool
	// HoldDaemons makes every descendant of the command hold the task. Otherwise,
	// if the command succeeds, descendants that have moved to a session of their
	// own are let go.
	HoldDaemons bool
	// Lease, unless it is zero, replaces the task's for this run. See [Task].Lease.
	Lease time.Duration
}

// A Result says how a command that [Board.Exec] started has ended.
type Result struct {
	Run      int64
	Outcome  Outcome
	ExitCode int // 128+N after signal N
}

// waitPollEvery paces the claims of an Exec that waits.
const waitPollEvery = 50 * time.Millisecond

// Exec runs a command as the task's worker, under a keeper, and waits for it to
// exit. Descendants that the command leaves keep holding the task. When ctx is
// done, the command and its descendants are stopped. Exec sets cmd.Process and
// cmd.ProcessState.
//
// A new task is added without a Command, so that the board's dispatcher skips
// it. A task is claimed whatever its status, unless it is Blocked, which gives
// [ErrStatus]. Failures under Exec never block a task. If the task has a Command
// of its own, Exec neither removes it from the queue nor queues it again, unless
// cmd is that same command.
//
// A command that fails gives a Result, not an error. The error is a [*HeldError]
// if the claim is refused, and a [*StartError] if the command cannot be started.
func (b *Board) Exec(ctx context.Context, name string, cmd *exec.Cmd, opts ExecOptions) (Result, error) {
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return Result{}, &StartError{Task: name, Err: err}
	}
	work := Task{
		Name: name, Door: ReadyDoor, Command: cmd.Args, Dir: dir, MaxRuntime: opts.MaxRuntime, Lease: opts.Lease,
	}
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

	job := jobcontrol.New(cmd, opts.Foreground)
	defer job.Close()
	// The exit of PID 1 would kill the rest of the tree, and no keeper would be
	// left to tell the board.
	keeping := keeper.Options{HoldDaemons: opts.HoldDaemons, StopLeftovers: opts.Foreground && os.Getpid() == 1}
	w, err := b.launch(ctx, &run, cmd, keeping, job)
	if err != nil {
		return Result{}, err
	}
	exit, outcome, err := w.wait(ctx, keeper.Order{Stop: keeper.Canceled})
	if exit == nil {
		lost := fmt.Errorf("the keeper of task %q was killed, so its command's exit status is unknown", name)
		return Result{Run: run.ID, Outcome: outcome, ExitCode: -1}, errors.Join(lost, err)
	}
	if exit.Cause == keeper.LeaseExpired {
		b.warn(ctx, &run, "the worker was stopped", errors.New(leaseNotRenewed))
	}
	return Result{Run: run.ID, Outcome: outcome, ExitCode: exit.Code}, err
}

// claimWithin tries to claim a task until wait has passed.
func (b *Board) claimWithin(ctx context.Context, work Task, wait time.Duration) (Run, error) {
	deadline := time.Now().Add(wait)
	transact := b.write
	for first := true; ; first = false {
		run, err := b.claimFor(ctx, work, transact)
		_, held := errors.AsType[*HeldError](err)
		unavailable := ctx.Err() == nil && b.db.temporary(err)
		// Even without a wait, a refused claim is tried once more after expire.
		again := held && first || (held || unavailable) && time.Now().Before(deadline)
		if !again {
			return run, err
		}
		// Under cron there may be no dispatcher to stop an overdue worker.
		if _, err := b.expire(ctx, work.Name); err != nil && !b.db.temporary(err) {
			return Run{}, err
		}
		transact = b.writeIfNeeded
		sleep(ctx, min(waitPollEvery, time.Until(deadline)))
	}
}

type transactFunc func(context.Context, func(*tx) error) error

// claimFor claims a task for the command of work, and adds the task if it is new.
func (b *Board) claimFor(ctx context.Context, work Task, transact transactFunc) (run Run, err error) {
	if err := b.mayClaim(ctx); err != nil {
		return Run{}, err
	}
	err = transact(ctx, func(t *tx) error {
		task := t.taskOrNew(taskToClaim, work.Name)
		if task.Status == "" {
			task.Door = work.Door
			t.add(&task)
		}
		err := t.admit(&task, func() error {
			if task.Status == Blocked {
				return task.wrongStatus("free to run")
			}
			return nil
		})
		if err != nil {
			return err
		}
		var resume Status
		isQueuedCommand := task.queued() && slices.Equal(task.Command, work.Command) && task.Dir == work.Dir
		if len(task.Command) > 0 && !isQueuedCommand {
			resume = task.Status
		}
		// These settings are for this run alone. They are not stored in the task.
		task.Command = work.Command
		task.Dir = work.Dir
		task.MaxRuntime = cmp.Or(work.MaxRuntime, task.MaxRuntime)
		task.Lease = cmp.Or(work.Lease, task.Lease)
		run = t.openRun(&task, byExec, resume)
		return nil
	})
	return run, err
}
