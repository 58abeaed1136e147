package board

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
)

// Block keeps a task from being claimed until [Board.Unblock] is called. A worker
// keeps running, but its result no longer changes the task.
func (b *Board) Block(ctx context.Context, name, reason string) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		t.block(task, reason)
		return nil
	})
}

func (t *tx) block(task *Task, reason string) {
	t.move(task, Blocked, reason)
	t.log(task, 0, EventBlocked, reason)
}

// Unblock queues a blocked task at its door, and resets its count of failures.
// The task still cannot be claimed while an earlier worker is alive.
func (b *Board) Unblock(ctx context.Context, name string) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		if task.Status != Blocked {
			return task.wrongStatus(string(Blocked))
		}
		task.forgetFailures()
		t.requeue(task, "")
		t.log(task, 0, EventUnblocked, "")
		return nil
	})
}

// Complete marks a task Done. A worker keeps running, as after [Board.Block].
func (b *Board) Complete(ctx context.Context, name string) error {
	return b.complete(ctx, name, Done)
}

// RequestReview is like [Board.Complete], but queues the task at the review door.
func (b *Board) RequestReview(ctx context.Context, name string) error {
	return b.complete(ctx, name, Review)
}

func (b *Board) complete(ctx context.Context, name string, status Status) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		if status == Review {
			task.Door = ReviewDoor
		}
		task.forgetFailures()
		t.move(task, status, "")
		t.log(task, 0, EventCompleted, string(status))
		return nil
	})
}

// A Change is what [Board.Set] changes. A field that is not nil replaces the
// task's field of the same name.
type Change struct {
	// Params are merged into the task's. An empty value removes its key.
	Params      map[string]string
	MaxRuntime  *time.Duration
	Priority    *int
	MaxFailures *int
	RetryDelay  *time.Duration
	Lease       *time.Duration
}

// Set changes the settings for a task's later runs. A run keeps the settings
// with which it was claimed.
func (b *Board) Set(ctx context.Context, name string, c Change) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		merged := make(map[string]string)
		maps.Copy(merged, task.Params)
		var changes []string
		for _, key := range slices.Sorted(maps.Keys(c.Params)) {
			merged[key] = c.Params[key]
			if merged[key] == "" {
				delete(merged, key)
			}
			changes = append(changes, key+"="+c.Params[key])
		}
		task.Params = merged
		changes = slices.Concat(changes,
			replace(&task.MaxRuntime, c.MaxRuntime, "maximum runtime"),
			replace(&task.Priority, c.Priority, "priority"),
			replace(&task.MaxFailures, c.MaxFailures, "maximum failures"),
			replace(&task.RetryDelay, c.RetryDelay, "retry delay"),
			replace(&task.Lease, c.Lease, "lease"))
		if err := task.validate(); err != nil {
			return err
		}
		t.define(task)
		t.log(task, 0, EventChanged, strings.Join(changes, ", "))
		return nil
	})
}

// replace sets a field unless value is nil, and describes the change.
func replace[T int | time.Duration](field, value *T, name string) []string {
	if value == nil {
		return nil
	}
	*field = *value
	return []string{fmt.Sprint(name, " ", *value)}
}

