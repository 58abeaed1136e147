package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// path returns the absolute path of an input, whose name is absolute or relative to the base of the snapshot.
func (h *hasher) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(h.snapshot.Base, name)
}

// stat hashes what a test learns from the attributes of a file. It differs from
// [hasher.file] only for a directory, whose entries do not count.
func (h *hasher) stat(name string) string {
	return h.once("stat "+name, func() string {
		if info, err := os.Stat(h.path(name)); err == nil && info.IsDir() {
			target, _ := os.Readlink(h.path(name))
			return hash(target, info.Mode().String())
		}
		return h.file(name)
	})
}

// file hashes what a test learns by opening a file or a directory.
func (h *hasher) file(name string) string {
	return h.once("file "+name, func() string {
		path := h.path(name)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && tree.IsOwnOutput(info) {
			return "output" // mutate is writing to it
		}
		outside := filepath.IsAbs(name)
		if !outside {
			link, _ := os.Lstat(path)
			h.changedDuringRun = h.changedDuringRun || h.snapshot.Changed(name, link)
		}
		target, _ := os.Readlink(path) // empty unless the file is a symbolic link
		if err != nil {
			return hash(target)
		}
		return hash(target, info.Mode().String(), h.contents(path, info, outside))
	})
}

// contents returns a string that changes when the contents of a file change.
// A file outside the project may be huge, so its size and time stand for it.
func (h *hasher) contents(path string, info fs.FileInfo, outside bool) string {
	switch {
	case outside && (tree.Within("/proc", path) || tree.Within("/sys", path)):
		return "" // the kernel makes these up, and they change all the time
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name()+entry.Type().String())
		}
		return hash(names...)
	case !info.Mode().IsRegular():
		return ""
	case outside && info.ModTime().After(h.start) && info.ModTime().Before(time.Now()):
		return "changed after " + h.start.String() // the tests may have read an earlier version, so match no later run
	case outside:
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	f, err := os.Open(path)
	if err != nil {
		return "unreadable"
	}
	defer f.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return "unreadable"
	}
	return string(digest.Sum(nil))
}

var (
	gitFile = regexp.MustCompile(`(^|/)\.git(/|$)`)
	// gitRef matches the files that decide which commits a repository has. Git
	// rewrites its other files, such as the index, when nothing has changed.
	gitRef = regexp.MustCompile(`(^|/)\.git/(HEAD$|packed-refs$|refs/(heads|tags)/)`)
)

// allFiles hashes every file of the project, except for those that mutate or
// git rewrite in each run. It is for tests whose reads cannot be observed.
func (h *hasher) allFiles() string {
	return h.once("all files", func() string {
		var parts []string
		for _, name := range h.snapshot.Names() {
			path, slashed := h.path(name), filepath.ToSlash(name)
			if gitFile.MatchString(slashed) && !gitRef.MatchString(slashed) || h.isOutput(path) {
				continue
			}
			if info, err := os.Lstat(path); err != nil || !info.IsDir() {
				parts = append(parts, name, h.file(name))
			}
		}
		return hash(parts...)
	})
}

func (h *hasher) isOutput(path string) bool {
	return slices.ContainsFunc(h.Outputs, func(output string) bool { return tree.Within(output, path) })
}
