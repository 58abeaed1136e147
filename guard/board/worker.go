package board

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/gate"
)

// A startFunc starts a command in a process group of its own, and returns the
// function that waits for it.
type startFunc func(*exec.Cmd) (waitFunc, error)

type waitFunc func() error

func plainStart(cmd *exec.Cmd) (waitFunc, error) { return cmd.Wait, cmd.Start() }

// launch starts the run's worker behind the gate, records it, and lets it go.
// If any of that fails, nothing has run, and the claim is given back.
func (b *Board) launch(ctx context.Context, run *Run, cmd *exec.Cmd, start startFunc) (waitFunc, error) {
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, paramPrefix)
	})
	cmd.Env = slices.Concat(inherited, run.Environ())
	var wait waitFunc
	g, err := gate.Start(cmd, func() (err error) {
		wait, err = start(cmd)
		return err
	})
	if err != nil {
		return nil, b.giveBack(ctx, run, err)
	}
	if err = b.record(ctx, run, cmd.Process.Pid); err == nil {
		err = g.Open()
	}
	g.Close()
	if err != nil {
		_ = wait() // it exits by itself, and err says why
		return nil, b.giveBack(ctx, run, err)
	}
	return wait, nil
}

func (b *Board) record(ctx context.Context, run *Run, pid int) error {
	spawn, err := guard.NewSpawn(pid)
	if err != nil {
		return err
	}
	spawn.Recorded, spawn.Token = b.opts.Now(), run.token
	run.Spawns = append(run.Spawns, spawn)
	return b.RecordSpawn(ctx, run.ID, spawn)
}

// giveBack ends a run whose worker did not start.
func (b *Board) giveBack(ctx context.Context, run *Run, cause error) error {
	failure := &StartError{Task: run.Task, Err: cause}
	if err := b.report(ctx, run.ID, NotStarted, cause.Error()); err != nil {
		return errors.Join(failure, err)
	}
	return failure
}

// report is Finish for a claimer, to whom it is no fault that an operator has
// moved the task meanwhile.
func (b *Board) report(ctx context.Context, run int64, outcome Outcome, detail string) error {
	if err := b.Finish(ctx, run, outcome, detail); !errors.Is(err, ErrSuperseded) {
		return err
	}
	return nil
}

// supervise sends a run's heartbeats until its worker exits, and records the
// result. It stops the worker at its maximum runtime, or when ctx is done.
func (b *Board) supervise(ctx context.Context, run Run, wait waitFunc) (Outcome, error) {
	exited := make(chan error, 1)
	go func() { exited <- wait() }()
	beat := time.NewTicker(max(min(b.opts.TTL, b.opts.Silence)/15, time.Millisecond))
	defer beat.Stop()
	var limit <-chan time.Time
	if run.MaxRuntime > 0 {
		limit = time.After(run.MaxRuntime - b.opts.Now().Sub(run.Claimed))
	}
	cancelled := ctx.Done()
	ctx = context.WithoutCancel(ctx)
	outcome, detail := Succeeded, ""
	for {
		select {
		case <-beat.C:
			// A heartbeat that is lost does no harm unless all are.
			if err := b.Heartbeat(ctx, run.ID); err != nil && !errors.Is(err, ErrSuperseded) {
				b.opts.Logger.WarnContext(ctx, "heartbeat failed", "task", run.Task, "run", run.ID, "detail", err)
			}
		case <-limit:
			outcome, detail = TimedOut, run.pastLimit()
			b.stop(ctx, []Run{run})
		case <-cancelled:
			cancelled, outcome, detail = nil, Reclaimed, "its claimer was cancelled"
			b.stop(ctx, []Run{run})
		case err := <-exited:
			if err != nil && outcome == Succeeded {
				outcome, detail = Failed, err.Error()
			}
			return outcome, b.report(ctx, run.ID, outcome, detail)
		}
	}
}
