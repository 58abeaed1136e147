// Package tree makes disposable copies of the user's files, and repairs a copy
// after a test has changed it.
//
// A [Snapshot] lists the files once. Each worker has its own [Copy] of them, in
// the run's [Scratch] directory. No path in a copy leads back to a file that the
// snapshot lists, so a mutant cannot damage such a file.
package tree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A Snapshot lists the files to copy, as they were when the run began.
type Snapshot struct {
	// Base is the deepest directory that contains all the files. A name in a
	// snapshot or a copy is a path relative to Base.
	Base string
	// Omitted has the paths outside the modules that exceed the limits on a copy.
	Omitted []string

	roots   []string
	entries map[string]entry
	// children has the names of the entries of each directory.
	children map[string][]string
	// store is nil unless the copies share files.
	store *store
	// outerNeeded is set if a link in a module leads to an outer file.
	outerNeeded bool
}

// An entry describes a file, a directory or a symbolic link.
type entry struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
	// link is the target of a symbolic link. If inside is set it is a name in
	// the snapshot. Otherwise it is the text to put in the link.
	link   string
	inside bool
	// text, if it is not nil, is used in place of the contents of the user's file.
	text *string
	// pinned, if it is not nil, is what the user's file contained when the run began.
	pinned *string
	// outer is set for what is in the repository but outside the modules.
	outer bool
	// shared is set for a file that copies may share. See [Snapshot.Share].
	shared bool
	// output is set for this process's own standard output or standard error.
	output bool
}

// Holds reports whether a path of the user's is in a directory that is copied.
func (s *Snapshot) Holds(path string) bool { return withinAny(s.roots, path) }

// Rel returns the name of an absolute path below Base.
func (s *Snapshot) Rel(path string) string {
	rel, _ := filepath.Rel(s.Base, path)
	return rel
}

// Names returns the sorted names of all files, links and directories, except
// for this process's own output.
func (s *Snapshot) Names() (names []string) {
	for name, e := range s.entries {
		if !e.output {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Changed reports whether the user's file has been edited, created or removed
// since it was listed. The info is the result of Lstat, or nil if that failed.
func (s *Snapshot) Changed(name string, info fs.FileInfo) bool {
	e, listed := s.entries[name]
	switch {
	case !listed:
		created := info != nil && info.Mode().IsRegular() && info.Name() != ".git"
		return created && s.entries[filepath.Dir(name)].mode.IsDir() && s.Holds(filepath.Join(s.Base, name))
	case e.text != nil || !e.mode.IsRegular():
		return false
	}
	return info == nil || !e.matches(info)
}

// Size estimates the disk space that one more copy takes, in bytes.
func (s *Snapshot) Size() (size int64) {
	const block = 4 << 10
	for _, e := range s.entries {
		size += block
		if !e.shared {
			size += e.size
		}
	}
	return size
}

// matches reports whether a file has the size and the modification time of e.
func (e entry) matches(info fs.FileInfo) bool {
	return info.Size() == e.size && info.ModTime().Equal(e.modified)
}

// Rewrite makes every copy have text in place of the user's file at path.
func (s *Snapshot) Rewrite(path, text string) { s.add(s.Rel(path), written(text)) }

// Pin records the text that the user's file at path had when the run began. A copy
// that is made or repaired later gets that text, even if the user has edited the
// file since. Pin must not be called while a copy is in use.
func (s *Snapshot) Pin(path, text string) {
	if e := s.entries[s.Rel(path)]; e.mode.IsRegular() && e.size > 0 && e.size == int64(len(text)) {
		e.pinned = &text
		s.entries[s.Rel(path)] = e
	}
}

// written returns the entry for a generated file. Its time is in the past, so
// that a later write changes it. The time is also new for each call, because the
// go command's index of a directory trusts a file's size and time.
func written(text string) entry {
	return entry{mode: fileMode, size: int64(len(text)), modified: time.Now().Add(-time.Second), text: &text}
}

// add sets the entry for name, and adds the directories above it that are missing.
func (s *Snapshot) add(name string, e entry) {
	_, listed := s.entries[name]
	s.entries[name] = e
	if listed || name == "." {
		return
	}
	dir := filepath.Dir(name)
	s.children[dir] = append(s.children[dir], name)
	if _, ok := s.entries[dir]; !ok {
		s.add(dir, entry{mode: fs.ModeDir | 0o755})
	}
}

// IsOwnOutput reports whether a file is this process's standard output or
// standard error, as run.log is in "mutate run > run.log".
func IsOwnOutput(info fs.FileInfo) bool {
	return slices.ContainsFunc(streams(), func(stream fs.FileInfo) bool { return os.SameFile(stream, info) })
}

var streams = sync.OnceValue(func() (infos []fs.FileInfo) {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos
})
