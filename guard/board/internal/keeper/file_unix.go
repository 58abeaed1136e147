//go:build unix

package keeper

import (
	"encoding/json"
	"io/fs"
	"os"
	"syscall"
)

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

// A fileWriter is the keeper's view of the run's file. It ignores errors: the
// keeper also tells the board what it writes, and a missing flag only makes the
// task stay held for longer.
type fileWriter struct{ *os.File }

func (w fileWriter) set(flag int64) { _, _ = w.WriteAt([]byte{1}, flag) }

func (w fileWriter) writeResult(r Result) {
	text, _ := json.Marshal(r)
	if _, err := w.WriteAt(text, resultAt); err == nil {
		w.set(resultFlag)
	}
}

func (w fileWriter) writeEmpty(daemons string) {
	_, _ = w.WriteAt([]byte(daemons[:min(len(daemons), fileSize-daemonsAt)]), daemonsAt)
	w.set(emptyFlag)
}

func (w fileWriter) request() Request {
	var b [1]byte
	_, _ = w.ReadAt(b[:], requestAt)
	return Request(b[0])
}

// removed reports whether the file has been removed, which happens once the
// board has no more use for the run.
func (w fileWriter) removed() bool {
	info, err := w.Stat()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
}
