package board

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// pollEvery paces the waits for which the system offers no event.
const pollEvery = 10 * time.Millisecond

// A review is what a check of this machine's runs has found.
type review struct {
	overdue []overdueRun
	// orphans is the number of workers that have outlived their dispatcher.
	orphans int
}

type overdueRun struct {
	Run
	reason string
}

// review checks the unsettled runs of this machine, and runs whose lease has
// expired. It ends the runs whose workers are gone, and signals no process. If
// only is not empty, review checks only the task with that name.
func (b *Board) review(ctx context.Context, only string) (all review, err error) {
	names := []string{only}
	if only == "" {
		err = b.read(ctx, func(t *tx) error {
			names = column[string](t, tasksToReview, t.machineName(), t.clockArg())
			return nil
		})
		if err != nil {
			return all, err
		}
	}
	for _, name := range names {
		var found review
		err := b.writeIfNeeded(ctx, onTask(name, func(t *tx, task *Task) error {
			found = review{}
			for _, r := range t.history(task) {
				t.reviewRun(task, r, &found)
			}
			return nil
		}))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return all, err
		}
		all.overdue = append(all.overdue, found.overdue...)
		all.orphans += found.orphans
	}
	return all, nil
}

// expire calls review, and stops the workers that are overdue. It returns the
// number of workers that have outlived their dispatcher.
func (b *Board) expire(ctx context.Context, only string) (orphans int, err error) {
	found, err := b.review(ctx, only)
	if err != nil || len(found.overdue) == 0 {
		return found.orphans, err
	}
	var runs []Run
	for _, r := range found.overdue {
		runs = append(runs, r.Run)
	}
	// No lock is held here, because a worker may use the board as it exits.
	b.stop(ctx, runs)
	for _, r := range found.overdue {
		if err := b.changeRun(ctx, r.ID, r.checkStopped); err != nil {
			return 0, err
		}
	}
	found, err = b.review(ctx, only)
	return found.orphans, err
}

// reviewRun does what one unsettled run calls for, and adds to found.
func (t *tx) reviewRun(task *Task, r judged, found *review) {
	if r.verdict.Allowed() || r.Open() && r.file.Result != nil {
		if !t.awaitsResult(task, r) {
			t.conclude(task, r)
		}
		return
	}
	if r.remote {
		return
	}
	if r.Open() && r.starter == byDispatch && t.claimerGone(r.Run) {
		found.orphans++
	}
	expired := r.Open() && !t.now.Before(r.Expires)
	verified := slices.ContainsFunc(r.verdict, isVerified)
	switch overdue := t.overdue(r); {
	case verified && overdue != "":
		// A process that survived SIGKILL is stuck in the kernel, or belongs to
		// another user. Waiting for it on every pass would delay all other tasks.
		if t.now.Sub(r.survived) >= t.opts.TTL {
			t.logOnce(task, r.ID, EventStopping, overdue)
			found.overdue = append(found.overdue, overdueRun{r.Run, overdue})
		}
	case verified && expired:
		t.exec(extendRun, stamp(t.now.Add(t.opts.TTL)), r.ID)
		t.log(task, r.ID, EventExtended, "")
	case expired || overdue != "":
		t.logOnce(task, r.ID, EventHeld, brief(r.verdict.Holders()[0]))
	}
}

// overdue says why a run's processes must be stopped, or returns "".
func (t *tx) overdue(r judged) string {
	silent := r.Open() && !t.now.Before(r.Expires) && t.now.Sub(r.Heartbeat) >= t.opts.Silence
	age := t.now.Sub(r.Claimed)
	limited := r.Open() && r.MaxRuntime > 0
	if r.keeper.PID != 0 && !r.remote {
		// The wall clock can be set, so it must not stop a worker by itself.
		age = proc.Age(r.keeper.StartTicks)
		silent = silent && !r.keeperAlive && age >= t.opts.Silence
		limited = r.MaxRuntime > 0
		if r.keeperAlive { // The keeper enforces the limit, unless it is stopped.
			age -= t.opts.Grace + keeper.KillWait
		}
	}
	switch {
	case r.stop:
		return "a reclaim was requested"
	case limited && age >= r.MaxRuntime:
		return r.pastLimit()
	case r.remote:
	case r.lease > 0 && t.now.Sub(r.Heartbeat) >= r.lease:
		return leaseNotRenewed
	case silent && !t.mayHaveSlept(r.Run):
		return fmt.Sprintf("no heartbeat for %v", t.opts.Silence)
	}
	return ""
}

