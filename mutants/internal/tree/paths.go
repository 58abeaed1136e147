package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or is below dir.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && (rel == "." || filepath.IsLocal(rel))
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// outermost returns the directories that are not within another of them.
func outermost(dirs []string) (outer []string) {
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !withinAny(outer, dir) {
			outer = append(outer, dir)
		}
	}
	return outer
}

// Resolve follows the symbolic links in the part of path that exists. It also gives
// an absolute path the case that its names have on disk, so that two paths to one
// file are equal even if the file system ignores case.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return withCaseOnDisk(resolved, os.Lstat)
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// withCaseOnDisk spells each name in path as its directory does. It reads a
// directory only if lstat finds the name there in another case too.
func withCaseOnDisk(path string, lstat func(string) (fs.FileInfo, error)) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path || !filepath.IsAbs(path) {
		return path
	}
	dir = withCaseOnDisk(dir, lstat)
	path = filepath.Join(dir, name)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	if _, err := lstat(filepath.Join(dir, other)); err != nil || other == name {
		return path
	}
	entries, _ := os.ReadDir(dir)
	found := path
	for _, entry := range entries {
		if entry.Name() == name {
			return path
		} else if strings.EqualFold(entry.Name(), name) {
			found = filepath.Join(dir, entry.Name())
		}
	}
	return found
}
