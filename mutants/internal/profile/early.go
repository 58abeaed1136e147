package profile

import (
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
// One goroutine calls serve. The goroutine that makes the first trace calls the other methods.
type earlyRun struct {
	// offers hands a request to serve. stopOffers closes it.
	offers     chan runner.Request
	stopOffers func()
	// taken is the request that serve has taken, or nil.
	taken *runner.Request
	// cancel receives the function that ends the run.
	cancel chan context.CancelCauseFunc
	// ended is closed once serve has set result, which may be nil.
	ended  chan struct{}
	result *runner.Result
}

func newEarlyRun() *earlyRun {
	e := &earlyRun{
		offers: make(chan runner.Request), cancel: make(chan context.CancelCauseFunc, 1), ended: make(chan struct{}),
	}
	e.stopOffers = sync.OnceFunc(func() { close(e.offers) })
	return e
}

// serve waits for a request, and makes that run.
func (e *earlyRun) serve(ctx context.Context, run runner.Func) {
	defer close(e.ended)
	select {
	case <-ctx.Done():
	case req, ok := <-e.offers:
		if !ok {
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		e.cancel <- cancel
		e.result, _ = run(ctx, req) // without a result, the trace is made again and returns the error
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
		case e.taken != nil || seen.SharesMoreThanPorts() || !leavesRoom:
		case seen.BindsPort && seen.FitsPrivateNetwork() && p.HasPrivateNetworks():
			e.offer(p.privateTrace(s))
		case !seen.BindsPort && used.CPU > max(slowTrace, used.Wall/2):
			e.offer(p.request(s, s.Enabled))
		}
	}
}

// offer starts the run if a worker is waiting in serve.
func (e *earlyRun) offer(req runner.Request) {
	select {
	case e.offers <- req:
		e.taken = &req
	default:
	}
}

// wait waits for the early run, if there is one. It ends the run only if that seems to hang,
// since a run that is cut short might leave something behind.
func (e *earlyRun) wait(trace *runner.Result) {
	if e.stopOffers(); e.taken == nil {
		return
	}
	cancel := <-e.cancel
	defer time.AfterFunc(secondRunLimit(trace), func() { cancel(worker.ErrOverTime) }).Stop()
	<-e.ended
}

// mayHaveShared reports whether the early run and the first trace may have affected each other, other than
// by their load. Either may have been the first to write a file, which the other then only looked for.
func (e *earlyRun) mayHaveShared(trace *runner.Result) bool {
	shares := func(r *runner.Result) bool {
		return r == nil || r.SharesMoreThanPorts() || r.BindsPort && !e.taken.PrivateNetwork
	}
	return e.taken != nil && (shares(trace) || shares(e.result))
}

// reusingResult wraps run. If the early run has passed, the wrapper answers a request for the same
// run with that result. It passes all other requests to run.
func (e *earlyRun) reusingResult(run runner.Func) runner.Func {
	return func(ctx context.Context, req runner.Request) (*runner.Result, error) {
		if e.taken != nil && e.taken.Spec == req.Spec && e.taken.Mode == req.Mode && !e.result.Failed() {
			return e.result, nil
		}
		return run(ctx, req)
	}
}
