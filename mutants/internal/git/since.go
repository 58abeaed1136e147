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
	Base    string
	hunks   map[string][]hunk
	folders map[string]bool
}

// A hunk is the new lines from first to last. Where lines were only deleted,
// first is the line after the gap and last the line before it.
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
func (c *Changes) TouchesFolder(dir string) bool { return c.folders[dir] }

// Files returns the sorted paths that were added, changed or deleted. A renamed
// file is there under both names.
func (c *Changes) Files() []string { return slices.Sorted(maps.Keys(c.hunks)) }

// Since compares the files under root, be they committed, staged, unstaged or
// untracked, with the merge base of ref and HEAD. It follows renames. Line ends
// and a byte order mark make no difference, and neither do git's settings and
// attributes. Untracked files that git ignores are left out.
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
	suspects, err := repo.suspects(ctx, base)
	if err != nil {
		return nil, err
	}
	s, err := repo.survey(suspects, tree)
	if err != nil {
		return nil, err
	}
	if err := repo.refine(ctx, s, tree); err != nil {
		return nil, err
	}
	c := &Changes{Base: base, hunks: map[string][]hunk{}, folders: map[string]bool{}}
	for file, hunks := range s.hunks {
		if file, ok := strings.CutPrefix(file, repo.prefix); ok {
			c.hunks[file], c.folders[path.Dir(file)] = hunks, true
		}
	}
	return c, nil
}

// suspects returns the paths in the whole repository that may differ from base.
func (r repository) suspects(ctx context.Context, base string) ([]string, error) {
	paths, err := r.records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, "HEAD", "--")
	if err != nil {
		return nil, err
	}
	status, err := r.records(ctx, "status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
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
		// skip-worktree. One that a sparse checkout leaves out is no change.
		if tag != "H" && inRoot(file) {
			if info, err := os.Lstat(r.onDisk(file)); tag == "h" && err != nil || err == nil && info.Mode().IsRegular() {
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

func (r repository) onDisk(file string) string { return filepath.Join(r.top, filepath.FromSlash(file)) }

// A survey sorts the suspects by what became of them. Paths start at the top.
type survey struct {
	// hunks at first takes every line of a suspect for changed.
	hunks map[string][]hunk
	// These can be compared line by line. Files deleted outside the root are
	// among them, since they may have moved into it.
	added, deleted, kept []string
}

func (r repository) survey(suspects []string, tree map[string]entry) (*survey, error) {
	s := &survey{hunks: map[string][]hunk{}}
	for _, file := range suspects {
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
		case err != nil:
			return nil, err
		default:
			s.hunks[file] = everyLine
			if text := info.Mode().IsRegular() && info.Size() <= largestText; text && old.regular() {
				s.kept = append(s.kept, file)
			} else if text {
				s.added = append(s.added, file)
			}
		}
	}
	return s, nil
}

// refine narrows the hunks of s to the lines that differ.
func (r repository) refine(ctx context.Context, s *survey, tree map[string]entry) error {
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

// withExtensionOf returns the files that could be one side of a rename, with one
// of others on the other side. It spares reading a folder of untracked data.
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
