//go:build unix

package tree

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func tryLock(name string) (*os.File, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || err == nil && !stillNamed(f) {
		err = errLocked
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// stillNamed reports whether f is still the file at its path. The previous holder
// of the lock may have removed it after it was opened.
func stillNamed(f *os.File) bool {
	held, err1 := f.Stat()
	named, err2 := os.Stat(f.Name())
	return err1 == nil && err2 == nil && os.SameFile(held, named)
}

func unlock(f *os.File) {
	os.Remove(f.Name())
	f.Close()
}

// ours reports whether the current user owns a file.
func ours(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// fileMode is the mode of a generated file.
const fileMode = 0o644

// inUse returns false, because an open file can be removed.
func inUse(error) bool { return false }
