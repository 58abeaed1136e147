package board

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// A worker is a worker that this process has started under a keeper.
type worker struct {
	*Board
	run     Run
	process *keeper.Process
	job     *jobcontrol.Job
	// keeperLost is true once the keeper has been killed.
	keeperLost bool
}

// launch starts the run's worker behind the start barrier, records it, and
// releases it. If launch fails, the command has not run, and the run is ended.
// The job must stay open until the worker has been waited for.
func (b *Board) launch(ctx context.Context, run *Run, cmd *exec.Cmd, opts keeper.Options,
	job *jobcontrol.Job) (*worker, error) {
	// A claim that is not followed up would hold its task.
	ctx = context.WithoutCancel(ctx)
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, paramPrefix)
	})
	cmd.Env = slices.Concat(inherited, run.Environ())
	lock := run.lock
	run.lock = nil
	defer lock.Close()
	process, err := keeper.Start(cmd, b.runFile(run.token), lock, b.keeperOptions(run, opts))
	if err != nil {
		return nil, b.giveBack(ctx, run, err)
	}
	if err := b.recordWorker(ctx, run, process); err != nil {
		reportErr := b.report(ctx, run, ending{outcome: NotStarted, detail: err.Error()})
		process.Send(keeper.Order{Recorded: reportErr == nil})
		return nil, errors.Join(b.startFailure(run, err), reportErr, process.Close(nil, reportErr != nil))
	}

	w := &worker{Board: b, run: *run, process: process, job: job}
	if _, lend := job.LendAtStart(); lend && run.Spawns[0].Group {
		jobcontrol.SetForeground(process.Worker)
	}
	job.Attach(jobcontrol.Command{Group: process.Worker, Signal: w.signal, Resume: w.resume})
	if err := process.Release(); err != nil {
		failure := &StartError{Task: run.Task, Err: err}
		if _, _, err := w.wait(ctx, keeper.Order{}); err != nil {
			return nil, errors.Join(failure, err)
		}
		return nil, failure
	}
	return w, nil
}

// startFailure returns the error for a worker that could not be recorded.
func (b *Board) startFailure(run *Run, err error) error {
	if b.db.temporary(err) {
		return err // The board has failed, not the task.
	}
	return &StartError{Task: run.Task, Err: err}
}

func (b *Board) keeperOptions(run *Run, opts keeper.Options) keeper.Options {
	opts.Role = keeper.Plain
	opts.Grace = b.opts.Grace
	opts.MaxRuntime = run.MaxRuntime
	opts.Lease = run.lease
	opts.TakeOverAfter = max(3*b.beat(run), 10*time.Second)
	if run.lease > 0 {
		opts.TakeOverAfter = min(opts.TakeOverAfter, run.lease/2)
	}
	if b.location == "" {
		return opts
	}
	h := handover{
		Location: []byte(b.location), TTL: b.opts.TTL, Silence: b.opts.Silence, Grace: b.opts.Grace,
		MaxFailures: b.opts.MaxFailures, Run: run.ID, MaxRuntime: run.MaxRuntime, Lease: run.lease,
		Program: run.program(),
	}
	if b.machine != nil {
		opts.Role = keeper.WithDriver
		h.Machine = b.machine.name
		h.StateDir = []byte(b.machine.stateDir)
	}
	opts.Board, _ = json.Marshal(h) // Its types cannot fail to marshal.
	return opts
}

// recordWorker records a worker that is waiting at the start barrier, and its keeper.
func (b *Board) recordWorker(ctx context.Context, run *Run, process *keeper.Process) error {
	spawn, err := guard.NewSpawn(process.Worker)
	if err != nil {
		return err
	}
	keeperSpawn, err := guard.NewSpawn(process.Keeper)
	if err != nil {
		return err
	}
	keeperSpawn.Group = false
	if b.machine != nil {
		// After a reboot, the file is the proof that the worker ran on this machine.
		if err := b.runFile(run.token).Sync(); err != nil {
			return err
		}
	}
	began := proc.Uptime()
	var recorded Run
	err = b.changeRun(ctx, run.ID, func(t *tx, task *Task, r *Run) error {
		spawn.Recorded = t.now
		keeperSpawn.Recorded = t.now
		if err := t.recordSpawn(task, r, spawn); err != nil {
			return err
		}
		t.insertSpawn(r, keeperSpawn, true)
		if r.lease > 0 {
			t.renew(r)
		}
		recorded = *run
		t.loadSpawns(&recorded, false)
		return nil
	})
	if err == nil {
		*run = recorded
		process.Send(keeper.Order{Renew: began})
	}
	return err
}

