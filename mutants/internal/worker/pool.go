// Package worker is where processes start: builds, tests and judges, each in a
// worker's own copy of the project, under its own supervisor.
package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// MaxWorkers is what three digits can number. The folders of all workers have
// names of one length, so that a binary can be moved from one to another.
const MaxWorkers = 1000

// Config says what a pool is for.
type Config struct {
	Project *gotool.Project
	Flags   gotool.Flags
	Workers int
	// Isolate asks for PID namespaces, and Require refuses to go without.
	Isolate, Require bool
	Warn             func(string)
}

// A Pool is the workers of one run, and their temporary folder.
type Pool struct {
	Config
	Workers  []*Worker
	scratch  *tree.Scratch
	snapshot *tree.Snapshot
	builds   atomic.Int64
	observer observer
	warned   sync.Once
}

// NewPool makes the first worker's copy, from which the project is loaded. The
// others are made when they are first used.
func NewPool(c Config) (*Pool, error) {
	scratch, err := tree.NewScratch(c.Project.Root)
	if err != nil {
		return nil, err
	}
	p := &Pool{Config: c, scratch: scratch}
	for i := range c.Workers {
		p.Workers = append(p.Workers, &Worker{pool: p, index: i, dir: filepath.Join(scratch.Dir, fmt.Sprintf("w%03d", i))})
	}
	p.snapshot, err = tree.Scan(slices.Concat([]string{tree.Repository(c.Project.Root)}, c.Project.Modules, c.Project.Replacements))
	if err == nil {
		for path, text := range c.Project.Rewritten {
			p.snapshot.Rewrite(path, text)
		}
		err = p.Workers[0].furnish()
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Snapshot returns the files that the workers have copies of.
func (p *Pool) Snapshot() *tree.Snapshot { return p.snapshot }

// Close ends every process, and removes every file.
func (p *Pool) Close() error {
	var group errgroup.Group
	for _, w := range p.Workers {
		group.Go(w.close)
	}
	return errors.Join(group.Wait(), p.scratch.Close())
}

// Each hands the numbers below n, in order, to whichever worker is free. It
// stops at the first error.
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

// supervise starts the strongest supervisor that is allowed and to be had, or
// returns nil where there is none.
func (p *Pool) supervise() (*drain.Supervisor, error) {
	if p.Isolate {
		s, err := drain.NewIsolatedSupervisor()
		if !errors.Is(err, errors.ErrUnsupported) {
			return s, err
		}
		if p.Require {
			return nil, fmt.Errorf("--isolate require: there is no PID namespace to be had here: %w", err)
		}
		p.warned.Do(func() {
			p.Warn("no PID namespace is to be had here, so a mutant can signal your other processes; --isolate require refuses to run without one")
		})
	}
	s, err := drain.NewSupervisor()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	return s, err
}

func makeFolders(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}
