package evidence

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// testFailuresOnBase tells the failures that are new from those that the base
// has too, with its own tests.
func (g *gatherer) testFailuresOnBase(ctx context.Context) error {
	failing := map[string][]string{}
	for _, t := range g.failing() {
		failing[t.Package] = append(failing[t.Package], t.Name)
	}
	suites := slices.DeleteFunc(slices.Clone(g.program.Suites), func(s *load.Suite) bool { return failing[s.Package] == nil })
	if len(suites) == 0 {
		return nil
	}
	found := make([][]Test, len(suites))
	err := g.onBase(ctx, false, func(c *checkout) error {
		return c.Each(ctx, len(suites), func(ctx context.Context, w *worker.Worker, i int) error {
			s, head := suites[i], g.onHead[suites[i].Package]
			base, otherwise, err := g.testBase(ctx, c, w, s)
			for _, name := range failing[s.Package] {
				for _, t := range compareFailure(name, head, base, otherwise) {
					t.Package, t.Output = s.Package, head.said[name]
					found[i] = append(found[i], t)
				}
			}
			return err
		})
	})
	if err != nil {
		g.report.allTested = false
		return err
	}
	g.report.Failures = slices.Concat(found...)
	return nil
}

// testBase runs all tests that the head has too, since one can fail by itself
// that passes in its place. otherwise is what to say of a test that has no end.
func (g *gatherer) testBase(ctx context.Context, c *checkout, w *worker.Worker, s *load.Suite) (base *results, otherwise OnBase, err error) {
	if !c.has(s.Dir, true) {
		return &results{}, Absent, nil
	}
	build := c.Shared(nil)
	r := g.runner(ctx, w, c.Project.Root, build, s, worker.Limits{Time: patience, Memory: g.Run.Memory})
	r.hasMore = true
	base, err = r.each(testNames(s))
	if _, unbuilt := errors.AsType[*worker.BuildError](err); unbuilt {
		return &results{}, Build, g.checkBase(ctx, c, w, build, s)
	} else if errors.Is(err, fs.ErrNotExist) { // no binary: the build constraints leave all its tests out
		return &results{}, Absent, nil
	} else if err != nil {
		return &results{}, Absent, err
	}
	return base, Absent, nil
}

// compareFailure says how a test that fails on the head does on the base. If it
// failed there too, that does not excuse the subtests which did not.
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
