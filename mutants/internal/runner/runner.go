// Package runner starts one run of a test binary or a command on a worker. It
// makes a run wait until it may start, and runs the project's reset command. It
// does not decide what to run or what a result means.
package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// DefaultTimeout is the limit on a run without a mutant. It is go test's default.
const DefaultTimeout = 10 * time.Minute

// A Request is a Spec with the conditions of one run.
type Request struct {
	Spec
	Limits worker.Limits
	// Exclusive makes the run wait until no other is running, and keeps others
	// from starting. Serial does the same, and also runs the reset command first.
	Exclusive, Serial bool
	// Log asks for the result's Accesses.
	Log bool
}

// A Result is how a run ended.
type Result struct {
	*worker.Result
}

// A Runner starts runs on the workers of one pool. It is safe for concurrent use.
type Runner struct {
	pool  *worker.Pool
	plain *worker.Build
	reset []string
	// exclusive is held for writing by an exclusive run, and for reading by any other.
	exclusive sync.RWMutex
}

// New returns a Runner for the source in plain. The command reset may be empty.
func New(pool *worker.Pool, plain *worker.Build, reset []string) *Runner {
	return &Runner{pool: pool, plain: plain, reset: reset}
}

// Run makes one run on w. The error is nil whenever the process ran, however it ended.
func (r *Runner) Run(ctx context.Context, w *worker.Worker, req Request) (*Result, error) {
	if req.Suite != nil {
		// Build before taking the lock, so that a build delays no exclusive run.
		if err := w.Compile(ctx, r.plain, req.Suite.Package); err != nil {
			return nil, err
		}
	}
	if req.Exclusive || req.Serial {
		r.exclusive.Lock()
		defer r.exclusive.Unlock()
	} else {
		r.exclusive.RLock()
		defer r.exclusive.RUnlock()
	}
	if req.Serial {
		if err := r.runReset(ctx, w); err != nil {
			return nil, err
		}
	}
	if req.Command != nil {
		result, err := w.Run(ctx, r.plain, *req.Command, req.Limits)
		return &Result{Result: result}, err
	}
	result, err := w.Test(ctx, r.plain, worker.Test{
		Suite: req.Suite, Run: req.Run, Skip: req.Skip, FailFast: req.FailFast, Verbose: req.Verbose, Log: req.Log,
	}, req.Limits)
	return &Result{Result: result}, err
}

func (r *Runner) runReset(ctx context.Context, w *worker.Worker) error {
	if len(r.reset) == 0 {
		return nil
	}
	command := worker.Command{Args: r.reset, Dir: r.pool.Project.Root}
	result, err := w.Run(ctx, r.plain, command, worker.Limits{Time: DefaultTimeout})
	if err != nil {
		return fmt.Errorf("reset: %w", err)
	}
	if result.Failed() {
		return fmt.Errorf("the reset command %q fails%s", r.reset, (&Result{Result: result}).Describe())
	}
	return nil
}

// Describe says how a run failed. The text is meant to follow a phrase such as
// "the tests fail".
func (r *Result) Describe() string {
	text := strings.TrimSpace(r.Text)
	switch {
	case r.OverMemory:
		return ": they need more memory than --memory allows"
	case r.OverTime:
		return fmt.Sprintf(": they did not end in %v", r.Wall.Round(time.Second))
	case len(r.Failures) > 0:
		return fmt.Sprintf(" (%s):\n%s", strings.Join(r.Failures[:min(len(r.Failures), 5)], ", "), text)
	}
	return fmt.Sprintf(" (exit status %d):\n%s", r.ExitCode, text)
}
