package tree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A Scratch is the temporary folder of one run. A lock in it shows that its
// owner lives, so the next run can sweep up after one that was killed.
type Scratch struct {
	Dir  string
	lock *os.File
}

const lockName = "lock"

var (
	scratchName = regexp.MustCompile(`^mutate-[0-9a-f]{4}-\d+$`)
	errLocked   = errors.New("in use")
)

// NewScratch sweeps up, and makes an empty folder. Its path is the same for
// each run on one root, because Go's build cache is keyed by path.
func NewScratch(root string) (*Scratch, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return nil, fmt.Errorf("no temporary folder (set TMPDIR): %w", err)
	}
	sweep(temp)
	hash := sha256.Sum256([]byte(root))
	for slot := 0; ; slot++ {
		dir := filepath.Join(temp, fmt.Sprintf("mutate-%x-%d", hash[:2], slot))
		if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("making a temporary folder: %w", err)
		}
		s, err := claim(dir)
		if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
			continue // another run's sweep came between
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("making a temporary folder: %w", err), os.Remove(dir))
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
			_ = s.Close() // what cannot be removed is not this run's fault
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

// Close removes the folder. The lock goes last, so that no other run moves in
// before the folder is empty.
func (s *Scratch) Close() error {
	entries, err := os.ReadDir(s.Dir)
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = errors.Join(err, Remove(filepath.Join(s.Dir, entry.Name())))
		}
	}
	unlock(s.lock)
	_ = os.Remove(s.Dir) // fails only if a sweep has come in, which then removes it
	return err
}

// Remove is [os.RemoveAll] for a folder in which tests have been at work, and
// may have taken permissions away.
func Remove(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what still stands in the way
		}
		return nil
	})
	return os.RemoveAll(path)
}
