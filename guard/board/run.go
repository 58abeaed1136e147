package board

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// An Outcome is how a run ended. No outcome proves that the run's processes
// have exited.
type Outcome string

// The outcomes of a run, and what each does to the task.
const (
	Succeeded   Outcome = "succeeded"    // The task is Done.
	NeedsReview Outcome = "needs_review" // The task is queued at the review door.

	// These are failures. They queue the task again, or block it after too many
	// in a row.
	Failed     Outcome = "failed"
	NotStarted Outcome = "not_started"
	TimedOut   Outcome = "timed_out"

	// These queue the task again, and are not failures. The exception is a
	// crash in which the worker's keeper was killed too.
	Crashed   Outcome = "crashed" // The worker is gone, and no result was recorded.
	Reclaimed Outcome = "reclaimed"
	Released  Outcome = "released"
)

// An ending is how a run ended.
type ending struct {
	outcome Outcome
	detail  string
	failure bool // It counts toward blocking the task.
}

func endingWith(outcome Outcome, detail string) ending {
	return ending{outcome, detail, outcome == Failed || outcome == NotStarted || outcome == TimedOut}
}

// starter says who starts a run's worker.
type starter string

const (
	byCaller   starter = "caller"     // the caller of Claim
	byFunction starter = "function"   // a SpawnFunc
	byDispatch starter = "dispatcher" // the board, behind the start barrier
	byExec     starter = "exec"       // the board, behind the start barrier
)

func (s starter) gated() bool { return s == byDispatch || s == byExec }

