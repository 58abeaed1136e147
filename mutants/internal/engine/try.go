package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// This file hands the mutants to the workers.

// tryAll tries the mutants. Those whose runs share nothing come last, on more workers.
func (e *engine) tryAll(ctx context.Context, mutants []*judge.Mutant) error {
	var sharing, independent []*judge.Mutant
	for _, m := range mutants {
		if mayOverlap(m) {
			independent = append(independent, m)
		} else {
			sharing = append(sharing, m)
		}
	}
	if err := e.try(ctx, nil, sharing); err != nil {
		return err
	}
	// A spare worker runs the control of any kill that is due, but it must not run a
	// suite that shares something. So the kills by such suites are confirmed first.
	if len(sharing) > 0 && len(independent) > 0 {
		if err := e.confirmAll(ctx); err != nil {
			return err
		}
	}
	if err := e.try(ctx, e.spares(), independent); err != nil || len(independent) == 0 {
		return err
	}
	return e.confirmOn(ctx, e.spares())
}

// try tries some mutants, on the pool's workers and the given spare ones.
func (e *engine) try(ctx context.Context, spares []*worker.Worker, mutants []*judge.Mutant) error {
	if len(mutants) == 0 {
		return nil
	}
	// A few mutants can take far longer than the rest. Once only those are left, some idle workers make
	// all the combined runs and controls that are waiting. The other spare workers stay free, so that
	// the remaining mutants can repeat their failures on them.
	each, processors := e.runner.Overlap(spares), len(e.Pool.Workers)
	finishers := processors + min(len(spares)/2, 16*processors)
	fewAreLeft := newCountdown(len(mutants) - max(processors/2, 1))
	err := each(ctx, len(mutants)+finishers, func(ctx context.Context, run runner.Func, i int) error {
		if i >= len(mutants) {
			fewAreLeft.wait(ctx)
			return e.catchUp(ctx, run, true)
		}
		m := mutants[i]
		var hints []judge.Hint
		if !e.Reference {
			hints = e.planner.Hints(m, e.LastKiller(m.Mutant.Mutant))
		}
		if err := e.judge.Try(ctx, run, m, hints); err != nil {
			return err
		}
		fewAreLeft.count()
		return e.catchUp(ctx, run, false)
	})
	if err != nil {
		return err
	}
	return each(ctx, e.judge.Waiting(), func(ctx context.Context, run runner.Func, _ int) error {
		return e.judge.Combine(ctx, run, true)
	})
}

// catchUp makes the combined runs and the controls that are due. With all set, each of them is due.
func (e *engine) catchUp(ctx context.Context, run runner.Func, all bool) error {
	if err := e.judge.Combine(ctx, run, all); err != nil {
		return err
	}
	return e.judge.Confirm(ctx, run, all)
}

// A countdown lets goroutines wait for a number of events.
type countdown struct {
	left atomic.Int64
	zero chan struct{}
}

func newCountdown(events int) *countdown {
	c := &countdown{zero: make(chan struct{})}
	c.left.Store(int64(max(events, 0) + 1))
	c.count()
	return c
}

// count records an event. There may be more of them than the countdown waits for.
func (c *countdown) count() {
	if c.left.Add(-1) == 0 {
		close(c.zero)
	}
}

// wait returns once there have been enough events, or ctx is done.
func (c *countdown) wait(ctx context.Context) {
	select {
	case <-c.zero:
	case <-ctx.Done():
	}
}

func (e *engine) tried(m *judge.Mutant, feedback judge.Feedback) {
	e.planner.Learn(m, feedback)
	e.times.add(feedback)
	if !e.again && !feedback.Waits {
		e.Tried(m.Mutant.Mutant, feedback.Time)
	}
}

func (e *engine) confirmAll(ctx context.Context) error {
	var spares []*worker.Worker
	if !slices.ContainsFunc(e.profiled, needsOwnWorker) && !slices.ContainsFunc(e.Mutants, HasCustomJudge) {
		spares = e.spares()
	}
	return e.confirmOn(ctx, spares)
}

// confirmOn confirms all kills, on the pool's workers and the given spare ones.
func (e *engine) confirmOn(ctx context.Context, spares []*worker.Worker) error {
	workers := min(len(e.Pool.Workers)+len(spares), len(e.Mutants))
	return e.runner.Overlap(spares)(ctx, workers, func(ctx context.Context, run runner.Func, _ int) error {
		return e.judge.Confirm(ctx, run, true)
	})
}
