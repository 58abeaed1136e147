package evidence

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// onBase calls use with workers for the base's files. If withHeadTests is set,
// the tests, their data and their helpers are those of the head.
func (g *gatherer) onBase(ctx context.Context, withHeadTests bool, use func(*worker.Pool) error) error {
	keep := func(name string) bool { return withHeadTests && g.forTests(name) }
	return g.AtBase(ctx, g.base, keep, func(project *gotool.Project) (err error) {
		if withHeadTests {
			for i, dir := range g.Project.Modules {
				if err := addRequirements(dir, project.Modules[i], g.testImports()); err != nil {
					return fmt.Errorf("the base %.12s cannot be set up: %w", g.base.ID, err)
				}
			}
		}
		flags := g.Flags
		if !flags.Has("gcflags") {
			flags.Build = append(slices.Clip(flags.Build), "-gcflags=-e") // Report all errors, not the first ten.
		}
		pool, err := g.NewPool(project, flags)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, pool.Close()) }()
		return use(pool)
	})
}

// hasGoFile reports whether a directory of a pool's project has a Go test file
// or, if test is false, another Go file.
func hasGoFile(pool *worker.Pool, dir string, test bool) bool {
	entries, _ := os.ReadDir(filepath.Join(pool.Project.Root, filepath.FromSlash(dir)))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), ".go") && strings.HasSuffix(e.Name(), "_test.go") == test
	})
}

// testImports returns the import paths in the changed tests and helpers.
func (g *gatherer) testImports() (paths []string) {
	for _, name := range g.changed {
		if f := g.Program.Files[name]; f != nil && g.forTests(name) {
			for _, spec := range f.Syntax.Imports {
				paths = append(paths, strings.Trim(spec.Path.Value, "\"`"))
			}
		}
	}
	return paths
}