// giveBack ends a run whose worker did not start.
func (b *Board) giveBack(ctx context.Context, run *Run, cause error) error {
	failure := &StartError{Task: run.Task, Err: cause}
	if err := b.report(ctx, run, endingWith(NotStarted, cause.Error())); err != nil {
		b.abandoned.Store(run.token, true)
		return errors.Join(failure, err)
	}
	return failure
}

// signal sends sig to the worker's process group.
func (w *worker) signal(sig syscall.Signal) {
	if w.keeperLost {
		_ = guard.Signal(w.run.Run, w.run.Spawns[0], sig) // It fails if the worker is gone.
	} else {
		w.process.Send(keeper.Order{Signal: sig})
	}
}

func (w *worker) resume(foreground bool) {
	if foreground {
		jobcontrol.SetForeground(w.process.Worker)
	}
	w.signal(sigCont)
}

// wait sends heartbeats until the worker has exited, and records the result.
// When ctx is done, it gives the keeper the order onDone. The result is nil if
// the keeper was killed and the worker's exit status is unknown.
func (w *worker) wait(ctx context.Context, onDone keeper.Order) (*keeper.Result, Outcome, error) {
	stopHeartbeats := w.sendHeartbeats(&w.run, w.process.Send)
	defer stopHeartbeats()
	last := w.awaitResult(ctx, onDone)
	if last.Result == nil {
		w.keeperLost = true
		last.Result = w.awaitOrphan(ctx, onDone.Stop)
	}
	w.job.Detach()

	e := ending{outcome: Crashed, detail: "its keeper was killed", failure: true}
	if last.Result != nil {
		e = w.run.endingOf(*last.Result)
	} else if onDone.Draining && ctx.Err() != nil {
		e = w.run.endingOf(keeper.Result{Cause: keeper.ServiceStopped})
	}
	// When PID 1 exits, the keeper dies too, and cannot record the result.
	limit := w.recordFor
	if os.Getpid() == 1 || w.keeperLost {
		limit = 0
	}
	ctx = context.WithoutCancel(ctx)
	err := w.reportPatiently(ctx, &w.run, e, limit)
	recorded := err == nil && last.Empty
	w.process.Send(keeper.Order{Recorded: recorded})
	if w.db.temporary(err) {
		w.warn(ctx, &w.run, "the result is kept on this machine until the board is back", err)
		err = nil
	}
	return last.Result, e.outcome, errors.Join(err, w.process.Close(last.Result, !recorded && !w.keeperLost))
}

// awaitResult returns the keeper's first event that has a result. It returns a
// zero event if the keeper is killed.
func (w *worker) awaitResult(ctx context.Context, onDone keeper.Order) keeper.Event {
	done := ctx.Done()
	for {
		select {
		case e, alive := <-w.process.Events:
			if !alive || e.Result != nil {
				return e
			}
			w.job.HandleStop(e.Stopped)
		case sig := <-w.job.Signals:
			w.job.Forward(sig)
		case <-done:
			done = nil
			w.process.Send(onDone)
		}
	}
}

// awaitOrphan does the work of a keeper that was killed, until the worker has
// exited. If onDone is not empty, the worker is stopped when ctx is done.
func (w *worker) awaitOrphan(ctx context.Context, onDone keeper.Cause) *keeper.Result {
	if result := w.runFile(w.run.token).Read().Result; result != nil {
		return result
	}
	alone := w.run.Run
	alone.Spawns = []guard.Spawn{{Identity: w.run.Spawns[0].Identity, Recorded: w.run.Spawns[0].Recorded}}
	var cause keeper.Cause
	for !guard.Check([]guard.Run{alone})[0].State.Gone() {
		stopped := cause != ""
		switch {
		case stopped:
		case w.run.lease > 0: // No process is left to enforce the lease if this process dies.
			cause = keeper.LeaseExpired
		case w.run.MaxRuntime > 0 && proc.Age(w.run.keeper.StartTicks) >= w.run.MaxRuntime:
			cause = keeper.PastMaxRuntime
		case ctx.Err() != nil:
			cause = onDone
		}
		if !stopped && cause != "" {
			w.job.StopWatching()
			w.stop(context.WithoutCancel(ctx), []Run{w.run})
		}
		select {
		case sig := <-w.job.Signals:
			w.job.Forward(sig)
		case <-time.After(2 * pollEvery):
		}
	}
	result := w.process.OrphanResult()
	if result == nil && cause != "" {
		result = &keeper.Result{Code: 128 + int(syscall.SIGKILL), Signal: syscall.SIGKILL}
	}
	if result != nil {
		result.Cause = cause
	}
	return result
}
