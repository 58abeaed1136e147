package judge

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
)

// errEnough ends the calls of [failure.upTo] that are under way.
var errEnough = errors.New("no more runs are needed")

// upTo calls do n times, or until it returns false. It reports whether every call returned true.
//
// If the runs of c wait for long, the calls overlap on idle spare workers. Their starts are up
// to a second apart, so that a short burst of load cannot make all of them fail.
func (f failure) upTo(n int, c *control, do func(failure) (bool, error)) (bool, error) {
	if n == 1 || !f.staggers(c) {
		for range n {
			if goOn, err := do(f); !goOn || err != nil {
				return false, err
			}
		}
		return true, nil
	}
	var mu sync.Mutex
	before := *f.attempt
	before.inputs, before.Time = nil, 0
	own := make(chan runner.Func, 1)
	own <- f.run
	group, ctx := errgroup.WithContext(f.ctx)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		if i > 0 {
			runner.Sleep(ctx, min(c.first.Wall/manyRuns, time.Second))
		}
		a := before
		run, giveBack := f.freeWorker(own)
		a.ctx, a.run = ctx, run
		group.Go(func() error {
			defer giveBack()
			overlapping := f
			overlapping.attempt = &a
			goOn, err := do(overlapping)
			mu.Lock()
			defer mu.Unlock()
			f.inputs, f.Time = append(f.inputs, a.inputs...), f.Time+a.Time
			f.crowded, f.collides = f.crowded || a.crowded, f.collides || a.collides
			f.passedSince = a.passedSince
			if !goOn && err == nil {
				return errEnough
			}
			return err
		})
	}
	err := cmp.Or(group.Wait(), f.ctx.Err())
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return err == nil, err
}

// staggers reports whether the repeats of the failure in a run of c may overlap.
func (f failure) staggers(c *control) bool {
	waits := c.waits() && c.first.Wall > slowBaseline || ranOutOfTime(f.first) && f.first.CPU < f.first.Wall/8
	return f.Borrow != nil && waits && !c.shares()
}

// freeWorker returns the attempt's own worker or an idle spare one. It waits for its own
// if neither is free.
func (j *Judge) freeWorker(own chan runner.Func) (run runner.Func, giveBack func()) {
	if len(own) == 0 {
		if run, giveBack = j.Borrow(); run != nil {
			return run, giveBack
		}
	}
	run = <-own
	return run, func() { own <- run }
}
