package board

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// expire looks into every open run, or those of one task. It gives back the
// claims of workers that are gone, and stops workers that are overdue.
func (b *Board) expire(ctx context.Context, only string) error {
	var names []string
	err := b.read(ctx, func(t *tx) error {
		var name string
		t.rows(`SELECT DISTINCT name FROM runs INDEXED BY unsettled_runs JOIN tasks ON tasks.id = task
			WHERE settled = 0 AND ended = 0 AND ? IN ('', name)`, []any{only},
			func() { names = append(names, name) }, &name)
		return nil
	})
	if err != nil {
		return err
	}
	var overdue []Run
	for _, name := range names {
		err := b.change(ctx, name, func(t *tx, task *Task) error {
			for _, r := range t.history(task) {
				if r.Open() && t.review(task, r) {
					overdue = append(overdue, r.Run)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// No lock is held meanwhile: a worker may want the board to sign off.
	b.stop(ctx, overdue)
	for _, r := range overdue {
		if err := b.changeRun(ctx, r.ID, lookAgain); err != nil {
			return err
		}
	}
	return nil
}

// review does what an open run calls for, and reports whether its worker is
// to be stopped.
func (t *tx) review(task *Task, r judged) (stop bool) {
	expired := !t.now.Before(r.Expires)
	verified := slices.ContainsFunc(r.verdict, isVerified)
	overdue := t.overdue(r.Run)
	switch {
	case r.verdict.Allowed():
		if !t.awaitsResult(task, r) {
			t.end(task, &r.Run, Crashed, "")
		}
	case verified && overdue != "":
		// What outlived KILL is stuck in the kernel, or not ours to signal.
		// Waiting for it on every pass would hold up all other tasks.
		if t.now.Sub(r.survived) < t.opts.TTL {
			return false
		}
		t.logOnce(task, r.ID, EventStopping, overdue)
		return true
	case verified && expired:
		t.exec("UPDATE runs SET expires = ? WHERE id = ?", stamp(t.now.Add(t.opts.TTL)), r.ID)
		t.log(task, r.ID, EventExtended, "")
	case expired || overdue != "":
		t.logOnce(task, r.ID, EventHeld, brief(r.verdict.Holders()[0]))
	}
	return false
}

// overdue says why an open run has had its time, or returns "".
func (t *tx) overdue(r Run) string {
	switch {
	case r.MaxRuntime > 0 && t.now.Sub(r.Claimed) >= r.MaxRuntime:
		return r.pastLimit()
	case !t.now.Before(r.Expires) && t.now.Sub(r.Heartbeat) >= t.opts.Silence && !t.mayHaveSlept(r):
		return fmt.Sprintf("no heartbeat for %v", t.opts.Silence)
	}
	return ""
}

// mayHaveSlept reports whether the silence may be the whole machine's, as after
// a suspend: the claimer that sends the heartbeats lives, and nobody has seen
// the claim expire since the last. It gets one extension to be heard in.
func (t *tx) mayHaveSlept(r Run) bool {
	return r.Gated && r.Expires.Sub(r.Heartbeat) <= t.opts.TTL && !t.claimerGone(r)
}

func (r Run) pastLimit() string { return fmt.Sprintf("past its maximum runtime of %v", r.MaxRuntime) }

// lookAgain ends a run whose worker was signalled, unless something survived.
func lookAgain(t *tx, task *Task, r *Run) error {
	switch holders := t.judge(r, t.now).Holders(); {
	case !r.Open(): // its claimer saw the worker die, and was quicker
	case len(holders) == 0:
		t.end(task, r, TimedOut, t.overdue(*r))
	default:
		t.exec("UPDATE runs SET survived = ? WHERE id = ?", stamp(t.now), r.ID)
		t.logOnce(task, r.ID, EventHeld, brief(holders[0])+" after KILL")
	}
	return nil
}

// killWait is how long a process is given to disappear after KILL.
const killWait = 2 * time.Second

// stop sends TERM to the verified spawns of the runs, and KILL to those that
// outlast the grace period. Only another look tells whether that worked.
func (b *Board) stop(ctx context.Context, runs []Run) {
	b.signal(ctx, runs, syscall.SIGTERM, b.opts.Grace)
	b.signal(ctx, runs, syscall.SIGKILL, killWait)
}

func (b *Board) signal(ctx context.Context, runs []Run, sig syscall.Signal, wait time.Duration) {
	var signalled []Run
	for _, r := range runs {
		for _, f := range b.judge(&r, b.opts.Now()) {
			if ctx.Err() == nil && isVerified(f) && guard.Signal(r.Run, f.Spawn, sig) == nil {
				signalled = append(signalled, r)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	// Not only the verified count: a dying member loses its token first.
	for _, r := range signalled {
		for ctx.Err() == nil && !b.judge(&r, b.opts.Now()).Allowed() {
			sleep(ctx, pollEvery)
		}
	}
}

func isVerified(f guard.Finding) bool { return f.State == guard.Verified }