// Reclaim stops the task's workers and their descendants, whatever the task's
// status, and queues the task again if it is running. It sends SIGTERM, and
// SIGKILL after the grace period. A worker on another machine is stopped by its
// keeper, or by a dispatcher on that machine.
//
// A process that survives, or that cannot be verified and so gets no signal,
// still holds the task. The error is then a [*HeldError].
func (b *Board) Reclaim(ctx context.Context, name string) error {
	// The task is taken from its run first, so that the worker's death does not
	// count as a failure.
	var runs []Run
	var remote []int64
	err := b.change(ctx, name, func(t *tx, task *Task) error {
		runs = nil
		remote = nil
		status := Status(task.Door)
		for _, r := range t.history(task) {
			runs = append(runs, r.Run)
			if r.remote {
				t.exec(requestStop, r.ID)
			}
			if r.remote && !t.isSilent(r) {
				remote = append(remote, r.ID)
			}
			if r.ID == task.Run && r.resume != "" {
				status = r.resume
			}
		}
		t.log(task, task.Run, EventReclaimed, "")
		if task.Status == Running {
			t.move(task, status, string(Reclaimed))
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.stop(ctx, runs)
	b.awaitSettled(ctx, name, remote)
	return b.change(ctx, name, func(t *tx, task *Task) error {
		held := &HeldError{Task: name}
		for _, r := range t.history(task) {
			switch {
			case !slices.ContainsFunc(runs, func(old Run) bool { return old.ID == r.ID }): // It was claimed since.
			case !r.verdict.Allowed():
				held.Holders = append(held.Holders, r.verdict.Holders()...)
			case r.Open() && !r.remote:
				t.end(task, &r.Run, ending{outcome: Reclaimed})
			default:
				t.conclude(task, r)
			}
		}
		if len(held.Holders) > 0 {
			return held
		}
		return nil
	})
}

// awaitSettled gives other machines time to stop and settle the given runs.
func (b *Board) awaitSettled(ctx context.Context, name string, ids []int64) {
	ctx, cancel := context.WithTimeout(ctx, 3*sharedBeat+b.opts.Grace+keeper.KillWait)
	defer cancel()
	for waiting := len(ids) > 0; waiting && ctx.Err() == nil; {
		sleep(ctx, waitPollEvery)
		// The caller's next transaction reports a lasting error.
		_ = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
			awaited := func(r Run) bool { return slices.Contains(ids, r.ID) }
			waiting = slices.ContainsFunc(t.runRows(task, unsettledRuns, task.id), awaited) || t.err != nil
			return nil
		}))
	}
}

// ForceRelease frees a task without proof that its workers are gone. It ends the
// task's open runs and forgets their processes, and sends no signal. If a worker
// is alive, the task can get a second worker. The reason is required, and is
// logged with each holder that was overridden.
func (b *Board) ForceRelease(ctx context.Context, name, reason string) error {
	return b.forceRelease(ctx, name, reason, func(judged) bool { return true })
}

// ForceReleaseMachine is like [Board.ForceRelease], but releases every run of a
// machine that is lost. The board also forgets the machine, so that another
// machine can take its name. The error is [ErrNotFound] if the board does not
// know the machine.
func (b *Board) ForceReleaseMachine(ctx context.Context, machine, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return errNoReason
	}
	if b.machine == nil {
		return fmt.Errorf("%w: only a PostgreSQL board has machines", ErrInvalid)
	}
	var names []string
	err := b.read(ctx, func(t *tx) error {
		names = column[string](t, tasksOfMachine, machine)
		if len(names) == 0 && !t.row(bootsOfMachine, []any{machine}, new(string), new(int64), new(int64)) {
			return fmt.Errorf("machine %q is %w", machine, ErrNotFound)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := b.forceRelease(ctx, name, reason, func(r judged) bool { return r.Machine == machine }); err != nil {
			return err
		}
	}
	return b.write(ctx, func(t *tx) error {
		t.exec(forgetMachine, machine)
		return nil
	})
}

var errNoReason = fmt.Errorf("%w: a forced release needs a reason", ErrInvalid)

func (b *Board) forceRelease(ctx context.Context, name, reason string, selected func(judged) bool) error {
	if strings.TrimSpace(reason) == "" {
		return errNoReason
	}
	return b.change(ctx, name, func(t *tx, task *Task) error {
		history := slices.DeleteFunc(t.history(task), func(r judged) bool { return !selected(r) })
		detail := reason
		for _, f := range t.holders(task, history) {
			detail += "; overrides " + f.String()
		}
		t.log(task, task.Run, EventReleased, detail)
		for _, r := range history {
			e := ending{outcome: Released, detail: reason}
			if r.file.Result != nil { // A result that is waiting on this machine must not be lost.
				e = r.unreportedEnding()
			}
			t.release(task, &r.Run, e)
		}
		return nil
	})
}
