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
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A checkout is the base's files, and workers to test them.
type checkout struct {
	*worker.Pool
	// withHeadTests says that the tests, their data and helpers are the head's.
	withHeadTests bool
	dir           string
}

// of returns where a path of the user's is in the checkout. All of the path is
// kept, so that every folder has the name and the neighbours that it had.
func (c *checkout) of(path string) string {
	return filepath.Join(c.dir, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// has reports whether a package's folder has a Go file for tests, or for code.
func (c *checkout) has(dir string, tests bool) bool {
	entries, _ := os.ReadDir(filepath.Join(c.Project.Root, filepath.FromSlash(dir)))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return strings.HasSuffix(e.Name(), ".go") && strings.HasSuffix(e.Name(), "_test.go") == tests
	})
}

// onBase makes a checkout, and removes it after use.
func (g *gatherer) onBase(ctx context.Context, withHeadTests bool, use func(*checkout) error) (err error) {
	scratch, err := tree.NewScratch(g.project.Root + " at the base")
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, scratch.Close()) }()
	c := &checkout{withHeadTests: withHeadTests, dir: filepath.Join(scratch.Dir, "base")}
	project, err := g.checkOut(ctx, c, scratch.Dir)
	if err != nil {
		return fmt.Errorf("the base %.12s cannot be set up: %w", g.base.ID, err)
	}
	flags := g.flags
	if !flags.Has("gcflags") {
		flags.Build = append(slices.Clip(flags.Build), "-gcflags=-e") // all errors, not the first ten
	}
	if c.Pool, err = g.newPool(project, flags); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()
	return use(c)
}

// checkOut copies the head and puts back what differs. A plain checkout would
// lack what git ignores, and a test that failed for want of that would pass for red.
func (g *gatherer) checkOut(ctx context.Context, c *checkout, scratch string) (*gotool.Project, error) {
	repository := tree.Repository(g.project.Root)
	snapshot, err := tree.Scan(slices.Concat([]string{repository}, g.project.Modules, g.project.Replacements))
	if err != nil {
		return nil, err
	}
	for path, text := range g.project.Rewritten {
		snapshot.Rewrite(path, text)
	}
	files, err := snapshot.Copy(c.of(snapshot.Base))
	if err != nil {
		return nil, err
	}
	files.Close()
	takes := func(path string) bool {
		name, _ := filepath.Rel(g.project.Root, path)
		return snapshot.Holds(path) && (!c.withHeadTests || !g.forTests(filepath.ToSlash(name)))
	}
	if err := g.base.Restore(ctx, c.of, takes, scratch); err != nil {
		return nil, err
	}
	// This ends the pool's search for a repository, and is not copied.
	if mark := filepath.Join(c.of(repository), ".git"); !exists(mark) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(mark), 0o755), os.WriteFile(mark, nil, 0o644)); err != nil {
			return nil, err
		}
	}

	project := &gotool.Project{Dir: c.of(g.project.Root), Root: c.of(g.project.Root), Env: g.project.Env}
	for _, dir := range g.project.Replacements {
		project.Replacements = append(project.Replacements, c.of(dir))
	}
	for _, dir := range g.project.Modules {
		project.Modules = append(project.Modules, c.of(dir))
		if !c.withHeadTests {
			continue
		}
		if err := addRequirements(dir, c.of(dir), g.testImports()); err != nil {
			return nil, err
		}
	}
	return project, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// testImports returns what the changed tests and helpers import.
func (g *gatherer) testImports() (paths []string) {
	for _, name := range g.changed {
		if f := g.program.Files[name]; f != nil && g.forTests(name) {
			for _, spec := range f.Syntax.Imports {
				paths = append(paths, strings.Trim(spec.Path.Value, "\"`"))
			}
		}
	}
	return paths
}
