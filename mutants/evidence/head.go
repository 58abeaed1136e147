package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// patience is how long a run may take of which nothing is known: go test's default.
const patience = 10 * time.Minute

func (g *gatherer) newPool(project *gotool.Project, flags gotool.Flags) (*worker.Pool, error) {
	workers := min(cmp.Or(max(g.Run.Jobs, 0), runtime.GOMAXPROCS(0)), worker.MaxWorkers)
	if len(g.settings.Serial) > 0 {
		workers = 1
	}
	return worker.NewPool(worker.Config{
		Project: project, Flags: flags, Workers: workers,
		Isolate: g.Run.Isolate != mutants.NoIsolation, Require: g.Run.Isolate == mutants.RequireIsolation,
		Warn: func(string) {}, // the run of the mutants says the same
	})
}

func (g *gatherer) runner(ctx context.Context, w *worker.Worker, root string, b *worker.Build, s *load.Suite, limits worker.Limits) *runner {
	return &runner{suite: s, usersRun: g.flags.Has("run"), start: func(run, skip string) (*worker.Result, error) {
		if reset := g.settings.Reset; len(reset) > 0 && len(g.settings.Serial) > 0 {
			r, err := w.Run(ctx, b, worker.Command{Args: reset, Dir: root}, worker.Limits{Time: patience})
			if err != nil {
				return nil, err
			} else if r.Failed() {
				return nil, fmt.Errorf("the reset command failed:\n%s", r.Text)
			}
		}
		return w.Test(ctx, b, worker.Test{Suite: g.effects.Suite(s), Run: run, Skip: skip, Verbose: true, Log: true}, limits)
	}}
}

// testHead runs the chosen suites on the head. The first call loads the packages.
func (g *gatherer) testHead(ctx context.Context, chosen func(*load.Suite) bool) (err error) {
	pool, err := g.newPool(g.project, g.flags)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, pool.Close()) }()
	first := pool.Workers[0]
	if g.program == nil {
		if err := g.load(ctx, first); err != nil {
			return err
		}
	}
	var suites []*load.Suite
	var packages []string
	for _, s := range g.program.Suites {
		if chosen(s) {
			suites, packages = append(suites, s), append(packages, s.Package)
		}
	}
	build := pool.Shared(nil)
	if err := first.Compile(ctx, build, packages...); err != nil {
		return err
	}
	ended := make([]*results, len(suites))
	err = pool.Each(ctx, len(suites), func(ctx context.Context, w *worker.Worker, i int) (err error) {
		limits := worker.Limits{Time: patience, Memory: g.Run.Memory}
		ended[i], err = g.runner(ctx, w, g.project.Root, build, suites[i], limits).each(testNames(suites[i]))
		return err
	})
	if err != nil {
		return err
	}
	for i, s := range suites {
		g.onHead[s.Package] = ended[i]
	}
	return nil
}

func (g *gatherer) load(ctx context.Context, w *worker.Worker) (err error) {
	patterns := g.Run.Packages
	if len(patterns) == 0 {
		patterns = g.project.Everything(g.project.Dir)
	}
	g.program, err = load.Load(ctx, load.Request{
		Dir: w.Path(g.project.Dir), Root: w.Path(g.project.Root), Env: w.Env(), Flags: g.flags.Build, Arch: g.project.Env["GOARCH"],
		Patterns: g.project.InCopy(patterns), TestPatterns: g.project.InCopy(g.Run.Tests),
	})
	switch {
	case errors.Is(err, load.ErrPattern):
		return usageError{errors.New(w.Scrub(err.Error()))}
	case err != nil:
		return errors.New(w.Scrub(err.Error()))
	}
	g.effects = effects.New(g.program)
	return nil
}

// failing returns the tests that fail on the head. A suite that fails outside
// its tests is there as a test with no name.
func (g *gatherer) failing() (tests []mutant.Test) {
	for _, s := range g.program.Suites {
		ended := g.onHead[s.Package]
		if ended == nil {
			continue
		}
		if ended.broken {
			tests = append(tests, mutant.Test{Package: s.Package})
		}
		for _, t := range s.Tests {
			if ended.ends[t.Name] == worker.Failed {
				tests = append(tests, t)
			}
		}
	}
	return tests
}
