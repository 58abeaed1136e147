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

// testNewOnBase runs the head's tests on the base's code, for each suite that the change touches.
func (g *gatherer) testNewOnBase(ctx context.Context) error {
	suites := slices.DeleteFunc(slices.Clone(g.Program.Suites), func(s *load.Suite) bool {
		return !g.touches(s) || g.onHead[s.Package].broken
	})
	if len(suites) == 0 {
		return nil
	}
	return g.onBase(ctx, true, func(pool *worker.Pool) error {
		found, err := eachSuite(ctx, g, pool, suites, g.newTests)
		g.report.NewTests = slices.Concat(found...)
		return err
	})
}

func (g *gatherer) newTests(ctx context.Context, job suiteJob) ([]Test, error) {
	texts := map[string]string{}
	for f := range job.suite.Files {
		if g.forTests(f.Name) {
			texts[f.Name] = f.Text
		}
	}
	source := delta.NewSuite(texts)
	t := baseRun{source: source, altered: g.delta.Altered(source), head: g.onHead[job.suite.Package]}
	t.changedInput = func(in worker.Input) string {
		name, _ := filepath.Rel(job.pool.Project.Root, filepath.Join(job.pool.Snapshot().Base, in.Name))
		name = filepath.ToSlash(name)
		if in.Env || g.report.unreverted[name] == "" {
			return ""
		}
		return name
	}
	build, err := g.buildOnBase(ctx, job, source)
	if unbuilt, ok := errors.AsType[*worker.BuildError](err); ok {
		t.unbuilt = map[string]string{}
		for _, test := range job.suite.Tests {
			t.unbuilt[test.Name] = unbuilt.Output
		}
	} else if err != nil {
		return nil, err
	} else {
		t.unbuilt = source.Dropped()
	}
	// The change may fix a hang, or a loop that allocates without end.
	t.suiteRunner = g.newSuiteRunner(ctx, job, build, worker.Limits{
		Time:   cmp.Or(g.Run.Timeout, 10*time.Second+5*t.head.wall),
		Memory: cmp.Or(g.Run.Memory, 2<<30+4*t.head.peak),
	})
	return t.run()
}

// buildOnBase drops declarations from the tests until the rest build. It returns
// a [*worker.BuildError] if no test builds although the base's own code does.
func (g *gatherer) buildOnBase(ctx context.Context, job suiteJob, source *delta.Suite) (*worker.Build, error) {
	for {
		overlay := tree.Overlay{}
		for name, text := range source.Texts() {
			overlay[job.pool.Snapshot().Rel(filepath.Join(job.pool.Project.Root, filepath.FromSlash(name)))] = text
		}
		build := job.pool.Shared(func(string) tree.Overlay { return overlay })
		err := job.worker.Compile(ctx, build, job.suite.Package)
		unbuilt, ok := errors.AsType[*worker.BuildError](err)
		if !ok {
			return build, err
		}
		if !source.Drop(unbuilt.Output) {
			return nil, cmp.Or(g.checkBase(ctx, job, build), err)
		}
	}
}

// checkBase returns an error if the base's version of a package does not build, even without its tests.
func (g *gatherer) checkBase(ctx context.Context, job suiteJob, b *worker.Build) error {
	if !hasGoFile(job.pool, job.suite.Dir, false) {
		return nil
	}
	err := job.worker.Check(ctx, b, false, job.suite.Package)
	if unbuilt, ok := errors.AsType[*worker.BuildError](err); ok {
		return fmt.Errorf("the base %.12s does not build, so no test can be run on it: choose a --base that does\n%s",
			g.base.ID, unbuilt.Output)
	}
	return err
}

// A baseRun runs the head's tests of one package on the base's code.
type baseRun struct {
	*suiteRunner
	source *delta.Suite
	head   *results
	// altered has the names of the tests that are new or changed.
	altered map[string]bool
	// unbuilt has the compiler's error for each test that was dropped.
	unbuilt map[string]string
	// changedInput returns the name of an input if it is a changed file that has no revert, or "".
	changedInput func(worker.Input) string
}

// run returns the results of the tests that are new or changed, followed by those
// of any other tests that are red.
func (t baseRun) run() (found []Test, err error) {
	// A test that fails on the head proves nothing, and may take long to fail.
	tests := slices.DeleteFunc(testNames(t.suite.Suite), func(name string) bool {
		return t.unbuilt[name] != "" || t.head.ends[name] == worker.Failed
	})
	base := &results{}
	if len(tests) > 0 {
		if base, err = t.each(tests); err != nil {
			return nil, err
		}
	}
	var others []Test
	again := sync.OnceValues(func() (*results, error) { return t.each(tests) })
	for _, name := range testNames(t.suite.Suite) {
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

// confirm calls a test red only if it fails a second time, either by itself or in
// another run of all the tests.
func (t baseRun) confirm(name string, first *results, again func() (*results, error)) (OnBase, string, error) {
	if lack := t.source.Lacks(name); lack != "" {
		return Build, lack, nil
	}
	alone, err := t.only([]string{name})
	switch {
	case err != nil:
		return "", "", err
	case alone.Failed() && first.ends[name] != worker.Failed:
		// The process fails outside its tests. This test is the cause, for example by
		// leaking a goroutine, unless the process also fails when no test is run.
		none, err := t.only(nil)
		if err != nil || none.Failed() {
			return Skip, "the tests fail on the base even when none is run:\n" + first.output[""], err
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
	return Fail, second.output[name], nil
}

// caution returns a warning if a red test read a changed file that is not code.
// Only the author knows whether that file is the fix or the test's data.
func (t baseRun) caution(run *worker.Result) string {
	for _, in := range run.Inputs {
		if name := t.changedInput(in); name != "" {
			return "CAUTION: it reads the base's " + name +
				"; if that is test data, add it to test-support in mutants.toml\n"
		}
	}
	return ""
}