// mayHaveSlept reports whether the whole machine may have been silent, as during
// a suspend. That is possible if the claimer, which sends the heartbeats, is
// alive, and the claim has not been extended since the last heartbeat. Such a
// claim is extended once, which gives the claimer time to send a heartbeat.
func (t *tx) mayHaveSlept(r Run) bool {
	return r.Gated && r.Expires.Sub(r.Heartbeat) <= t.opts.TTL && !t.claimerGone(r)
}

func (r Run) pastLimit() string { return fmt.Sprintf("past its maximum runtime of %v", r.MaxRuntime) }

// checkStopped ends a run whose processes were signaled, unless one survived.
func (o overdueRun) checkStopped(t *tx, task *Task, r *Run) error {
	if r.settled { // The run's claimer or keeper was quicker.
		return nil
	}
	switch holders := t.judge(*r).verdict.Holders(); {
	case len(holders) > 0:
		t.exec(markSurvived, stamp(t.now), r.ID)
		t.logOnce(task, r.ID, EventHeld, brief(holders[0])+" after KILL")
	case r.Open() && r.stop:
		t.end(task, r, ending{outcome: Reclaimed})
	case r.Open():
		t.end(task, r, endingWith(TimedOut, o.reason))
	}
	return nil
}

// stop sends SIGTERM to the verified processes of this machine's runs, and
// SIGKILL to those that outlast the grace period. The caller must check whether
// they are gone.
func (b *Board) stop(ctx context.Context, runs []Run) {
	strays := b.signalAndWait(ctx, runs, syscall.SIGTERM, b.opts.Grace)
	ctx, cancel := context.WithTimeout(ctx, keeper.KillWait)
	defer cancel()
	strays = append(strays, b.signalAndWait(ctx, runs, syscall.SIGKILL, keeper.KillWait)...)
	// An exiting process loses its token and its lock before it has closed its other files.
	for slices.ContainsFunc(strays, isRunning) && ctx.Err() == nil {
		sleep(ctx, pollEvery)
	}
}

// signalAndWait signals the runs, and waits until nothing holds them. It returns the
// strays that it has signaled.
func (b *Board) signalAndWait(
	ctx context.Context, runs []Run, sig syscall.Signal, wait time.Duration,
) (strays []proc.Stat) {
	var signaled []Run
	for _, r := range runs {
		j := b.judgeLocal(r, b.opts.Now())
		strays = append(strays, j.strays...)
		if ctx.Err() == nil && b.signal(j, sig) {
			signaled = append(signaled, r)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for _, r := range signaled {
		for ctx.Err() == nil {
			// Unverified processes count too, because a dying process loses its token first.
			j := b.judgeLocal(r, b.opts.Now())
			if j.verdict.Allowed() {
				break
			}
			if sig == syscall.SIGKILL { // A process may have forked since the last signal.
				strays = append(strays, j.strays...)
				b.signal(j, sig)
			}
			sleep(ctx, pollEvery)
		}
	}
	return strays
}

// isRunning reports whether the process that s describes has yet to exit.
func isRunning(s proc.Stat) bool {
	now, err := proc.ReadStat(s.PID)
	return err == nil && now.StartTicks == s.StartTicks && !now.Dead()
}

// signal sends SIGTERM or SIGKILL to the processes of a run, through the keeper
// if it is alive. It reports whether any process may have been reached.
func (b *Board) signal(r judged, sig syscall.Signal) (sent bool) {
	var viaKeeper bool
	if r.keeper.PID != 0 && r.file.Locked && !r.file.Empty {
		request := keeper.Terminate
		if sig == syscall.SIGKILL {
			request = keeper.Kill
		}
		sent = b.runFile(r.token).Request(request)
		viaKeeper = sent && r.keeperAlive
	}
	strays := r.strays
	if r.keeperAlive {
		keeper.Wake(r.keeper.PID)
		if !viaKeeper { // The run's file is missing.
			strays = proc.Descendants(r.keeper.PID)
		}
	}
	for i, f := range r.verdict {
		if isVerified(f) && (i > 0 || !viaKeeper) && guard.Signal(r.Run.Run, f.Spawn, sig) == nil {
			sent = true
			strays = slices.DeleteFunc(strays, func(s proc.Stat) bool { return s.Group == f.Spawn.PID })
		}
	}
	for _, s := range strays {
		s.Signal(sig)
		sent = true
	}
	return sent
}
