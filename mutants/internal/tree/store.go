package tree

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// A store keeps a single copy of each shared file, to which all copies have hard
// links. Unlike a symbolic link, a hard link looks like the file itself to
// git, filepath.Walk and go:embed.
//
// A test that writes to a shared file changes it for all workers. The store
// notices that and stops sharing the file. See [Copy.Disturbed].
type store struct {
	dir      string
	snapshot *Snapshot

	mu sync.Mutex
	// watch watches the directories that have shared files, in all copies.
	watch watcher
	// stored has the name of each file that is stored and has not been written to.
	stored map[string]bool
	// written lists the files that a test has written to. It only grows.
	written   []string
	isWritten map[string]bool
}

// Share makes later copies share the files that git ignores and the files outside
// the modules, if there are many. The shared files are kept in dir. Such a copy
// lacks the files outside the modules until [Copy.Complete] is called.
func (s *Snapshot) Share(dir string) {
	for _, e := range s.entries {
		if e.shared {
			s.store = &store{
				dir: dir, snapshot: s, watch: newWatcher(), stored: map[string]bool{}, isWritten: map[string]bool{},
			}
			return
		}
	}
}

// Close stops watching the shared files.
func (s *Snapshot) Close() {
	if s.store != nil {
		s.store.watch.close()
	}
}

func (s *store) path(name string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))))
}

// link makes path a hard link to the stored file, and reports whether it did.
// If the file is not stored yet, link calls fetch to write it.
func (s *store) link(name, path string, fetch func(to string) error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isWritten[name] {
		return false
	}
	if !s.stored[name] {
		if len(s.stored) == 0 && os.MkdirAll(s.dir, 0o700) != nil || fetch(s.path(name)) != nil {
			return false
		}
		s.stored[name] = true
	}
	s.watch.add(filepath.Dir(path), filepath.Dir(name))
	return os.Link(s.path(name), path) == nil
}

// writtenSince returns the files that tests have written to, except for the first n.
func (s *store) writtenSince(n int) []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.watch.changed()
	check := func(name string) {
		if !s.stored[name] {
			return
		}
		want := s.snapshot.entries[name]
		if info, err := os.Lstat(s.path(name)); err != nil || info.Mode() != want.mode || !want.matches(info) {
			delete(s.stored, name)
			s.written = append(s.written, name)
			s.isWritten[name] = true
		}
	}
	if changed.all {
		for name := range s.stored {
			check(name)
		}
	}
	for dir := range changed.dirs {
		for _, name := range s.snapshot.children[dir] {
			check(name)
		}
	}
	return s.written[n:]
}
