package board

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// An Outcome is how a run ended. None proves that its processes have exited.
type Outcome string

// The outcomes of a run, with what each does to the task.
const (
	Succeeded   Outcome = "succeeded"    // Done
	NeedsReview Outcome = "needs_review" // queued at the review door

	// These queue it again, or block it after too many in a row.
	Failed     Outcome = "failed"
	NotStarted Outcome = "not_started"
	TimedOut   Outcome = "timed_out"

	// These queue it again, and are not held against it.
	Crashed   Outcome = "crashed" // the worker is gone, and nobody gave a result
	Reclaimed Outcome = "reclaimed"
	Released  Outcome = "released"
)

// starter says who starts a run's worker.
type starter string

const (
	byCaller   starter = "caller"     // of Claim
	byFunction starter = "function"   // a SpawnFunc
	byDispatch starter = "dispatcher" // behind the gate
	byExec     starter = "exec"       // behind the gate
)

// A Run is one claim of a task. It keeps the command and parameters that the
// task had then.
type Run struct {
	guard.Run
	Task      string            `json:"task"`
	Door      Door              `json:"door"`
	Command   []string          `json:"command,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	Params    map[string]string `json:"params,omitempty"`
	Heartbeat time.Time         `json:"heartbeat"` // the last one, or the claim
	Expires   time.Time         `json:"expires"`
	Outcome   Outcome           `json:"outcome,omitempty"`
	Detail    string            `json:"detail,omitempty"`

	board    string
	token    string
	starter  starter
	survived time.Time // when its worker last outlived KILL
	spawnIDs []int64   // the row of each of Spawns
}

const paramPrefix = "GUARD_PARAM_"

// Environ returns the variables to add to the environment of the run's worker:
// GUARD_DB, GUARD_TASK, GUARD_RUN, GUARD_DOOR, GUARD_TOKEN, and
// GUARD_PARAM_key for each parameter.
func (r Run) Environ() []string {
	env := []string{
		"GUARD_DB=" + r.board,
		"GUARD_TASK=" + r.Task,
		"GUARD_RUN=" + strconv.FormatInt(r.ID, 10),
		"GUARD_DOOR=" + string(r.Door),
		guard.TokenVar + "=" + r.token,
	}
	for _, key := range slices.Sorted(maps.Keys(r.Params)) {
		env = append(env, paramPrefix+key+"="+r.Params[key])
	}
	return env
}

// Runs returns every run of a task, oldest first, each with all its spawns.
func (b *Board) Runs(ctx context.Context, name string) (runs []Run, err error) {
	err = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
		// The log's index serves here, and spares each claim another.
		runs = t.runs(task, "", "id IN (SELECT run FROM events WHERE task = ?)", task.id)
		return nil
	}))
	return runs, err
}

// notGone narrows the spawns that runs loads to those that may still live.
const notGone = "AND gone = ''"

func (t *tx) runs(task *Task, spawnsWhere, where string, args ...any) (runs []Run) {
	r := Run{Run: guard.Run{Local: true}, Task: task.Name, board: t.path}
	t.rows(`SELECT id, door, starter, command, dir, params, max_runtime, token,
			claimer_pid, claimer_boot, claimer_namespace, claimer_ticks, claimer_inode,
			claimed, heartbeat, expires, survived, ended, outcome, detail
		FROM runs WHERE `+where+" ORDER BY id", args,
		func() {
			r.Gated = r.starter.gated()
			runs = append(runs, r)
		},
		&r.ID, &r.Door, &r.starter, (*argv)(&r.Command), (*blob)(&r.Dir), (*params)(&r.Params), &r.MaxRuntime, &r.token,
		&r.Claimer.PID, &r.Claimer.Boot, &r.Claimer.Namespace, &r.Claimer.StartTicks, &r.Claimer.Inode,
		(*stamp)(&r.Claimed), (*stamp)(&r.Heartbeat), (*stamp)(&r.Expires), (*stamp)(&r.survived),
		(*stamp)(&r.Ended), &r.Outcome, &r.Detail)
	for i := range runs {
		run := &runs[i]
		var id int64
		var s guard.Spawn
		t.rows(`SELECT id, pid, boot, namespace, ticks, inode, led_group, token, recorded
			FROM spawns WHERE run = ? `+spawnsWhere+" ORDER BY id", []any{run.ID},
			func() { run.Spawns, run.spawnIDs = append(run.Spawns, s), append(run.spawnIDs, id) },
			&id, &s.PID, &s.Boot, &s.Namespace, &s.StartTicks, &s.Inode, &s.Group, &s.Token, (*stamp)(&s.Recorded))
	}
	return runs
}

func (s starter) gated() bool { return s == byDispatch || s == byExec }

// changeRun runs fn on a run and its task in a write transaction.
func (b *Board) changeRun(ctx context.Context, id int64, fn func(*tx, *Task, *Run) error) error {
	return b.write(ctx, func(t *tx) error {
		for _, task := range t.tasks("WHERE id = (SELECT task FROM runs WHERE id = ?)", id) {
			for _, run := range t.runs(&task, notGone, "id = ?", id) {
				return fn(t, &task, &run)
			}
		}
		return fmt.Errorf("run %d is %w", id, ErrNotFound)
	})
}

// speaksFor returns [ErrSuperseded] unless the run may change the task.
func (r *Run) speaksFor(task *Task) error {
	if task.Run != r.ID {
		return fmt.Errorf("run %d of task %q: %w", r.ID, task.Name, ErrSuperseded)
	}
	return nil
}

// RecordSpawn writes down a process that was started for a run, as
// [guard.NewSpawn] describes it; a bare PID is enough, and is then recognised
// by when it started. A run may have several, and one recorded after the run
// has ended holds the task like any other. Recorded defaults to now, and Token
// to the one in [Run.Environ].
func (b *Board) RecordSpawn(ctx context.Context, run int64, s guard.Spawn) error {
	if err := s.Validate(); err != nil {
		return err
	}
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		if err := r.speaksFor(task); err != nil && r.Gated {
			return err // the gate stays shut
		}
		if s.Recorded.IsZero() {
			s.Recorded = t.now
		}
		if s.Token == "" {
			s.Token = r.token
		}
		t.exec(`INSERT INTO spawns (run, pid, boot, namespace, ticks, inode, led_group, token, recorded)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			run, s.PID, s.Boot, s.Namespace, s.StartTicks, s.Inode, s.Group, s.Token, stamp(s.Recorded))
		t.exec("UPDATE runs SET settled = 0 WHERE id = ? AND settled", run)
		t.log(task, run, EventSpawned, fmt.Sprintf("PID %d", s.PID))
		return nil
	})
}