// A Run is one claim of a task. It keeps the command and the parameters that the
// task had when it was claimed.
type Run struct {
	guard.Run
	Task      string            `json:"task"`
	Door      Door              `json:"door"`
	Command   []string          `json:"command,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	Params    map[string]string `json:"params,omitempty"`
	Heartbeat time.Time         `json:"heartbeat"` // the last heartbeat, or the claim
	Expires   time.Time         `json:"expires"`
	Outcome   Outcome           `json:"outcome,omitempty"`
	Detail    string            `json:"detail,omitempty"`
	// Machine is the name of the machine that claimed the run. It is empty on SQLite.
	Machine string `json:"machine,omitempty"`

	board    *Board
	token    string
	starter  starter
	survived time.Time // when its worker last survived SIGKILL
	settled  bool
	spawnIDs []int64 // the row of each of Spawns
	workerID int64   // the row of the first spawn, even if that spawn is gone

	kept   bool        // the run has a file, and its worker gets a keeper
	lock   *os.File    // the file's lock, from the claim until the keeper has it
	keeper guard.Spawn // zero until the worker is recorded
	lease  time.Duration
	stop   bool // another machine has asked for the worker to be stopped
	// resume is the status to which the task returns after the run, or "". It is
	// set if Exec runs a command other than the task's own.
	resume Status
}

const paramPrefix = "GUARD_PARAM_"

// Environ returns the environment variables to add for the run's worker:
// GUARD_DB, GUARD_TASK, GUARD_RUN, GUARD_DOOR, GUARD_TOKEN, and GUARD_PARAM_key
// for each parameter. On PostgreSQL there is also GUARD_MACHINE, and GUARD_DB is
// the URL that opened the board, including any password.
func (r Run) Environ() []string {
	var location string
	if r.board != nil {
		location = r.board.location
	}
	env := []string{
		"GUARD_DB=" + location,
		"GUARD_TASK=" + r.Task,
		"GUARD_RUN=" + strconv.FormatInt(r.ID, 10),
		"GUARD_DOOR=" + string(r.Door),
		guard.TokenVar + "=" + r.token,
	}
	if r.Machine != "" {
		env = append(env, "GUARD_MACHINE="+r.Machine)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Params)) {
		env = append(env, paramPrefix+key+"="+r.Params[key])
	}
	return env
}

// Runs returns every run of a task, oldest first, each with all of its spawns.
func (b *Board) Runs(ctx context.Context, name string) (runs []Run, err error) {
	err = b.read(ctx, onTask(name, func(t *tx, task *Task) error {
		runs = t.runRows(task, runsOfTask, task.id)
		for i := range runs {
			t.loadSpawns(&runs[i], true)
		}
		return nil
	}))
	return runs, err
}

// runs returns the runs that a query selects, with the spawns that may be alive.
func (t *tx) runs(task *Task, query string, args ...any) []Run {
	runs := t.runRows(task, query, args...)
	for i := range runs {
		t.loadSpawns(&runs[i], false)
	}
	return runs
}

func (t *tx) runRows(task *Task, query string, args ...any) (runs []Run) {
	r := Run{Task: task.Name, board: t.Board}
	t.rows(query, args,
		func() {
			r.Gated = r.starter.gated()
			r.Local = r.Machine == t.machineName()
			runs = append(runs, r)
		},
		&r.ID, &r.Door, &r.starter, (*argv)(&r.Command), (*blob)(&r.Dir), (*params)(&r.Params), &r.MaxRuntime, &r.token,
		&r.Claimer.PID, &r.Claimer.Boot, &r.Claimer.Namespace, &r.Claimer.StartTicks, &r.Claimer.Inode,
		(*stamp)(&r.Claimed), (*stamp)(&r.Heartbeat), (*stamp)(&r.Expires), (*stamp)(&r.survived),
		(*stamp)(&r.Ended), &r.Outcome, &r.Detail, &r.settled, &r.kept, &r.resume, &r.Machine, &r.lease, &r.stop)
	return runs
}

// loadSpawns reads a run's spawns. Unless all is true, it leaves out those that
// are gone.
//
// A keeper has a row of its own, so that the first release of guard waits for
// it too. Here the keeper is part of its worker's spawn, which is gone only
// when both rows say so.
func (t *tx) loadSpawns(r *Run, all bool) {
	type row struct {
		id     int64
		spawn  guard.Spawn
		gone   string
		keeper bool
	}
	var rows []row
	var next row
	s := &next.spawn
	t.rows(spawnsOfRun, []any{r.ID}, func() { rows = append(rows, next) },
		&next.id, &s.PID, &s.Boot, &s.Namespace, &s.StartTicks, &s.Inode, &s.Group, &s.Token, (*stamp)(&s.Recorded),
		&next.gone, &next.keeper)
	if i := slices.IndexFunc(rows, func(r row) bool { return r.keeper }); i > 0 {
		r.keeper = rows[i].spawn
		// The worker's row comes just before the keeper's, and moves to the front.
		worker := rows[i-1]
		worker.gone = rows[i].gone
		rows = slices.Concat([]row{worker}, rows[:i-1], rows[i+1:])
	}
	for _, row := range rows {
		r.workerID = cmp.Or(r.workerID, row.id)
		if all || row.gone == "" {
			r.Spawns = append(r.Spawns, row.spawn)
			r.spawnIDs = append(r.spawnIDs, row.id)
		}
	}
}

// changeRun runs fn on a run and its task in a write transaction.
func (b *Board) changeRun(ctx context.Context, id int64, fn func(*tx, *Task, *Run) error) error {
	return b.write(ctx, func(t *tx) error {
		for _, task := range t.tasks(taskByRun, id) {
			for _, run := range t.runs(&task, runByID, id) {
				return fn(t, &task, &run)
			}
		}
		return fmt.Errorf("run %d is %w", id, ErrNotFound)
	})
}

// checkCurrent returns [ErrSuperseded] unless r is the task's current run. Only
// the current run may change the task.
func (r *Run) checkCurrent(task *Task) error {
	if task.Run != r.ID {
		return fmt.Errorf("run %d of task %q: %w", r.ID, task.Name, ErrSuperseded)
	}
	return nil
}

// RecordSpawn records a process that was started for a run, as [guard.NewSpawn]
// describes it. A PID alone is enough; the process is then recognized by its
// start time. A run may have several spawns, and a spawn that is recorded after
// the run has ended still holds the task. Recorded defaults to the current
// time, and Token to the token in [Run.Environ].
//
// The process must be on the machine that claimed the run.
func (b *Board) RecordSpawn(ctx context.Context, run int64, s guard.Spawn) error {
	if err := s.Validate(); err != nil {
		return err
	}
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		if r.Machine != t.machineName() {
			return fmt.Errorf("%w: run %d belongs to machine %q", ErrInvalid, run, r.Machine)
		}
		return t.recordSpawn(task, r, s)
	})
}

func (t *tx) recordSpawn(task *Task, r *Run, s guard.Spawn) error {
	if err := r.checkCurrent(task); err != nil && r.Gated {
		return err // The start barrier stays closed.
	}
	t.insertSpawn(r, s, false)
	if r.settled {
		t.exec(setSettled, false, r.ID)
	}
	t.log(task, r.ID, EventSpawned, fmt.Sprintf("PID %d", s.PID))
	return nil
}

func (t *tx) insertSpawn(r *Run, s guard.Spawn, isKeeper bool) {
	if s.Recorded.IsZero() {
		s.Recorded = t.now
	}
	t.exec(insertSpawn, r.ID, s.PID, s.Boot, s.Namespace, s.StartTicks, s.Inode, s.Group,
		cmp.Or(s.Token, r.token), stamp(s.Recorded), isKeeper)
}

// Heartbeat says that a run is still working, and renews its claim. It returns
// [ErrSuperseded] if the run is no longer the task's current run.
func (b *Board) Heartbeat(ctx context.Context, run int64) error {
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		if r.Open() {
			t.renew(r)
		}
		return r.checkCurrent(task)
	})
}

func (t *tx) renew(r *Run) { t.exec(renewRun, stamp(t.now), stamp(t.now.Add(t.opts.TTL)), r.ID) }

// Finish ends a run, and changes its task as the outcome says. Processes of the
// run that are still alive keep holding the task. If the run is no longer the
// task's current run, Finish ends it without changing the task, and returns
// [ErrSuperseded].
func (b *Board) Finish(ctx context.Context, run int64, outcome Outcome, detail string) error {
	outcomes := []Outcome{Succeeded, NeedsReview, Failed, NotStarted, TimedOut, Crashed, Reclaimed, Released}
	if !slices.Contains(outcomes, outcome) {
		return fmt.Errorf("%w: there is no outcome %q", ErrInvalid, outcome)
	}
	return b.changeRun(ctx, run, func(t *tx, task *Task, r *Run) error {
		err := r.checkCurrent(task)
		if r.Open() {
			t.end(task, r, endingWith(outcome, detail))
		}
		return err
	})
}

// report is like Finish, but for the board's own claims. It settles a run that
// has already ended, and it is no error if the task has moved on.
func (b *Board) report(ctx context.Context, run *Run, e ending) error {
	return b.changeRun(ctx, run.ID, func(t *tx, task *Task, r *Run) error {
		switch {
		case r.Open():
			t.end(task, r, e)
		case !r.settled:
			t.settle(task, t.judge(*r))
		case r.kept: // Another machine has released the run, and could not remove its file.
			t.unused = append(t.unused, t.runFile(r.token))
		}
		return nil
	})
}

// end closes an open run, and changes the task if the run is its current run.
func (t *tx) end(task *Task, r *Run, e ending) {
	r.Ended = t.now
	r.Outcome = e.outcome
	note := string(e.outcome)
	if e.detail != "" {
		note += ": " + e.detail
	}
	t.execTogether(
		statement{endRun, []any{stamp(t.now), e.outcome, e.detail, r.ID}},
		t.logStatement(task, r.ID, EventEnded, note))
	t.settle(task, t.judge(*r))
	switch {
	case task.Run != r.ID:
	case e.outcome == NeedsReview:
		task.Door = ReviewDoor
		task.forgetFailures()
		t.requeue(task, note)
	case r.resume != "":
		t.move(task, r.resume, "another command "+note)
	case e.outcome == Succeeded:
		task.forgetFailures()
		t.move(task, Done, "")
	case e.failure:
		t.countFailure(task, r, note)
	default:
		t.requeue(task, note)
	}
}

const (
	defaultRetryDelay = 2 * time.Second
	maxRetryDelay     = time.Hour
)

// countFailure queues a task for a retry, or blocks it.
func (t *tx) countFailure(task *Task, r *Run, note string) {
	task.Failures++
	task.NotBefore = time.Time{}
	// The caller of Exec decides whether and when to try again.
	if r.starter != byExec && task.Failures >= cmp.Or(task.MaxFailures, t.opts.MaxFailures) {
		t.block(task, fmt.Sprintf("%d failures in a row; the last %s", task.Failures, note))
		return
	}
	first := task.RetryDelay
	if first == 0 && r.starter == byDispatch {
		first = defaultRetryDelay
	}
	// After a crash the task has already waited for a dispatcher to return.
	if first > 0 && r.starter != byExec && r.Outcome != Crashed {
		task.NotBefore = t.now.Add(retryDelay(first, task.Failures))
	}
	t.requeue(task, note)
}

// retryDelay returns the wait after the given number of failures in a row. It
// doubles with each failure, up to maxRetryDelay.
func retryDelay(first time.Duration, failures int) time.Duration {
	delay := first
	for ; failures > 1 && delay < maxRetryDelay; failures-- {
		delay = min(2*delay, maxRetryDelay)
	}
	return delay
}
