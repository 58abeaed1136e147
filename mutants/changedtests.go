package mutants

import (
	"context"
	"fmt"
	"go/ast"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/internal/testdiff"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// mutantsToRun returns the selected mutants. With Since, it adds the mutants
// that were killed on the merge base by tests that have changed since. A change
// that only weakens a test touches no line of those mutants.
func (s *session) mutantsToRun(ctx context.Context) ([]*generate.Mutant, error) {
	list, err := s.mutants(ctx)
	if err != nil || s.changes == nil || s.Only == Named || len(s.IDs) > 0 || s.SurvivorsOf != nil {
		return list, err
	}
	ids, err := s.formerKills(ctx)
	for _, m := range list {
		delete(ids, m.ID)
	}
	if err != nil || len(ids) == 0 {
		return list, err
	}
	more, err := s.generated(ctx, ids, nil)
	return sorted(append(list, s.narrow(more)...)), err
}

// formerKills returns the IDs of the mutants that the changed tests kill on the
// merge base. That takes a second run, so it is done only if a generated survivor
// can fail the gate. Changed tests that are not run are recorded as not judged.
func (s *session) formerKills(ctx context.Context) (map[string]bool, error) {
	files := slices.DeleteFunc(s.changes.Files(), func(name string) bool { return len(s.testDirsUsing(name)) == 0 })
	if len(files) == 0 {
		return nil, nil
	}
	base, err := git.OpenBase(ctx, s.Project.Root, s.changes.Base)
	if err != nil {
		return nil, err
	}
	old, err := base.Read(ctx, files)
	if err != nil {
		return nil, err
	}
	diffs := s.diffTests(files, old)
	dirs := slices.Sorted(maps.Keys(diffs))
	// The gate of a shard may be applied later, when the shards are merged.
	gated := s.MinScore > 0 || s.Baseline != "" || s.Shards > 0
	if !gated || len(dirs) == 0 {
		for _, dir := range dirs {
			s.leaveOutTests(dir, "changed tests (judged only with --baseline or --min-score)")
		}
		return nil, nil
	}

	ids := map[string]bool{}
	err = s.AtBase(ctx, base, nil, func(project *gotool.Project) error {
		for _, dir := range dirs {
			result, err := s.runOldTests(ctx, project, dir, diffs[dir])
			if err != nil && !diffs[dir].All && ctx.Err() == nil {
				// The changed tests may need the other tests of their package to run first.
				result, err = s.runOldTests(ctx, project, dir, testdiff.Diff{All: true})
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				cause, _, _ := strings.Cut(err.Error(), "\n")
				s.warn(fmt.Sprintf("the tests in %s have changed, and cannot be run on the merge base: %s", dir, cause))
				s.leaveOutTests(dir, "changed tests that cannot be run on the merge base")
				continue
			}
			for _, o := range result.Outcomes {
				// A mutant without a verdict may have been a kill.
				if o.Status.Caught() && !o.Flaky || !o.Passes() {
					ids[o.ID] = true
				}
			}
		}
		return nil
	})
	return ids, err
}

func (s *session) leaveOutTests(dir, reason string) {
	s.unjudgedTests = append(s.unjudgedTests, mutant.LeftOut{Path: path.Join(dir, "*_test.go"), Reason: reason})
}

// testDirsUsing returns the directories of this run whose tests the named file
// is part of: as a test file, as test data, or as a helper. A helper imports
// package testing, or matches the test-support setting.
func (s *session) testDirsUsing(name string) []string {
	dir := path.Dir(name)
	parent, _, isData := strings.Cut("./"+name, "/testdata/")
	if isData {
		dir = path.Clean(parent)
	}
	var dirs []string
	f := s.Program.Files[name]
	isSupport := config.Covers(s.Config.Settings.TestSupport, name)
	isHelper := f != nil && !f.IsTest() && (isSupport || imports(f, "testing"))
	isTest := strings.HasSuffix(name, "_test.go") && !modules.Hidden(name)
	for _, suite := range s.Program.Suites {
		if suite.Dir == dir && (isData || isTest) || isHelper && suite.Files[f] {
			dirs = append(dirs, suite.Dir)
		}
	}
	if len(dirs) > 0 || !isTest {
		return dirs
	}
	// The change may have removed the last tests of the directory.
	inProject := slices.Contains(s.Project.Modules, modules.Enclosing(filepath.Join(s.Project.Root, dir)))
	if inProject && (s.targetDirs()[dir] || s.Selects(dir)) {
		return []string{dir}
	}
	return nil
}

func imports(f *load.File, importPath string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		return strings.Trim(spec.Path.Value, "\"`") == importPath
	})
}

