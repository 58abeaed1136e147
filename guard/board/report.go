package board

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// This file keeps the board up to date about a worker. The code runs in the
// claimer, and in the keeper once the claimer is gone or does not respond.

func init() {
	keeper.OnTakeOver(takeOver)
	keeper.Main(keeper.Plain)
}

// A handover is what a keeper needs in order to take over from its claimer.
type handover struct {
	Location, StateDir  []byte
	Machine             string
	TTL, Silence, Grace time.Duration
	MaxFailures         int

	Run               int64
	Program           string
	MaxRuntime, Lease time.Duration
}

// takeOver sends a run's heartbeats and records its result, from the keeper.
func takeOver(message json.RawMessage, link keeper.Link) {
	var h handover
	if json.Unmarshal(message, &h) != nil {
		return
	}
	ctx := context.Background()
	opts := Options{
		TTL: h.TTL, Silence: h.Silence, Grace: h.Grace, MaxFailures: h.MaxFailures,
		MustExist: true, Machine: h.Machine, StateDir: string(h.StateDir),
	}
	b, err := Open(ctx, string(h.Location), opts)
	for failures := 1; err != nil; failures++ {
		// The result stays in the run's file if the keeper gives up.
		if errors.Is(err, errNoBoard) || errors.Is(err, ErrNotBoard) || errors.Is(err, ErrNewerBoard) {
			return
		}
		time.Sleep(min(time.Duration(failures)*100*time.Millisecond, time.Second))
		b, err = Open(ctx, string(h.Location), opts)
	}
	defer b.Close()
	run := &Run{Run: guard.Run{ID: h.Run, MaxRuntime: h.MaxRuntime}, Command: []string{h.Program}, lease: h.Lease}
	if b.machine != nil {
		// Part of the lease has already passed. If this heartbeat fails, the next one tries again.
		_ = b.heartbeat(ctx, run, link.Send)
	}
	defer b.sendHeartbeats(run, link.Send)()
	for e := range link.Events {
		if b.reportPatiently(ctx, run, run.endingOf(*e.Result), 0) != nil || e.Empty {
			return
		}
	}
}

// program returns the first word of the run's command.
func (r *Run) program() string {
	if len(r.Command) == 0 {
		return ""
	}
	return r.Command[0]
}

const leaseNotRenewed = "its lease could not be renewed"

// endingOf converts a keeper's result to the ending of the run.
func (r *Run) endingOf(result keeper.Result) ending {
	switch result.Cause {
	case keeper.NotReleased:
		return ending{outcome: Crashed, detail: "its claimer died before the worker started"}
	case keeper.ExecFailed:
		cause := "executable file not found in $PATH"
		if result.Errno != 0 {
			cause = result.Errno.Error()
		}
		return endingWith(NotStarted, fmt.Sprintf("exec %q: %s", r.program(), cause))
	case keeper.PastMaxRuntime:
		return endingWith(TimedOut, r.pastLimit())
	case keeper.LeaseExpired:
		return endingWith(Reclaimed, leaseNotRenewed)
	case keeper.Requested:
		return endingWith(Reclaimed, "")
	case keeper.Canceled:
		return endingWith(Reclaimed, "its claimer was cancelled")
	case keeper.ServiceStopped:
		return endingWith(Reclaimed, "its dispatcher's service was stopped")
	}
	if result.Code != 0 {
		return endingWith(Failed, result.String())
	}
	return endingWith(Succeeded, "")
}

// reportPatiently calls report until it succeeds or fails for a lasting reason.
// Unless limit is zero, it also gives up after that time.
func (b *Board) reportPatiently(ctx context.Context, run *Run, e ending, limit time.Duration) error {
	began := time.Now()
	for first := true; ; first = false {
		err := b.report(ctx, run, e)
		if errors.Is(err, ErrNotFound) { // The run was released and pruned.
			return nil
		}
		if !b.db.temporary(err) || limit > 0 && time.Since(began) >= limit {
			return err
		}
		if first {
			b.warn(ctx, run, "cannot record the result; trying again", err)
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func (b *Board) warn(ctx context.Context, run *Run, message string, err error) {
	b.opts.Logger.WarnContext(ctx, message, "task", run.Task, "run", run.ID, "detail", err)
}

// beat returns the time between a run's heartbeats.
func (b *Board) beat(run *Run) time.Duration {
	beat := max(min(b.opts.TTL, b.opts.Silence)/15, time.Millisecond)
	if b.machine != nil {
		beat = min(beat, sharedBeat)
	}
	if run.lease > 0 {
		beat = min(beat, run.lease/8)
	}
	return beat
}

// sendHeartbeats sends a run's heartbeats in the background, until the returned
// function is called.
func (b *Board) sendHeartbeats(run *Run, send func(keeper.Order)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var sending sync.WaitGroup
	sending.Go(func() {
		failing := false
		for sleep(ctx, b.beat(run)); ctx.Err() == nil; sleep(ctx, b.beat(run)) {
			err := b.heartbeat(ctx, run, send)
			if err != nil && !failing && ctx.Err() == nil {
				b.warn(ctx, run, "heartbeat failed", err)
			}
			failing = err != nil
		}
	})
	return func() {
		cancel()
		sending.Wait()
	}
}

// heartbeat renews a run's claim, and passes the board's answer to the keeper.
func (b *Board) heartbeat(ctx context.Context, run *Run, send func(keeper.Order)) error {
	if run.lease > 0 { // A silent connection must not use up the lease.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, run.lease/4)
		defer cancel()
	}
	// The lease counts from before the request, so that it ends earlier here
	// than on the server.
	began := proc.Uptime()
	var order keeper.Order
	err := b.changeRun(ctx, run.ID, func(t *tx, _ *Task, r *Run) error {
		order = keeper.Order{Renew: began}
		switch {
		case r.settled && r.lease > 0: // Another machine may have taken the task over.
			order = keeper.Order{Stop: keeper.LeaseExpired}
		case r.settled:
		default:
			t.renew(r)
			if r.stop {
				order.Stop = keeper.Requested
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	send(order)
	return b.announce(ctx)
}
