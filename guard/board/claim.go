package board

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// Claim opens a run of a task that is queued at the door. If an earlier worker
// may be alive, it changes nothing but the log and returns a [*HeldError].
//
// Start the worker with [Run.Environ], then call [Board.RecordSpawn]; if it
// cannot be started, call [Board.Finish]. Until one of the two is called the
// task is held, even if this process dies, for nobody else can know what it
// has started.
func (b *Board) Claim(ctx context.Context, name string, door Door) (run Run, err error) {
	err = b.change(ctx, name, func(t *tx, task *Task) (err error) {
		run, err = t.claimAt(task, door, byCaller)
		return err
	})
	if err != nil {
		return Run{}, err
	}
	return run, nil
}

// claimAt lets a Running task through to the rule, which names its holder or
// finds that it has crashed.
func (t *tx) claimAt(task *Task, door Door, by starter) (Run, error) {
	if task.Door != door || task.Status == Blocked || task.Status == Done {
		return Run{}, task.wrongStatus(fmt.Sprintf("at the %s door", door))
	}
	return t.claim(task, by)
}

// claim is the only way to a new run.
func (t *tx) claim(task *Task, by starter) (Run, error) {
	history := t.history(task)
	if holders := t.holders(task, history); len(holders) > 0 {
		for _, f := range holders {
			t.logOnce(task, f.Run, EventRefused, brief(f))
		}
		return Run{}, &HeldError{Task: task.Name, Holders: holders}
	}
	for _, past := range history {
		if past.Open() {
			t.end(task, &past.Run, Crashed, "")
		} else {
			t.settle(&past.Run, past.verdict)
		}
	}

	r := Run{
		Run:  guard.Run{Local: true, Claimed: t.now, MaxRuntime: task.MaxRuntime, Claimer: t.self, Gated: by.gated()},
		Task: task.Name, Door: task.Door, Command: task.Command, Dir: task.Dir, Params: task.Params,
		Heartbeat: t.now, Expires: t.now.Add(t.opts.TTL),
		board: t.path, token: rand.Text(), starter: by,
	}
	r.ID = t.exec(`INSERT INTO runs (task, door, starter, command, dir, params, max_runtime, token,
			claimer_pid, claimer_boot, claimer_namespace, claimer_ticks, claimer_inode, claimed, heartbeat, expires)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		task.id, r.Door, by, argv(r.Command), blob(r.Dir), params(r.Params), r.MaxRuntime, r.token,
		t.self.PID, t.self.Boot, t.self.Namespace, t.self.StartTicks, t.self.Inode,
		stamp(r.Claimed), stamp(r.Heartbeat), stamp(r.Expires))
	t.move(task, Running, r.ID, "")
	t.log(task, r.ID, EventClaimed, fmt.Sprintf("at the %s door, by PID %d", r.Door, t.self.PID))
	return r, nil
}

// brief names a holder in words that stay the same while it does: the reason
// may name a member of its group, and those come and go.
func brief(f guard.Finding) string {
	if f.Spawn.PID == 0 {
		return f.Reason
	}
	return fmt.Sprintf("PID %d is %s", f.Spawn.PID, f.State)
}

// A judged run comes with what the rule says of it.
type judged struct {
	Run
	verdict guard.Verdict
}

// history judges the task's runs that are not settled. A run is settled once
// it has ended and all its spawns are proven gone, and is never read again.
func (t *tx) history(task *Task) []judged {
	var history []judged
	for _, r := range t.runs(task, notGone, "task = ? AND settled = 0", task.id) {
		history = append(history, judged{r, t.judge(&r, t.now)})
	}
	return history
}

func (b *Board) judge(r *Run, now time.Time) guard.Verdict {
	run := r.Run
	// A SpawnFunc's worker can finish its run before the dispatcher has
	// recorded its PID. Until then the run counts as open.
	if r.starter == byFunction && len(r.Spawns) == 0 && r.Outcome != NotStarted {
		run.Ended = time.Time{}
	}
	return guard.Decide([]guard.Run{run}, now, b.look)
}

// holders returns all that forbids a new run of the task.
func (t *tx) holders(task *Task, history []judged) (holders []guard.Finding) {
	for _, r := range history {
		holders = append(holders, r.verdict.Holders()...)
		if t.awaitsResult(task, r) {
			holders = append(holders, guard.Finding{Run: r.ID, State: guard.Unverified,
				Reason: fmt.Sprintf("its worker has exited, and PID %d has yet to record the result", r.Claimer.PID)})
		}
	}
	return holders
}

// awaitsResult reports whether the worker is gone but its claimer may still
// say how it went. To start again in that moment would repeat finished work.
func (t *tx) awaitsResult(task *Task, r judged) bool {
	return task.Run == r.ID && r.verdict.Allowed() && t.now.Before(r.Expires) && !t.claimerGone(r.Run)
}

// claimerGone puts the question as the rule knows it: a gated run with no
// spawn is free exactly when its claimer is gone.
func (t *tx) claimerGone(r Run) bool {
	claim := guard.Run{Local: true, Claimed: r.Claimed, Claimer: r.Claimer, Gated: true}
	return t.judge(&Run{Run: claim}, t.now).Allowed()
}

// settle notes which spawns of an ended run are gone.
func (t *tx) settle(r *Run, verdict guard.Verdict) {
	settled := true
	for i, f := range verdict {
		if !f.State.Gone() {
			settled = false
		} else if len(r.spawnIDs) > 0 {
			t.exec("UPDATE spawns SET gone = ? WHERE id = ?", f.State, r.spawnIDs[i])
		}
	}
	if settled {
		t.exec("UPDATE runs SET settled = 1 WHERE id = ?", r.ID)
	}
}
