package tree

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A Scratch is the temporary directory of one run. The run holds a lock in it, so
// a later run can tell when the owner was killed, and remove the directory.
type Scratch struct {
	Dir  string
	lock *os.File
}

const lockName = "lock"

// A file in a Scratch records each directory of [Scratch.NewTemp]. Its name is one
// of these prefixes, followed by the name of the directory.
const (
	plannedPrefix = "planned-" // The run is about to create the directory.
	tempPrefix    = "temp-"    // The run has created it.
)

const tempNameLen = 3

var (
	scratchName = regexp.MustCompile(`^mutate-[0-9a-f]{4}-\d+$`)
	errLocked   = errors.New("in use")
)

// NewScratch removes the directories of killed runs, and creates an empty one.
// Successive runs on one root get the same path, because the keys of Go's build
// cache include the path.
func NewScratch(root string) (*Scratch, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return nil, fmt.Errorf("no temporary directory (set TMPDIR): %w", err)
	}
	sweep(temp)
	hash := sha256.Sum256([]byte(root))
	for slot := 0; ; slot++ {
		dir := filepath.Join(temp, fmt.Sprintf("mutate-%x-%d", hash[:2], slot))
		if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("making a temporary directory: %w", err)
		}
		s, err := claim(dir)
		if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
			continue // Another run's sweep took the new directory.
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("making a temporary directory: %w", err), os.Remove(dir))
		}
		return s, nil
	}
}

func sweep(temp string) {
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		if !scratchName.MatchString(entry.Name()) || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err != nil || !ours(info) {
			continue
		}
		if s, err := claim(filepath.Join(temp, entry.Name())); err == nil {
			_ = s.Close() // Another run's leftovers must not fail this run.
		}
	}
}

func claim(dir string) (*Scratch, error) {
	lock, err := tryLock(filepath.Join(dir, lockName))
	if err != nil {
		return nil, err
	}
	return &Scratch{Dir: dir, lock: lock}, nil
}

// NewTemp creates an empty directory for use as a test's TMPDIR. [Scratch.Close]
// removes it. It has a name of three characters, because the path of a Unix socket
// has room for only about 100 bytes.
func (s *Scratch) NewTemp() (string, error) {
	for {
		dir, err := s.createTemp(rand.Text()[:tempNameLen])
		if !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// createTemp creates a directory with the given name. The directory has a record at
// every moment, so a later run can remove it if this run is killed.
func (s *Scratch) createTemp(name string) (string, error) {
	dir, planned := filepath.Join(s.tempParent(), name), filepath.Join(s.Dir, plannedPrefix+name)
	if err := os.WriteFile(planned, nil, 0o600); err != nil {
		return "", err
	}
	defer os.Remove(planned)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(s.Dir, tempPrefix+name), nil, 0o600); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return dir, nil
}

// removeRecorded removes the directory that a file in s records, if it records one.
func (s *Scratch) removeRecorded(record string) error {
	name, isPlanned := strings.CutPrefix(record, plannedPrefix)
	name, isCreated := strings.CutPrefix(name, tempPrefix)
	if !isPlanned && !isCreated || len(name) != tempNameLen {
		return nil
	}
	dir := filepath.Join(s.tempParent(), name)
	switch info, err := os.Lstat(dir); {
	case err != nil || !ours(info):
	case isCreated:
		return Remove(dir)
	case info.IsDir():
		// The run was killed just before or after it created the directory, so the directory may be
		// another program's. It is removed only if it is empty, and so no file can be lost.
		_ = os.Remove(dir)
	}
	return nil
}

// tempParent returns the directory in which [Scratch.NewTemp] creates directories.
// It is the one that contains s.Dir, unless that is the default of macOS. A path
// below that would be 12 bytes longer than under go test, where half of a
// socket's room is already used.
func (s *Scratch) tempParent() string {
	if strings.HasPrefix(s.Dir, "/private/var/folders/") {
		return "/private/tmp"
	}
	return filepath.Dir(s.Dir)
}

// Empty makes dir an empty directory, whatever a test has done to it. It keeps the
// directory itself if it can, so that no other process can take the name.
func Empty(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || !ours(info) || os.Chmod(dir, 0o700) != nil {
		return errors.Join(Remove(dir), os.Mkdir(dir, 0o700))
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, Remove(filepath.Join(dir, entry.Name())))
	}
	return err
}

// Close removes the directory, and those that [Scratch.NewTemp] created. It
// releases the lock last, so that no other run uses the directory before it is empty.
func (s *Scratch) Close() error {
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		err = errors.Join(err, s.removeRecorded(entry.Name()))
		if entry.Name() != lockName {
			err = errors.Join(err, Remove(filepath.Join(s.Dir, entry.Name())))
		}
	}
	unlock(s.lock)
	_ = os.Remove(s.Dir) // This fails only if another run's sweep is about to remove it.
	return err
}

// Remove is like [os.RemoveAll], but restores any permissions that a test took away.
// On Windows it also waits for a file that another process has open.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // If this fails, so does RemoveAll.
		}
		return nil
	})
	err := os.RemoveAll(path)
	// A virus scanner opens each new file for a moment.
	for wait := time.Millisecond; inUse(err) && wait < 4*time.Second; wait *= 2 {
		time.Sleep(wait)
		err = os.RemoveAll(path)
	}
	return err
}
