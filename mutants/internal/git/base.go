package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A Base is a merge base, from which files can be read. Names have forward
// slashes, and start at the root that was given to [OpenBase].
type Base struct {
	// ID is the merge base, and Head the commit that is checked out.
	ID, Head string
	// Dirty reports whether a tracked file differs from Head.
	Dirty bool
	// Changed has the files under the root that differ from the base. Beside has
	// the files elsewhere in the repository that may differ, such as "../lib/a.go".
	Changed, Beside []string

	repo repository
	tree map[string]entry
}

// OpenBase compares the files on disk with the merge base of ref and HEAD, as
// [Since] does.
func OpenBase(ctx context.Context, root, ref string) (*Base, error) {
	changes, err := Since(ctx, root, ref)
	if err != nil {
		return nil, err
	}
	b := &Base{ID: changes.Base, Changed: changes.Files()}
	if b.repo, err = open(ctx, root); err != nil {
		return nil, err
	}
	if b.Head, err = b.repo.commit(ctx, "HEAD"); err != nil {
		return nil, err
	}
	if b.tree, err = b.repo.tree(ctx, b.ID); err != nil {
		return nil, err
	}
	status, err := b.repo.line(ctx, "status", "--porcelain=v1", "--untracked-files=no")
	b.Dirty = status != ""
	if err != nil || b.repo.prefix == "" {
		return b, err
	}
	candidates, err := b.repo.candidates(ctx, b.ID)
	for _, file := range candidates {
		if name, _ := filepath.Rel(b.repo.prefix, file); !filepath.IsLocal(name) {
			b.Beside = append(b.Beside, filepath.ToSlash(name))
		}
	}
	return b, err
}

// Read returns the text of the named files on the base. It omits files that the base lacks.
func (b *Base) Read(ctx context.Context, names []string) (map[string]string, error) {
	var ids, found []string
	for _, name := range names {
		if e := b.tree[path.Join(b.repo.prefix, name)]; e.regular() {
			ids = append(ids, e.id)
			found = append(found, name)
		}
	}
	blobs, err := b.repo.blobs(ctx, ids)
	texts := map[string]string{}
	for i, name := range found {
		texts[name] = string(blobs[ids[i]])
	}
	return texts, err
}

// List returns the files now under the root that are tracked or not ignored.
// A submodule is listed as one directory.
func (b *Base) List(ctx context.Context) ([]string, error) {
	root := repository{top: b.Root()}
	return root.records(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}

// Root returns the root that was given to [OpenBase], as git spells it.
func (b *Base) Root() string { return b.repo.onDisk(b.repo.prefix) }

// Restore turns a copy of the files on disk into a copy of the base. inCopy maps
// a path to its place in the copy. takes selects the paths to restore. scratch
// is a directory for temporary files. Files that git ignores are kept, because
// the base's tests may need them.
func (b *Base) Restore(
	ctx context.Context, inCopy func(path string) string, takes func(path string) bool, scratch string,
) error {
	return b.repo.restore(ctx, b.ID, inCopy, takes, filepath.Join(scratch, "index"))
}

const submoduleMode = "160000"

func (r repository) restore(
	ctx context.Context, commit string, inCopy func(string) string, takes func(string) bool, index string,
) error {
	tree, err := r.tree(ctx, commit)
	if err != nil {
		return err
	}
	candidates, err := r.candidates(ctx, commit)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(inCopy(r.top), 0o755); err != nil {
		return err
	}
	top, err := os.OpenRoot(inCopy(r.top)) // so that no symbolic link leads a removal outside the copy
	if err != nil {
		return err
	}
	defer top.Close()

	var files []string
	for _, file := range candidates {
		if !takes(r.onDisk(file)) {
			continue
		}
		old, existed := tree[file]
		_, noClone := os.Lstat(filepath.Join(r.onDisk(file), ".git"))
		if old.mode == submoduleMode && noClone == nil {
			if err := (repository{top: r.onDisk(file)}).restore(ctx, old.id, inCopy, takes, index); err != nil {
				return fmt.Errorf("the submodule %s at %s: %w", file, old.id, err)
			}
			continue
		}
		if err := top.RemoveAll(file); err != nil && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
		// Git has no empty directories, and a test may list them.
		for dir := path.Dir(file); dir != "." && isEmptyDir(top, dir); dir = path.Dir(dir) {
			if err := top.Remove(dir); err != nil {
				return err
			}
		}
		if existed {
			files = append(files, file)
		}
	}
	return r.checkOut(ctx, commit, files, inCopy(r.top), index)
}

func isEmptyDir(top *os.Root, dir string) bool {
	entries, err := os.ReadDir(filepath.Join(top.Name(), dir))
	return err == nil && len(entries) == 0
}

// checkOut writes files as git checkout would, with their modes, line ends and
// filters, but through an index of its own and into another directory.
func (r repository) checkOut(ctx context.Context, commit string, files []string, to, index string) error {
	if len(files) == 0 {
		return nil
	}
	// A split index would write to .git, and a hook could do anything.
	settings := []string{
		"-c", "core.splitIndex=false",
		"-c", "core.sparseCheckout=false",
		"-c", "core.hooksPath=" + os.DevNull,
	}
	for _, args := range [][]string{
		{"read-tree", commit},
		{"checkout-index", "--force", "-z", "--stdin", "--prefix=" + filepath.ToSlash(to) + "/"},
	} {
		cmd := r.command(ctx, slices.Concat(settings, args)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
		cmd.Stdin = strings.NewReader(strings.Join(files, "\x00") + "\x00")
		if _, err := output(ctx, cmd); err != nil {
			return err
		}
	}
	return nil
}
