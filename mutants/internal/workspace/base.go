package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// AtBase calls use with a temporary copy of the project as it was at a merge
// base, and then removes the copy. The copy's Modules and Replacements correspond
// to the project's by index.
//
// The copy keeps the current version of the files that git ignores, because a
// test may need them. It also keeps each file for which keep returns true. The
// argument of keep is a slash-separated path from the root. A nil keep keeps none.
func (w *Workspace) AtBase(
	ctx context.Context, base *git.Base, keep func(name string) bool, use func(*gotool.Project) error,
) (err error) {
	scratch, err := tree.NewScratch(w.Project.Root + " at the base")
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, scratch.Close()) }()
	// The whole path is kept, so every directory has the same name and neighbors as before.
	inCopy := func(path string) string {
		return filepath.Join(scratch.Dir, "base", strings.TrimPrefix(path, filepath.VolumeName(path)))
	}
	snapshot, err := w.Project.Scan()
	if err == nil && !snapshot.Holds(base.Root()) {
		// No file would be restored, and the head would be tested as the base.
		err = fmt.Errorf("git calls the project's directory %s, not %s: run mutate there", base.Root(), w.Project.Root)
	}
	var files *tree.Copy
	if err == nil {
		files, err = snapshot.Copy(inCopy(snapshot.Base))
	}
	if err == nil {
		files.Close()
		err = base.Restore(ctx, inCopy, func(path string) bool {
			name, _ := filepath.Rel(w.Project.Root, path)
			return snapshot.Holds(path) && (keep == nil || !keep(filepath.ToSlash(name)))
		}, scratch.Dir)
	}
	if err != nil {
		return fmt.Errorf("the base %.12s cannot be set up: %w", base.ID, err)
	}

	project := &gotool.Project{Dir: inCopy(w.Project.Dir), Root: inCopy(w.Project.Root), Env: w.Project.Env}
	for _, dir := range w.Project.Modules {
		project.Modules = append(project.Modules, inCopy(dir))
	}
	for _, dir := range w.Project.Replacements {
		project.Replacements = append(project.Replacements, inCopy(dir))
	}
	return use(project)
}
