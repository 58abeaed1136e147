package evidence

import (
	"context"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// testHead runs on the head each chosen suite that has not been run there. The
// first call loads the packages.
func (g *gatherer) testHead(ctx context.Context, chosen func(*load.Suite) bool) error {
	if g.Program != nil && len(g.onHead) == len(g.Program.Suites) {
		return nil
	}
	return g.Use(ctx, func() error {
		suites := slices.DeleteFunc(slices.Clone(g.Program.Suites), func(s *load.Suite) bool {
			return g.onHead[s.Package] != nil || !chosen(s)
		})
		var packages []string
		for _, s := range suites {
			packages = append(packages, s.Package)
		}
		build := g.Pool.Shared(nil)
		if err := g.Pool.Workers[0].Compile(ctx, build, packages...); err != nil {
			return err
		}
		limits := worker.Limits{Time: runner.DefaultTimeout, Memory: g.Run.Memory}
		ended, err := eachSuite(ctx, g, g.Pool, suites, func(ctx context.Context, job suiteJob) (*results, error) {
			return g.newSuiteRunner(ctx, job, build, limits).each(testNames(job.suite))
		})
		if err != nil {
			return err
		}
		for i, s := range suites {
			g.onHead[s.Package] = ended[i]
		}
		return nil
	})
}

// failing returns the tests that fail on the head. A suite that fails outside
// its tests is listed as a test with no name.
func (g *gatherer) failing() (tests []mutant.Test) {
	for _, s := range g.Program.Suites {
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
