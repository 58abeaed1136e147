//go:build unix

package keeper

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func (f File) open(flag int) (*os.File, error) { return os.OpenFile(string(f), flag, 0) }

// Sync makes the file and its name survive a power failure.
func (f File) Sync() error {
	for _, path := range []string{string(f), filepath.Dir(string(f))} {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// lockExclusive waits for the lock, which another process may be testing.
func lockExclusive(f *os.File) error { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX) }

// isLocked tests the lock with a shared lock, so that two tests do not conflict.
func isLocked(f *os.File) bool {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

func inode(f *os.File) uint64 {
	info, err := f.Stat()
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// copyPermissions lets every user who can use the board use the file too, as
// far as this process has the privilege to arrange that.
func copyPermissions(f *os.File, like fs.FileInfo) {
	owner := like.Sys().(*syscall.Stat_t)
	if f.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = f.Chown(-1, int(owner.Gid))
	}
	_ = f.Chmod(like.Mode().Perm() | 0o600)
}

// removed reports whether the file has been removed, which happens once the
// board has no more use for the run.
func (w fileWriter) removed() bool {
	info, err := w.Stat()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
}
