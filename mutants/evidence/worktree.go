package evidence

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
)

// A worktree is a directory of the user's, and the base to compare it with. A
// file's name is its slash-separated path relative to root.
type worktree struct {
	root string
	base *git.Base
	// reports has the names of the files that describe the change and are not part of it.
	reports []string
}

func openWorktree(ctx context.Context, root string, opts Options) (*worktree, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	t := &worktree{root: tree.Resolve(root)}
	if t.base, err = git.OpenBase(ctx, t.root, opts.Run.Since); err != nil {
		return nil, workspace.Usage(err)
	}
	for _, file := range append(slices.Clip(opts.Run.Outputs), opts.Probes) {
		if file != "" && file != opts.Run.Baseline {
			t.reports = append(t.reports, t.name(file))
		}
	}
	return t, nil
}

// path returns the absolute path of a named file.
func (t *worktree) path(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// name returns the name of the file at a path.
func (t *worktree) name(file string) string {
	file, _ = filepath.Abs(file)
	name, _ := filepath.Rel(t.root, filepath.Join(tree.Resolve(filepath.Dir(file)), filepath.Base(file)))
	return filepath.ToSlash(name)
}

// isReport reports whether a file is one of t.reports or this process's own output. The info may be nil.
func (t *worktree) isReport(name string, info fs.FileInfo) bool {
	return slices.Contains(t.reports, name) || info != nil && tree.IsOwnOutput(info)
}

// hashes has a hash of each file's type and contents, by name.
type hashes map[string][sha256.Size]byte

// hash hashes the named files, and all files below the root that git does not ignore.
func (t *worktree) hash(ctx context.Context, more []string) (hashes, error) {
	names, err := t.base.List(ctx)
	if err != nil {
		return nil, err
	}
	all := hashes{}
	visit := func(file string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		name, _ := filepath.Rel(t.root, file)
		name = filepath.ToSlash(name)
		switch {
		case err == nil && entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case err == nil && !entry.IsDir() && entry.Name() != ".git" && !t.isReport(name, info):
			all[name], err = hashFile(file, info.Mode())
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			return ctx.Err()
		}
		return cmp.Or(err, ctx.Err())
	}
	names = slices.Concat(names, more)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := filepath.WalkDir(t.path(name), visit); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func hashFile(file string, mode fs.FileMode) (sum [sha256.Size]byte, err error) {
	hash := sha256.New()
	fmt.Fprintln(hash, mode&(fs.ModeType|0o100))
	if mode.IsRegular() {
		var f *os.File
		if f, err = os.Open(file); err != nil {
			return sum, err
		}
		defer f.Close()
		_, err = io.Copy(hash, f)
	} else if target, err := os.Readlink(file); err == nil {
		fmt.Fprint(hash, target)
	}
	return [sha256.Size]byte(hash.Sum(nil)), err
}

func (h hashes) sum() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(h)) {
		fmt.Fprintf(hash, "%q %x\n", name, h[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// differences returns the sorted names of the files that are not the same in h and other.
func (h hashes) differences(other hashes) []string {
	both := maps.Clone(h)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return h[name] == other[name] })
}
