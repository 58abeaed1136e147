package profile

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// An earlyRun is the second run of a slow suite, which an idle worker starts before the first trace
// has ended. It is either the trace in a private network, or the run that times the tests.
//
// One goroutine calls serve. The other methods are for the one that makes the first trace.
type earlyRun struct {
	// offers hands a request to serve. It is closed once no request can come.
	offers     chan offer
	stopOffers func()
	// taken is the offer that serve has taken, or nil.
	taken *offer
	// results receives the result of that run, or nil if it has none.
	results chan *runner.Result
}

// An offer is a request with the means to end its run.
type offer struct {
	runner.Request
	unwanted context.Context
	end      context.CancelFunc
	start    time.Time
}

func newEarlyRun() *earlyRun {
	e := &earlyRun{offers: make(chan offer), results: make(chan *runner.Result, 1)}
	e.stopOffers = sync.OnceFunc(func() { close(e.offers) })
	return e
}

// serve waits for a request, and makes that run.
func (e *earlyRun) serve(ctx context.Context, run runner.Func) {
	defer close(e.results)
	if o, ok := <-e.offers; ok {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(o.unwanted, cancel)()
		result, _ := run(ctx, o.Request) // a run that is needed is made again, and returns the error then
		e.results <- result
	}
}

// offerEarlyRun returns the [runner.Request.Progress] of a suite's first trace. That starts the early run once
// the trace shows which run will be needed, provided that the two cannot affect each other so far.
func (p *Profiler) offerEarlyRun(s *judge.Suite, e *earlyRun) func(runner.Usage, worker.Accesses) {
	if !p.Concurrent || s.Serial || s.Spawns || len(p.Sources) == 0 {
		return nil
	}
	return func(used runner.Usage, seen worker.Accesses) {
		// Two runs that compete for the processors would take as long as one after the other.
		leavesRoom := 3*used.CPU < 2*time.Duration(p.Processors)*used.Wall
		switch {
		case e.taken != nil || seen.SharesMoreThanPorts():
		case seen.BindsPort && p.HasPrivateNetworks():
			e.offer(p.privateTrace(s))
		case !seen.BindsPort && used.CPU > max(slowTrace, used.Wall/2) && leavesRoom:
			e.offer(p.request(s, s.Enabled))
		}
	}
}

// offer starts the run if a worker is waiting in serve.
func (e *earlyRun) offer(req runner.Request) {
	o := offer{Request: req, start: time.Now()}
	o.unwanted, o.end = context.WithCancel(context.Background())
	select {
	case e.offers <- o:
		e.taken = &o
	default:
		o.end()
	}
}

// mayHaveDisturbed reports whether the early run may have changed the outcome of the first trace.
func (e *earlyRun) mayHaveDisturbed(trace *runner.Result) bool {
	return e.taken != nil && (trace.SharesMoreThanPorts() || trace.BindsPort && !e.taken.PrivateNetwork)
}

// take returns the result of the early run, and forgets that run. It ends the run once that has
// lasted for the given time. The result is nil if the run could not be made.
func (e *earlyRun) take(limit time.Duration) *runner.Result {
	defer e.abandon()
	select {
	case result := <-e.results:
		return result
	case <-time.After(limit - time.Since(e.taken.start)):
		e.taken.end()
		return cmp.Or(<-e.results, &runner.Result{Result: &worker.Result{OverTime: true}})
	}
}

// abandon ends the early run, and keeps one from starting.
func (e *earlyRun) abandon() {
	if e.stopOffers(); e.taken != nil {
		e.taken.end()
		e.taken = nil
	}
}

// or returns a function that takes the result of the early run, if that is the run which is asked
// for. The function leaves all other requests to run. It does so too if the early run has failed,
// since the load of the trace may be to blame.
func (e *earlyRun) or(run runner.Func) runner.Func {
	return func(ctx context.Context, req runner.Request) (*runner.Result, error) {
		if o := e.taken; o != nil && o.Spec == req.Spec && o.Mode == req.Mode {
			if result := e.take(req.Limits.Time); result != nil && (result.OverTime || !result.Failed()) {
				return result, nil
			}
		}
		return run(ctx, req)
	}
}
