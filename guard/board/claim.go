package board

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
)

// Claim opens a run of a task that is queued at the door, even if the task is
// waiting for a retry. If an earlier worker may be alive, Claim only logs the
// refusal and returns a [*HeldError].
//
// Start the worker with [Run.Environ], and then call [Board.RecordSpawn]. If the
// worker cannot be started, call [Board.Finish]. Until one of the two is called,
// the task is held even if this process dies, because no other process can know
// what this process has started.
func (b *Board) Claim(ctx context.Context, name string, door Door) (run Run, err error) {
	if err := b.mayClaim(ctx); err != nil {
		return Run{}, err
	}
	err = b.write(ctx, func(t *tx) error {
		task, err := t.task(taskToClaim, name)
		if err != nil {
			return err
		}
		// A Running task is admitted, so that its holder is named or its crash is found.
		err = t.admit(&task, func() error {
			if task.Door != door || task.Status == Blocked || task.Status == Done {
				return task.wrongStatus(fmt.Sprintf("at the %s door", door))
			}
			return nil
		})
		if err == nil {
			run = t.openRun(&task, byCaller, "")
		}
		return err
	})
	if err != nil {
		return Run{}, err
	}
	return run, nil
}

// admit returns nil if the task may get a new run, and closes its earlier runs.
// Every claim calls it. It calls checkStatus both before and after closing the
// runs, because their results can change the status.
func (t *tx) admit(task *Task, checkStatus func() error) error {
	if err := checkStatus(); err != nil {
		return err
	}
	history := t.history(task)
	if holders := t.holders(task, history); len(holders) > 0 {
		for _, f := range holders {
			t.logOnce(task, f.Run, EventRefused, brief(f))
		}
		return &HeldError{Task: task.Name, Holders: holders}
	}
	for _, past := range history {
		t.conclude(task, past)
	}
	return checkStatus()
}

// openRun inserts a run for a task that admit has accepted.
func (t *tx) openRun(task *Task, by starter, resume Status) Run {
	r := Run{
		Run: guard.Run{
			ID: t.nextRun, Local: true, Claimed: t.now, MaxRuntime: task.MaxRuntime, Claimer: t.self, Gated: by.gated(),
		},
		Task: task.Name, Door: task.Door, Command: task.Command, Dir: task.Dir, Params: task.Params,
		Heartbeat: t.now, Expires: t.now.Add(t.opts.TTL), Machine: t.machineName(),
		board: t.Board, token: rand.Text(), starter: by, kept: by.gated(), resume: resume,
	}
	if !t.mayWrite() {
		return r
	}
	if r.kept {
		// The lock is taken before the commit, so that a free lock always means
		// that the claimer is gone or has given up.
		var err error
		r.lock, err = t.runFile(r.token).Create(t.fileLike)
		t.fail(err)
		if t.machine != nil {
			r.lease = task.Lease
		}
	}
	t.claimed = &r
	t.execTogether(
		statement{insertRun, []any{
			r.ID, task.id, r.Door, by, argv(r.Command), blob(r.Dir), params(r.Params), r.MaxRuntime, r.token,
			t.self.PID, t.self.Boot, t.self.Namespace, t.self.StartTicks, t.self.Inode,
			stamp(r.Claimed), stamp(r.Heartbeat), stamp(r.Expires), r.kept, r.resume, r.Machine, r.lease,
		}},
		t.moveStatement(task, Running, r.ID, ""),
		t.logStatement(task, r.ID, EventClaimed, fmt.Sprintf("at the %s door, by PID %d", r.Door, t.self.PID)))
	return r
}

// abandon gives up a claim whose transaction has failed. If the claim may have
// been committed after all, this process remembers that it started no worker.
func (b *Board) abandon(r *Run, mayExist bool) {
	if r.kept {
		r.lock.Close()
		b.runFile(r.token).Remove()
	} else if mayExist {
		b.abandoned.Store(r.token, true)
	}
}

func (b *Board) runFile(token string) keeper.File { return keeper.File(b.runFiles + token) }

// brief describes a holder in words that stay the same while it holds the task.
// The finding's reason may name a descendant or a time, and those change.
func brief(f guard.Finding) string {
	switch {
	case f.Spawn.PID != 0:
		return fmt.Sprintf("PID %d is %s", f.Spawn.PID, f.State)
	case !f.Heard.IsZero():
		return fmt.Sprintf("it is on machine %q", f.Machine)
	}
	return f.Reason
}

// conclude ends and settles a run that no longer holds its task.
func (t *tx) conclude(task *Task, r judged) {
	switch {
	case r.remote && slices.ContainsFunc(r.verdict, func(f guard.Finding) bool { return f.Waived }):
		t.release(task, &r.Run, ending{outcome: Crashed, detail: "its lease expired, and the task was taken over"})
	case r.Open():
		t.end(task, &r.Run, r.unreportedEnding())
	default:
		t.settle(task, r)
	}
}

// unreportedEnding returns the ending of a run whose claimer has not recorded one.
func (r judged) unreportedEnding() ending {
	switch {
	case r.file.Result != nil:
		return r.endingOf(*r.file.Result)
	case r.file.ServiceStopping:
		return r.endingOf(keeper.Result{Cause: keeper.ServiceStopped})
	case r.keeper.PID != 0:
		// This counts as a failure, or a task that takes its dispatcher and its
		// keeper down would be started forever.
		return ending{outcome: Crashed, detail: "its keeper was killed", failure: true}
	}
	return ending{outcome: Crashed}
}

// settle records which spawns of an ended run are gone, and settles the run if
// all of them are.
func (t *tx) settle(task *Task, r judged) {
	settled := true
	for i, f := range r.verdict {
		if !f.State.Gone() {
			settled = false
		} else if len(r.spawnIDs) > 0 {
			t.exec(markSpawnGone, f.State, r.spawnIDs[i])
		}
	}
	if !settled {
		return
	}
	if r.file.Daemons != "" {
		t.log(task, r.ID, EventLetGo, r.file.Daemons)
	}
	t.markSettled(task, &r.Run, string(guard.Dead))
}

// release ends a run and settles it without proof that its processes are gone.
func (t *tx) release(task *Task, r *Run, e ending) {
	if r.Open() {
		t.end(task, r, e)
	}
	t.markSettled(task, r, string(Released))
}

func (t *tx) markSettled(task *Task, r *Run, gone string) {
	t.execTogether(statement{markAllGone, []any{gone, r.ID}}, statement{setSettled, []any{true, r.ID}})
	t.wake = t.wake || task.queued()
	if r.kept && r.Machine == t.machineName() {
		t.unused = append(t.unused, t.runFile(r.token))
	}
}
