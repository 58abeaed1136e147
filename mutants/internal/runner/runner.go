// Package runner starts one run of a test binary or a command on a worker. It
// chooses the build, makes the run wait until it may start, and runs the project's
// reset command. It does not decide what to run or what a result means.
package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/admit"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// DefaultTimeout is the limit on a run without a mutant. It is go test's default.
const DefaultTimeout = 10 * time.Minute

// A Request is a Spec with the conditions of one run.
type Request struct {
	Spec
	// Mutant is nil for a run without a mutant. A Request with a Mutant and the
	// zero Spec runs nothing, and only checks that the mutant compiles.
	Mutant *Mutant
	// Others holds the indexes of more mutants that a woven run switches on.
	Others []int
	// A woven run uses Budget if it has a mutant, and Mode if it has none.
	Budget weave.Budget
	Mode   weave.Mode
	// Rows are the rows that a woven run skips or records.
	Rows   weave.Rows
	Limits worker.Limits
	// TestLimit, if it is not nil, returns how long a woven run with a mutant may go
	// on while the given tests are running and no test starts or ends.
	TestLimit func(running []int) time.Duration
	// OwnTime, unless it is zero, limits the time in which the run computes or sleeps. The time
	// in which it waits for a processor does not count. Only Linux shows the difference.
	OwnTime time.Duration
	// EndIfBlocked ends a test binary as soon as it can only wait for its limit on time.
	// That cannot be told if it has C code.
	EndIfBlocked bool
	// Expected is what the run is likely to use. It is zero if that is unknown.
	Expected Usage
	// PrivateNetwork gives the run a network of its own.
	PrivateNetwork bool
	// Exclusive makes the run wait until no other is running, and keeps others
	// from starting. Serial does the same, and also runs the reset command first.
	Exclusive, Serial bool
	// KeepLock lets no other run come between an exclusive run and the next run
	// of the same [Func].
	KeepLock bool
	// Log asks for the result's Accesses.
	Log bool
	// Progress, if it is not nil, is called now and then with what a run with Log has used so far.
	// The [Func] returns only after the last call of Progress has returned.
	Progress func(Usage, worker.Accesses)
	// Watch asks which source files the run and its child processes read.
	Watch worker.Watch
}

// A Func makes runs, one at a time. Its error is nil whenever the process ran,
// however it ended. Tests of the engine replace it with a fake.
type Func func(context.Context, Request) (*Result, error)

// An EachFunc calls do for each number below n, concurrently and roughly in order.
// It stops at the first error.
type EachFunc func(ctx context.Context, n int, do func(ctx context.Context, run Func, i int) error) error

// A Runner starts runs on the workers of one pool. It is safe for concurrent use.
type Runner struct {
	pool  *worker.Pool
	plain *worker.Build
	reset []string
	// Schemata must be set before the first run that is woven or has a mutant.
	Schemata
	// exclusive is held for writing by an exclusive run, and for reading by any other.
	exclusive sync.RWMutex
	// overlap is nil unless spare workers are in use.
	overlap atomic.Pointer[overlap]
}

// New returns a Runner for the source in plain. The command reset may be empty.
func New(pool *worker.Pool, plain *worker.Build, reset []string) *Runner {
	return &Runner{pool: pool, plain: plain, reset: reset}
}

// Run makes one run on w, as a [Func] does.
func (r *Runner) Run(ctx context.Context, w *worker.Worker, req Request) (*Result, error) {
	s := &session{Runner: r, worker: w}
	defer s.unlock()
	return s.run(ctx, req)
}

// Each is an [EachFunc] that gives each call a free worker.
func (r *Runner) Each(ctx context.Context, n int, do func(ctx context.Context, run Func, i int) error) error {
	return r.pool.Each(ctx, n, func(ctx context.Context, w *worker.Worker, i int) error {
		s := &session{Runner: r, worker: w}
		defer s.unlock()
		return do(ctx, s.run, i)
	})
}

// A session is a sequence of runs on one worker.
type session struct {
	*Runner
	worker *worker.Worker
	// gate is nil unless there may be more runs than processors.
	gate *admit.Gate
	// release gives up the exclusive lock, if the session holds it in either way.
	release func()
	// mutant is the mutant that was built last, and build is its build.
	mutant *Mutant
	build  *worker.Build
}

func (s *session) run(ctx context.Context, req Request) (*Result, error) {
	// Build before taking the lock, so that a build delays no exclusive run.
	build, test, err := s.prepare(ctx, req)
	if err != nil || req.Spec == (Spec{}) {
		return nil, err
	}
	exclusive := req.Exclusive || req.Serial
	s.lock(ctx, exclusive)
	if !exclusive || !req.KeepLock {
		defer s.unlock()
	}
	if req.Serial {
		if err := s.runReset(ctx); err != nil {
			return nil, err
		}
	}
	return s.start(ctx, req, build, test)
}

// start makes a run whose build is ready, and follows it until it ends.
func (s *session) start(ctx context.Context, req Request, build *worker.Build, test worker.Test) (*Result, error) {
	pass, err := s.admit(ctx, req.Expected.firstShare())
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	result := &Result{Recorded: weave.Events{Endless: -1}}
	if pass != nil {
		go s.followShare(ctx, pass, req.Expected)
		defer func() { result.Crowded = pass.Leave() }()
	}
	if req.TestLimit != nil {
		go s.endIfStalled(ctx, req, end)
	}
	if req.OwnTime > 0 {
		go s.endAfterOwnTime(ctx, req, end)
	}
	if req.EndIfBlocked {
		go s.endIfBlocked(ctx, req, end)
	}
	if req.Progress != nil {
		var reporting sync.WaitGroup
		reporting.Go(func() { s.reportProgress(ctx, req) })
		defer func() { end(nil); reporting.Wait() }()
	}
	if req.Command != nil {
		result.Result, err = s.worker.Run(ctx, build, *req.Command, req.Limits)
	} else {
		result.Result, err = s.worker.Test(ctx, build, test, req.Limits)
	}
	if err != nil {
		return nil, err
	}
	result.Blocked = result.OverTime && errors.Is(context.Cause(ctx), errBlocked)
	if req.Woven {
		result.Recorded = s.Woven.Read(result.Events, req.Suite.Suite)
		result.Events = nil
	}
	return result, nil
}

func (s *session) lock(ctx context.Context, exclusive bool) {
	switch {
	case s.release != nil:
	case exclusive:
		s.awaitSleepers(ctx)
		s.exclusive.Lock()
		s.release = s.exclusive.Unlock
	default:
		s.exclusive.RLock()
		s.release = s.exclusive.RUnlock
	}
}

func (s *session) unlock() {
	if s.release != nil {
		s.release()
		s.release = nil
	}
}

func (s *session) runReset(ctx context.Context) error {
	if len(s.reset) == 0 {
		return nil
	}
	command := worker.Command{Args: s.reset, Dir: s.pool.Project.Root}
	result, err := s.worker.Run(ctx, s.plain, command, worker.Limits{Time: DefaultTimeout})
	if err != nil {
		return fmt.Errorf("reset: %w", err)
	}
	if result.Failed() {
		return fmt.Errorf("the reset command %q fails%s", s.reset, (&Result{Result: result}).Describe())
	}
	return nil
}
