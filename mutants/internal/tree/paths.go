package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && (rel == "." || filepath.IsLocal(rel))
}

// Resolve follows the links in as much of path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(Resolve(dir), filepath.Base(path))
	}
	return path
}

// Repository limits: above either, only the modules are copied.
const (
	maxRepositoryFiles = 5000
	maxRepositoryBytes = 64 << 20
)

// Repository returns the git repository around root if the rest of it is small
// enough to copy, since tests often read files beside their module. Otherwise
// it returns root.
func Repository(root string) string {
	repo := root
	for {
		if _, err := os.Lstat(filepath.Join(repo, ".git")); err == nil {
			break
		}
		if filepath.Dir(repo) == repo {
			return root
		}
		repo = filepath.Dir(repo)
	}
	var files, bytes int64
	small := true
	_ = filepath.WalkDir(repo, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() && (path == root || strings.HasSuffix(path, ".git")) {
			return fs.SkipDir
		}
		if info, err := d.Info(); err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		if small = files <= maxRepositoryFiles && bytes <= maxRepositoryBytes; !small {
			return fs.SkipAll
		}
		return nil
	})
	if !small {
		return root
	}
	return repo
}