// Heartbeat says that a run is still at work, and renews its claim. It
// returns [ErrSuperseded] if the task has been taken from the run.
func (b *Board) Heartbeat(ctx context.Context, run int64) error {
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		t.exec("UPDATE runs SET heartbeat = ?, expires = ? WHERE id = ? AND ended = 0",
			stamp(t.now), stamp(t.now.Add(t.opts.TTL)), run)
		return r.speaksFor(task)
	})
}

// Finish ends a run, and moves its task as the outcome says. Whatever of the
// run still lives goes on holding the task. A run from which the task has been
// taken is ended all the same, but changes nothing else: [ErrSuperseded].
func (b *Board) Finish(ctx context.Context, run int64, outcome Outcome, detail string) error {
	outcomes := []Outcome{Succeeded, NeedsReview, Failed, NotStarted, TimedOut, Crashed, Reclaimed, Released}
	if !slices.Contains(outcomes, outcome) {
		return fmt.Errorf("%w: there is no outcome %q", ErrInvalid, outcome)
	}
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		err := r.speaksFor(task)
		if r.Open() {
			t.end(task, r, outcome, detail)
		}
		return err
	})
}

// end closes an open run, and moves the task if the run speaks for it.
func (t *tx) end(task *Task, r *Run, outcome Outcome, detail string) {
	r.Ended, r.Outcome = t.now, outcome
	t.exec("UPDATE runs SET ended = ?, outcome = ?, detail = ? WHERE id = ?", stamp(t.now), outcome, detail, r.ID)
	note := string(outcome)
	if detail != "" {
		note += ": " + detail
	}
	t.log(task, r.ID, EventEnded, note)
	t.settle(r, t.judge(r, t.now))
	if task.Run != r.ID {
		return
	}
	switch outcome {
	case Succeeded:
		task.Failures = 0
		t.move(task, Done, 0, "")
		return
	case NeedsReview:
		task.Failures, task.Door = 0, ReviewDoor
	case Failed, NotStarted, TimedOut:
		task.Failures++
		// Whoever calls Exec decides for themselves whether to try again.
		if task.Failures >= t.opts.MaxFailures && r.starter != byExec {
			t.block(task, fmt.Sprintf("%d failures in a row; the last %s", task.Failures, note))
			return
		}
	}
	t.requeue(task, note)
}
