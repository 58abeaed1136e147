package runner

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/admit"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// roomPoll is the time between two looks for a free processor.
const roomPoll = 5 * time.Millisecond

// An overlap holds the spare workers of one call of the function that [Runner.Overlap] returns.
type overlap struct {
	gate   *admit.Gate
	spares []*worker.Worker
	busy   []atomic.Bool
}

// take returns the first idle one of the first n spare workers, and a function that
// makes it idle again. It returns nil if all of them are busy.
func (o *overlap) take(n int) (w *worker.Worker, giveBack func()) {
	for i := range n {
		if !o.busy[i].Swap(true) {
			return o.spares[i], func() { o.busy[i].Store(false) }
		}
	}
	return nil, nil
}

// Overlap returns an [EachFunc] for runs that cannot affect each other. While runs
// wait, it gives the free processors to spare workers, always to the first idle one.
// Only one such function may run at a time.
func (r *Runner) Overlap(spares []*worker.Worker) EachFunc {
	if len(spares) == 0 {
		return r.Each
	}
	return func(ctx context.Context, n int, do func(ctx context.Context, run Func, i int) error) error {
		group, ctx := errgroup.WithContext(ctx)
		gate := admit.New(len(r.pool.Workers))
		o := &overlap{gate, spares, make([]atomic.Bool, len(spares))}
		r.overlap.Store(o)
		defer r.overlap.Store(nil)
		hasRoom := func() bool { return gate.HasRoom() && !r.hasExclusiveRun() }
		var next atomic.Int64
		// work takes numbers until none is left, or until goOn returns false.
		work := func(w *worker.Worker, goOn func() bool) error {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				s := &session{Runner: r, worker: w, gate: gate}
				err := do(ctx, s.run, i)
				s.unlock()
				if err != nil || ctx.Err() != nil || !goOn() {
					return cmp.Or(err, ctx.Err())
				}
			}
			return nil
		}
		for _, w := range r.pool.Workers {
			group.Go(func() error { return work(w, func() bool { return true }) })
		}
		for ctx.Err() == nil && int(next.Load()) < n {
			time.Sleep(roomPoll)
			// Between short runs the gate looks empty, although the processors are busy.
			useful := len(spares)
			if !hasRoom() {
				useful = 0
			} else if !gate.Sleeps() {
				useful = min(useful, (len(r.pool.Workers)+1)/2)
			}
			// Making a copy takes the processor that was free, so no other worker is added meanwhile.
			// If that fails, the machine may have no room for the worker. The others can do its work.
			if w, giveBack := o.take(useful); w != nil && w.Prepare() == nil {
				group.Go(func() error {
					defer giveBack()
					return work(w, hasRoom)
				})
			}
		}
		return group.Wait()
	}
}

// hasExclusiveRun reports whether an exclusive run is running or waiting. Another worker would only wait for it.
func (r *Runner) hasExclusiveRun() bool {
	if !r.exclusive.TryRLock() {
		return true
	}
	r.exclusive.RUnlock()
	return false
}

// awaitSleepers returns once no run is sleeping, or ctx is done. Other runs go on starting meanwhile.
// If an exclusive run waited for its lock instead, none could start, and the processors would be idle for long.
func (s *session) awaitSleepers(ctx context.Context) {
	for s.gate != nil && s.gate.Sleeps() && ctx.Err() == nil {
		Sleep(ctx, 4*roomPoll)
	}
}

// Borrow lends an idle spare worker to a call that a function from [Runner.Overlap] has
// made. That call must give it back before it returns. Borrow returns nil if there is none.
func (r *Runner) Borrow() (run Func, giveBack func()) {
	o := r.overlap.Load()
	if o == nil {
		return nil, nil
	}
	w, makeIdle := o.take(len(o.spares))
	if w == nil || w.Prepare() != nil {
		return nil, nil
	}
	s := &session{Runner: r, worker: w, gate: o.gate}
	return s.run, func() { s.unlock(); makeIdle() }
}

// admit waits until a processor is free. It returns nil if runs do not overlap.
func (s *session) admit(ctx context.Context, share float64) (*admit.Pass, error) {
	if s.gate == nil {
		return nil, nil
	}
	return s.gate.Enter(ctx, share)
}

// followShare tells the gate how much of a processor a run uses, until ctx is done.
// A test may sleep first and compute later. So for as long as the run is expected to
// last, it keeps at least a share for the CPU time that it is still expected to use.
func (s *session) followShare(ctx context.Context, pass *admit.Pass, expected Usage) {
	const minPause, maxPause = 10 * time.Millisecond, time.Second
	start := time.Now()
	var last Usage
	waited := false
	// Measuring a run costs time, so the first measurement is usually put off. But a run that will
	// sleep for long begins with a whole processor, and an early measurement frees that processor.
	pause := minPause
	if !expected.sleepsLong() {
		pause += min(2*expected.Wall, 10*minPause)
	}
	for Sleep(ctx, pause) {
		cpu, waits := s.worker.Activity()
		now := Usage{CPU: cpu, Wall: time.Since(start)}
		least := 0.0
		if now.Wall < 2*expected.Wall {
			least = Usage{expected.CPU - now.CPU, expected.Wall}.share()
		}
		switch {
		case last.Wall == 0 || waits != waited: // One look may catch a run at an unusual moment.
			pause = min(max(minPause, now.Wall/16), 4*minPause)
		case !waits:
			pause = 4 * minPause
			pass.SetShare(1)
		default:
			pause = min(4*pause, maxPause)
			pass.SetShare(max(Usage{now.CPU - last.CPU, now.Wall - last.Wall}.share(), least))
		}
		last, waited = now, waits
	}
}

// A Usage is the CPU time and the elapsed time of a run.
type Usage struct{ CPU, Wall time.Duration }

func (u Usage) share() float64 { return float64(max(u.CPU, 0)) / float64(u.Wall) }

// sleepsLong reports whether a run takes over a second, and waits for most of that time.
func (u Usage) sleepsLong() bool { return u.Wall > time.Second && u.share() < 0.5 }

// firstShare returns the share of a processor with which a run of this usage begins. The
// usage may have been measured under load, so the share is generous.
func (u Usage) firstShare() float64 {
	switch {
	case u.Wall == 0 || u.Wall > time.Second:
		return 1
	case u.Wall < 20*time.Millisecond:
		return 0.7 // a processor is idle for a part of each start and end
	}
	return min(1.5*u.share()+0.05, 1)
}

// Sleep reports whether d has passed before ctx was done.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
