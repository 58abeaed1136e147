// Package worker starts the processes of a run: builds, tests and custom commands.
// Each worker has its own copy of the project and its own supervisor.
//
// The program must call [drain.Init] and [gocache.Init] when it starts, as
// package mutants does.
package worker

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// MaxWorkers is the largest size of a pool. Each worker's directory is numbered
// with three digits, so the paths in a binary can be changed to another worker's.
const MaxWorkers = 1000

// Config describes a pool.
type Config struct {
	Project *gotool.Project
	Flags   gotool.Flags
	Workers int
	// AllowSpares permits more workers than that while tests wait. See [Pool.Spares].
	AllowSpares bool
	// Isolate asks for PID namespaces, and Require refuses to run without them.
	Isolate, Require bool
	Warn             func(string)
}

// A Pool has the workers of one run and their temporary directory.
type Pool struct {
	Config
	Workers  []*Worker
	spares   []*Worker
	scratch  *tree.Scratch
	snapshot *tree.Snapshot
	builds   atomic.Int64
	observer observer
	// warned and warnedOfOmitted keep a warning from being repeated for each worker.
	warned, warnedOfOmitted sync.Once
}

// NewPool makes the first worker's copy, from which the project is loaded. Each
// other worker makes its copy when it is first used.
func NewPool(c Config) (*Pool, error) {
	scratch, err := tree.NewScratch(c.Project.Root)
	if err != nil {
		return nil, err
	}
	p := &Pool{Config: c, scratch: scratch}
	for i := range c.Workers {
		p.Workers = append(p.Workers, p.newWorker(i))
	}
	p.snapshot, err = c.Project.Scan()
	if err == nil {
		p.snapshot.Share(filepath.Join(scratch.Dir, "shared"))
		err = p.Workers[0].makeCopy()
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// warnOfOmitted tells the user of the files that are too many or too large to copy.
func (p *Pool) warnOfOmitted() {
	if omitted := p.snapshot.Omitted; len(omitted) > 0 && p.Warn != nil {
		p.Warn(fmt.Sprintf("the repository is too large to copy whole, so tests will not find %s outside the module, "+
			"such as %s", text.Count(len(omitted), "path", "paths"), omitted[0]))
	}
}

// Snapshot returns the files that the workers have copies of.
func (p *Pool) Snapshot() *tree.Snapshot { return p.snapshot }

// Close ends the workers' processes and removes their files.
func (p *Pool) Close() error {
	var group errgroup.Group
	for _, w := range slices.Concat(p.Workers, p.spares) {
		group.Go(w.close)
	}
	if p.snapshot != nil {
		defer p.snapshot.Close()
	}
	return errors.Join(group.Wait(), p.scratch.Close())
}

// Each calls do for each i from 0 to n-1, in order, with whichever worker is
// free. It stops at the first error.
func (p *Pool) Each(ctx context.Context, n int, do func(ctx context.Context, w *Worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for _, w := range p.Workers[:min(n, len(p.Workers))] {
		group.Go(func() error {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, w, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// supervise starts a supervisor, in a PID namespace if that is wanted and
// available. It returns nil on a system that has no supervisors.
func (p *Pool) supervise() (*drain.Supervisor, error) {
	if p.Isolate {
		s, err := drain.NewIsolatedSupervisor()
		if !errors.Is(err, errors.ErrUnsupported) {
			return s, err
		}
		if p.Require {
			return nil, fmt.Errorf("--isolate require: no PID namespace is available here: %w", err)
		}
		p.warned.Do(func() {
			p.Warn("no PID namespace is available here, so a mutant can signal your other processes; " +
				"--isolate require refuses to run without one")
		})
	}
	s, err := drain.NewSupervisor()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	return s, err
}

// HasPrivateNetworks reports whether a [Test] can ask for a network of its own.
func (p *Pool) HasPrivateNetworks() bool {
	if !p.Isolate {
		return false
	}
	s, err := drain.NewOfflineSupervisor()
	return err == nil && s.Close() == nil
}
