package board

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Block keeps a task from being claimed until [Board.Unblock]. A worker goes
// on, and its run stays open, but no longer speaks for the task.
func (b *Board) Block(ctx context.Context, name, reason string) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		t.block(task, reason)
		return nil
	})
}

func (t *tx) block(task *Task, reason string) {
	t.move(task, Blocked, 0, reason)
	t.log(task, 0, EventBlocked, reason)
}

// Unblock queues a blocked task at its door, and forgets its failures. It
// cannot be claimed while an earlier worker lives.
func (b *Board) Unblock(ctx context.Context, name string) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		if task.Status != Blocked {
			return task.wrongStatus(string(Blocked))
		}
		task.Failures = 0
		t.requeue(task, "")
		t.log(task, 0, EventUnblocked, "")
		return nil
	})
}

// Complete marks a task Done. A worker goes on, as after [Board.Block].
func (b *Board) Complete(ctx context.Context, name string) error {
	return b.complete(ctx, name, Done)
}

// RequestReview is [Board.Complete], but queues the task at the review door.
func (b *Board) RequestReview(ctx context.Context, name string) error {
	return b.complete(ctx, name, Review)
}

func (b *Board) complete(ctx context.Context, name string, status Status) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		if status == Review {
			task.Door = ReviewDoor
		}
		task.Failures = 0
		t.move(task, status, 0, "")
		t.log(task, 0, EventCompleted, string(status))
		return nil
	})
}

// A Change is what [Board.Set] alters.
type Change struct {
	// Params are merged into the task's. An empty value removes its key.
	Params map[string]string
	// MaxRuntime, unless nil, replaces the task's.
	MaxRuntime *time.Duration
}

// Set changes what a task's later runs get. A run keeps what it was claimed with.
func (b *Board) Set(ctx context.Context, name string, c Change) error {
	return b.change(ctx, name, func(t *tx, task *Task) error {
		merged := make(map[string]string)
		maps.Copy(merged, task.Params)
		var changes []string
		for _, key := range slices.Sorted(maps.Keys(c.Params)) {
			if merged[key] = c.Params[key]; merged[key] == "" {
				delete(merged, key)
			}
			changes = append(changes, key+"="+c.Params[key])
		}
		task.Params = merged
		if c.MaxRuntime != nil {
			task.MaxRuntime = *c.MaxRuntime
			changes = append(changes, fmt.Sprintf("maximum runtime %v", task.MaxRuntime))
		}
		if err := task.validate(); err != nil {
			return err
		}
		t.define(task)
		t.log(task, 0, EventChanged, strings.Join(changes, ", "))
		return nil
	})
}

// Reclaim takes a running task from its run and queues it again, and stops
// every verified worker of the task, whatever its status: TERM, the grace
// period, KILL. If one survives, or cannot be verified and so gets no signal,
// it still holds the task, and the error is a [*HeldError].
func (b *Board) Reclaim(ctx context.Context, name string) error {
	// The task is taken first, or the worker's death would count as its failure.
	var runs []Run
	err := b.change(ctx, name, func(t *tx, task *Task) error {
		for _, r := range t.history(task) {
			runs = append(runs, r.Run)
		}
		t.log(task, task.Run, EventReclaimed, "")
		if task.Status == Running {
			t.requeue(task, string(Reclaimed))
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.stop(ctx, runs)
	return b.change(ctx, name, func(t *tx, task *Task) error {
		held := &HeldError{Task: name}
		for _, r := range t.history(task) {
			switch {
			case !slices.ContainsFunc(runs, func(old Run) bool { return old.ID == r.ID }): // claimed since
			case !r.verdict.Allowed():
				held.Holders = append(held.Holders, r.verdict.Holders()...)
			case r.Open():
				t.end(task, &r.Run, Reclaimed, "")
			}
		}
		if len(held.Holders) > 0 {
			return held
		}
		return nil
	})
}

// ForceRelease is the one way around the rule: it ends the task's open runs
// and forgets all its workers, without proof and without a signal. If one
// lives, the task can get a second. The reason is required, and is logged with
// each holder that was overridden.
func (b *Board) ForceRelease(ctx context.Context, name, reason string) error {
	if strings.TrimSpace(reason) == "" {
		return fmt.Errorf("%w: a forced release needs a reason", ErrInvalid)
	}
	return b.change(ctx, name, func(t *tx, task *Task) error {
		history := t.history(task)
		detail := reason
		for _, f := range t.holders(task, history) {
			detail += "; overrides " + f.String()
		}
		t.log(task, task.Run, EventReleased, detail)
		for _, r := range history {
			if r.Open() {
				t.end(task, &r.Run, Released, reason)
			}
			t.exec("UPDATE spawns SET gone = 'released' WHERE run = ? "+notGone, r.ID)
			t.exec("UPDATE runs SET settled = 1 WHERE id = ?", r.ID)
		}
		return nil
	})
}
