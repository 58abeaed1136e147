package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// testNewOnBase puts the head's tests on the base's code, for each suite that
// has been run on the head.
func (g *gatherer) testNewOnBase(ctx context.Context) error {
	suites := slices.DeleteFunc(slices.Clone(g.program.Suites), func(s *load.Suite) bool {
		return g.onHead[s.Package] == nil || g.onHead[s.Package].broken
	})
	if len(suites) == 0 {
		return nil
	}
	found := make([][]Test, len(suites))
	err := g.onBase(ctx, true, func(c *checkout) error {
		return c.Each(ctx, len(suites), func(ctx context.Context, w *worker.Worker, i int) (err error) {
			found[i], err = g.newTests(ctx, c, w, suites[i])
			return err
		})
	})
	g.report.NewTests = slices.Concat(found...)
	return err
}

func (g *gatherer) newTests(ctx context.Context, c *checkout, w *worker.Worker, s *load.Suite) ([]Test, error) {
	texts := map[string]string{}
	for f := range s.Files {
		if g.forTests(f.Name) {
			texts[f.Name] = f.Text
		}
	}
	source, head := delta.NewSuite(texts), g.onHead[s.Package]
	t := trial{source: source, altered: g.change.Altered(source), head: head}
	t.stale = func(in worker.Input) string {
		name, _ := filepath.Rel(c.Project.Root, filepath.Join(c.Snapshot().Base, in.Name))
		if name = filepath.ToSlash(name); in.Env || g.report.unreverted[name] == "" {
			return ""
		}
		return name
	}
	build, err := g.buildOnBase(ctx, c, w, s, source)
	if unbuilt, ok := errors.AsType[*worker.BuildError](err); ok {
		t.unbuilt = map[string]string{}
		for _, test := range s.Tests {
			t.unbuilt[test.Name] = unbuilt.Output
		}
	} else if err != nil {
		return nil, err
	} else {
		t.unbuilt = source.Dropped()
	}
	// The fix may be for a hang, or for a loop that eats memory.
	t.runner = g.runner(ctx, w, c.Project.Root, build, s, worker.Limits{
		Time:   cmp.Or(g.Run.Timeout, 10*time.Second+5*head.wall),
		Memory: cmp.Or(g.Run.Memory, 2<<30+4*head.peak),
	})
	return t.run()
}

// buildOnBase drops from the tests what does not build, until the rest does. A
// [*worker.BuildError] means that none can, though the base is not to blame.
func (g *gatherer) buildOnBase(ctx context.Context, c *checkout, w *worker.Worker, s *load.Suite, source *delta.Suite) (*worker.Build, error) {
	for {
		overlay := tree.Overlay{}
		for name, text := range source.Texts() {
			overlay[c.Snapshot().Rel(filepath.Join(c.Project.Root, filepath.FromSlash(name)))] = text
		}
		build := c.Shared(func(string) tree.Overlay { return overlay })
		err := w.Compile(ctx, build, s.Package)
		unbuilt, ok := errors.AsType[*worker.BuildError](err)
		if !ok {
			return build, err
		}
		if !source.Drop(unbuilt.Output) {
			return nil, cmp.Or(g.checkBase(ctx, c, w, build, s), err)
		}
	}
}

// checkBase returns an error if the base's own code of a package does not build.
func (g *gatherer) checkBase(ctx context.Context, c *checkout, w *worker.Worker, b *worker.Build, s *load.Suite) error {
	if !c.has(s.Dir, false) {
		return nil
	}
	err := w.Check(ctx, b, false, s.Package)
	if unbuilt, ok := errors.AsType[*worker.BuildError](err); ok {
		return fmt.Errorf("the base %.12s does not build, so no test can be tried on it: choose a --base that does\n%s", g.base.ID, unbuilt.Output)
	}
	return err
}

// A trial is the head's tests of one package, on the base.
type trial struct {
	*runner
	source  *delta.Suite
	head    *results
	altered map[string]bool
	// unbuilt has the compiler's complaint of each test that was dropped.
	unbuilt map[string]string
	// stale returns the name of an input that the head has otherwise, or "".
	stale func(worker.Input) string
}

// run returns what became of the tests that are new or changed, and then the
// others that are red.
func (t trial) run() (found []Test, err error) {
	// A test that fails on the head proves nothing, and may take long to fail.
	tests := slices.DeleteFunc(testNames(t.suite), func(name string) bool { return t.unbuilt[name] != "" || t.head.ends[name] == worker.Failed })
	base := &results{}
	if len(tests) > 0 {
		if base, err = t.each(tests); err != nil {
			return nil, err
		}
	}
	var others []Test
	again := sync.OnceValues(func() (*results, error) { return t.each(tests) })
	for _, name := range testNames(t.suite) {
		test := Test{Package: t.suite.Package, Name: name, OnBase: Pass}
		switch head, end := t.head.ends[name], base.ends[name]; {
		case head == worker.Failed || head == "":
			continue
		case t.unbuilt[name] != "":
			test.OnBase, test.Output = Build, t.unbuilt[name]
		case head == worker.Skipped:
			test.OnBase, test.Output = Skip, "it is skipped on the head"
		case end == worker.Failed || base.broken && t.altered[name]:
			if test.OnBase, test.Output, err = t.confirm(name, base, again); err != nil {
				return nil, err
			}
		case end != worker.Passed:
			test.OnBase = Skip
		}
		if t.altered[name] {
			found = append(found, test)
		} else if test.OnBase == Fail {
			others = append(others, test)
		}
	}
	return append(found, others...), nil
}

// confirm believes a failure only if it comes twice: with the test by itself,
// or else among the others again.
func (t trial) confirm(name string, first *results, again func() (*results, error)) (OnBase, string, error) {
	if lack := t.source.Lacks(name); lack != "" {
		return Build, lack, nil
	}
	alone, err := t.only([]string{name})
	switch {
	case err != nil:
		return "", "", err
	case alone.Failed() && first.ends[name] != worker.Failed:
		// The process fails outside its tests. That is this one's doing, as when
		// it leaks a goroutine, unless it does so with no test at all.
		none, err := t.only(nil)
		if err != nil || none.Failed() {
			return Skip, "the tests fail on the base even when none is run:\n" + first.said[""], err
		}
		return Fail, firstLines(alone, ""), nil
	case alone.Failed():
		return Fail, t.caution(alone) + firstLines(alone, name), nil
	case first.ends[name] != worker.Failed:
		return Pass, "", nil
	}
	second, err := again()
	if err != nil || second.ends[name] != worker.Failed {
		return Pass, "it is flaky on the base: it failed once in three runs", err
	}
	return Fail, second.said[name], nil
}

// caution names a file by which a test may be red though the code is the same.
// Only the author knows whether that file is the fix, or the test's data.
func (t trial) caution(run *worker.Result) string {
	for _, in := range run.Inputs {
		if name := t.stale(in); name != "" {
			return fmt.Sprintf("CAUTION: it reads the base's %s; if that is test data, add it to test-support in mutants.toml\n", name)
		}
	}
	return ""
}
