package evidence

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// testFailuresOnBase runs the base's own tests, to tell which of the head's failures are new.
func (g *gatherer) testFailuresOnBase(ctx context.Context) error {
	failing := map[string][]string{}
	for _, t := range g.failing() {
		failing[t.Package] = append(failing[t.Package], t.Name)
	}
	passes := func(s *load.Suite) bool { return failing[s.Package] == nil }
	suites := slices.DeleteFunc(slices.Clone(g.Program.Suites), passes)
	if len(suites) == 0 {
		return nil
	}
	compare := func(ctx context.Context, job suiteJob) (found []Test, err error) {
		pkg := job.suite.Package
		head := g.onHead[pkg]
		base, otherwise, err := g.testBase(ctx, job)
		for _, name := range failing[pkg] {
			for _, t := range compareFailure(name, head, base, otherwise) {
				found = append(found, Test{Package: pkg, Name: t.Name, OnBase: t.OnBase, Output: head.output[name]})
			}
		}
		return found, err
	}
	return g.onBase(ctx, false, func(pool *worker.Pool) error {
		found, err := eachSuite(ctx, g, pool, suites, compare)
		if err == nil {
			g.report.Failures = slices.Concat(found...)
		}
		return err
	})
}

// testBase runs each of the base's tests that the head also has. It does not run
// only the failing tests, because a test may depend on earlier ones. The result
// otherwise applies to any test that did not run.
func (g *gatherer) testBase(ctx context.Context, job suiteJob) (base *results, otherwise OnBase, err error) {
	if !hasGoFile(job.pool, job.suite.Dir, true) {
		return &results{}, Absent, nil
	}
	build := job.pool.Shared(nil)
	r := g.newSuiteRunner(ctx, job, build, worker.Limits{Time: runner.DefaultTimeout, Memory: g.Run.Memory})
	r.hasMore = true
	base, err = r.each(testNames(job.suite))
	if _, unbuilt := errors.AsType[*worker.BuildError](err); unbuilt {
		return &results{}, Build, g.checkBase(ctx, job, build)
	} else if errors.Is(err, fs.ErrNotExist) { // Build constraints exclude all the tests, so there is no binary.
		return &results{}, Absent, nil
	} else if err != nil {
		return &results{}, Absent, err
	}
	return base, Absent, nil
}

// compareFailure returns the base's result for a test that fails on the head. It
// adds the failing subtests that did not fail on the base, because an old failure
// must not hide a new one.
func compareFailure(name string, head, base *results, otherwise OnBase) []Test {
	onBase := func(name string) OnBase {
		switch end := base.ends[name]; {
		case end == worker.Failed || name == "" && base.broken:
			return Fail
		case end == worker.Passed || name == "" && base.ends != nil:
			return Pass
		case end == worker.Skipped:
			return Skip
		}
		return otherwise
	}
	tests := []Test{{Name: name, OnBase: onBase(name)}}
	for _, sub := range slices.Sorted(maps.Keys(head.ends)) {
		if !strings.HasPrefix(sub, name+"/") || head.ends[sub] != worker.Failed || onBase(sub) == Fail {
			continue
		}
		if last := tests[len(tests)-1]; last.OnBase == Fail || !strings.HasPrefix(sub, last.Name+"/") {
			tests = append(tests, Test{Name: sub, OnBase: onBase(sub)})
		}
	}
	return tests
}