// diffTests returns, by directory, the old tests that the changed files may
// have weakened. old has the text of the files that the merge base has.
func (s *session) diffTests(files []string, old map[string]string) map[string]testdiff.Diff {
	diffs := map[string]testdiff.Diff{}
	before, after := map[string][]string{}, map[string][]string{}
	for _, name := range files {
		text, existed := old[name]
		for _, dir := range s.testDirsUsing(name) {
			if !strings.HasSuffix(name, "_test.go") || path.Dir(name) != dir {
				diffs[dir] = testdiff.Diff{All: existed || diffs[dir].All}
				continue
			}
			before[dir] = append(before[dir], text)
			// A file that build constraints now exclude counts as deleted.
			if f := s.Program.Files[name]; f != nil {
				after[dir] = append(after[dir], f.Text)
			}
		}
	}
	for dir := range before {
		if !diffs[dir].All {
			diffs[dir] = testdiff.Compare(before[dir], after[dir])
		}
	}
	maps.DeleteFunc(diffs, func(_ string, d testdiff.Diff) bool { return d.Empty() })
	return diffs
}

// runOldTests tests the mutants of the merge base with only those tests in dir
// that the diff affects.
func (s *session) runOldTests(
	ctx context.Context, base *gotool.Project, dir string, diff testdiff.Diff,
) (*mutant.Result, error) {
	hasFiles := func(dir, pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(filepath.Join(base.Root, dir)), pattern)
		return len(matches) > 0
	}
	if !hasFiles(dir, "*_test.go") {
		return &mutant.Result{}, nil
	}
	project := *base
	project.Dir = base.Root
	project.Modules = slices.DeleteFunc(slices.Clone(base.Modules), func(module string) bool {
		return modules.Enclosing(module) != module // the module is new
	})
	opts := s.Options
	opts.Dir = project.Dir
	opts.located = &located{project.Dir, &project}
	opts.Packages = []string{"./" + dir}
	opts.Tests = nil
	opts.Only = Generated
	opts.Since = ""
	opts.Shard, opts.Shards = 0, 0
	opts.Extra = nil
	opts.Baseline = ""
	opts.NoCache = true
	opts.Matrix = false
	opts.Skip = slices.Clone(s.Skip)
	opts.Warn = nil // the run of the current source gives the same warnings
	if s.MaxTime > 0 {
		opts.MaxTime = max(s.MaxTime-time.Since(s.start), time.Nanosecond)
	}

	var suite *load.Suite
	err := with(ctx, opts, func(old *session) error {
		if len(old.Program.Suites) > 0 {
			suite = old.Program.Suites[0]
		}
		return nil
	})
	if err != nil || suite == nil {
		return &mutant.Result{}, err
	}

	opts.Tests = opts.Packages
	opts.Packages = nil
	for _, target := range slices.Sorted(maps.Keys(s.targetDirs())) {
		if mayExecute(suite, target) && hasFiles(target, "*.go") {
			opts.Packages = append(opts.Packages, "./"+target)
		}
	}
	if len(opts.Packages) == 0 {
		return &mutant.Result{}, nil
	}
	for _, test := range suite.Tests {
		if !diff.Affects(test.Name) {
			opts.Skip = append(opts.Skip, test)
		}
	}
	for _, other := range s.Program.Suites {
		if other.Dir != dir {
			opts.Skip = append(opts.Skip, other.Tests...)
		}
	}
	return Run(ctx, opts)
}

// mayExecute reports whether a suite links the package in dir, or has a test
// that could build and start it.
func mayExecute(suite *load.Suite, dir string) bool {
	for f := range suite.Files {
		if path.Dir(f.Name) == dir || f.IsTest() && imports(f, "os/exec") {
			return true
		}
	}
	return false
}
