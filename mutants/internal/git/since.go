package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A file larger than this is not compared line by line.
const largestText = 16 << 20

// Changes are the differences between a merge base and the files on disk. Paths
// have forward slashes, and start at the root that was given to [Since].
type Changes struct {
	// Base is the ID of the merge base.
	Base string
	// Outside has the files elsewhere in the repository that were added or may
	// have changed, such as "../lib/a.go".
	Outside []string

	// hunks is nil for a file that was deleted, or renamed without changes.
	hunks map[string][]hunk
	dirs  map[string]bool
}

// A hunk is a range of new lines, from first to last. If lines were only
// deleted, first is the line after the deletion and last is the line before it.
type hunk struct{ first, last int }

var everyLine = []hunk{{1, math.MaxInt}}

// Touches reports whether any of the lines from first to last is new or
// changed, or whether lines between them were deleted. Every line of a changed
// submodule or link counts as changed.
func (c *Changes) Touches(file string, firstLine, lastLine int) bool {
	for ; file != "." && file != "/"; file = path.Dir(file) {
		if slices.ContainsFunc(c.hunks[file], func(h hunk) bool { return firstLine <= h.last && h.first <= lastLine }) {
			return true
		}
	}
	return false
}

// TouchesFolder reports whether one of [Changes.Files] is directly in dir.
func (c *Changes) TouchesFolder(dir string) bool { return c.dirs[dir] }

// Files returns the sorted paths that were added, changed or deleted. A renamed
// file is there under both names.
func (c *Changes) Files() []string { return slices.Sorted(maps.Keys(c.hunks)) }

// Existing returns those of [Changes.Files] that have new or changed content.
func (c *Changes) Existing() []string {
	return slices.DeleteFunc(c.Files(), func(file string) bool { return c.hunks[file] == nil })
}

// Since compares the files under root with the merge base of ref and HEAD. It
// includes committed, staged, unstaged and untracked changes, but not untracked
// files that git ignores. It follows renames. Line ends and a byte order mark
// make no difference, and neither do git's settings and attributes.
func Since(ctx context.Context, root, ref string) (*Changes, error) {
	repo, err := open(ctx, root)
	if err != nil {
		return nil, err
	}
	base, err := repo.mergeBase(ctx, ref)
	if err != nil {
		return nil, err
	}
	tree, err := repo.tree(ctx, base)
	if err != nil {
		return nil, err
	}
	candidates, err := repo.candidates(ctx, base)
	if err != nil {
		return nil, err
	}
	s, err := repo.classify(candidates, tree)
	if err != nil {
		return nil, err
	}
	if err := repo.refine(ctx, s, tree); err != nil {
		return nil, err
	}
	c := &Changes{Base: base, hunks: map[string][]hunk{}, dirs: map[string]bool{}}
	for file, hunks := range s.hunks {
		if file, ok := strings.CutPrefix(file, repo.prefix); ok {
			c.hunks[file] = hunks
			c.dirs[path.Dir(file)] = true
		}
	}
	for _, file := range s.outside {
		name, _ := filepath.Rel(repo.prefix, file)
		c.Outside = append(c.Outside, filepath.ToSlash(name))
	}
	return c, nil
}

// candidates returns the paths in the whole repository that may differ from base.
func (r repository) candidates(ctx context.Context, base string) ([]string, error) {
	paths, err := r.records(ctx,
		"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, "HEAD", "--")
	if err != nil {
		return nil, err
	}
	status, err := r.records(ctx,
		"status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	for _, record := range status {
		paths = append(paths, strings.TrimSuffix(record[len("XY "):], "/"))
	}
	index, err := r.records(ctx, "ls-files", "-v", "-z")
	if err != nil {
		return nil, err
	}
	inRoot := func(file string) bool { return strings.HasPrefix(file, r.prefix) }
	known := slices.ContainsFunc(paths, inRoot)
	for _, record := range index {
		tag, file, _ := strings.Cut(record, " ")
		known = known || inRoot(file)
		// Git status never looks at a file that is marked assume-unchanged or
		// skip-worktree. A file that a sparse checkout omits has not changed.
		if tag != "H" && inRoot(file) {
			info, err := os.Lstat(r.onDisk(file))
			if tag == "h" && err != nil || err == nil && info.Mode().IsRegular() {
				paths = append(paths, file)
			}
		}
	}
	if !known {
		return nil, fmt.Errorf("git ignores all of %s, so it cannot say what changed there", r.onDisk(r.prefix))
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (r repository) onDisk(file string) string {
	return filepath.Join(r.top, filepath.FromSlash(file))
}

// fileChanges sorts the candidates by how they changed. Paths start at the top
// of the repository.
type fileChanges struct {
	// hunks marks every line of a candidate as changed, until refine narrows it.
	hunks map[string][]hunk
	// added, deleted and kept are the files that can be compared line by line.
	// deleted includes files outside the root, because they may have moved into it.
	added, deleted, kept []string
	// outside are the candidates that exist outside the root.
	outside []string
}

func (r repository) classify(candidates []string, tree map[string]entry) (*fileChanges, error) {
	s := &fileChanges{hunks: map[string][]hunk{}}
	for _, file := range candidates {
		old, existed := tree[file]
		info, err := os.Lstat(r.onDisk(file))
		switch gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); {
		case gone && !existed:
		case gone || err == nil && info.IsDir() && old.regular():
			s.hunks[file] = nil
			if old.regular() {
				s.deleted = append(s.deleted, file)
			}
		case !strings.HasPrefix(file, r.prefix):
			s.outside = append(s.outside, file)
		case err != nil:
			return nil, err
		default:
			s.hunks[file] = everyLine
			text := info.Mode().IsRegular() && info.Size() <= largestText
			if text && old.regular() {
				s.kept = append(s.kept, file)
			} else if text {
				s.added = append(s.added, file)
			}
		}
	}
	return s, nil
}

// refine narrows the hunks of s to the lines that differ.
func (r repository) refine(ctx context.Context, s *fileChanges, tree map[string]entry) error {
	oldFiles := slices.Concat(s.kept, withExtensionOf(s.deleted, s.added))
	var ids []string
	for _, file := range oldFiles {
		ids = append(ids, tree[file].id)
	}
	blobs, err := r.blobs(ctx, ids)
	if err != nil {
		return err
	}
	before, after := map[string][]byte{}, map[string][]byte{}
	for _, file := range oldFiles {
		before[file] = normalize(blobs[tree[file].id])
	}
	for _, file := range slices.Concat(s.kept, withExtensionOf(s.added, s.deleted)) {
		text, err := os.ReadFile(r.onDisk(file))
		if err != nil {
			return err
		}
		after[file] = normalize(text)
		if old, kept := before[file]; kept && bytes.Equal(old, after[file]) {
			delete(before, file)
			delete(after, file)
			delete(s.hunks, file)
		}
	}
	hunks, err := diff(ctx, before, after)
	for file := range after {
		s.hunks[file] = hunks[file]
	}
	return err
}

// withExtensionOf returns the files that have the extension of one of others, and
// so could be the other side of a rename. This avoids reading a directory of untracked data.
func withExtensionOf(files, others []string) []string {
	extensions := map[string]bool{}
	for _, other := range others {
		extensions[path.Ext(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !extensions[path.Ext(file)] })
}

func normalize(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}
