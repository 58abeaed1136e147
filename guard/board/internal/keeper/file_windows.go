package keeper

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// A child does not inherit a lock, so the claimer and the keeper each lock a byte
// of their own. The bytes are past the end of the file, because a lock keeps other
// processes from reading.
const (
	claimerByte = fileSize
	keeperByte  = fileSize + 1
)

// open opens the file so that it can be removed meanwhile, which os.Open does not allow.
func (f File) open(flag int) (*os.File, error) {
	access := uint32(windows.GENERIC_READ)
	if flag != os.O_RDONLY {
		access |= windows.GENERIC_WRITE
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	var h windows.Handle
	name, err := windows.UTF16PtrFromString(string(f))
	if err == nil {
		h, err = windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: string(f), Err: err}
	}
	return os.NewFile(uintptr(h), string(f)), nil
}

// Sync makes the file survive a power failure. A directory cannot be flushed.
func (f File) Sync() error {
	file, err := f.open(os.O_RDWR)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// lockExclusive waits for the claimer's lock, which another process may be testing.
func lockExclusive(f *os.File) error { return lockByte(f, claimerByte) }

func lockByte(f *os.File, offset uint32) error {
	at := &windows.Overlapped{Offset: offset}
	return windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, at)
}

// isLocked tests both locks with a shared lock, so that two tests do not conflict.
func isLocked(f *os.File) bool {
	h, at := windows.Handle(f.Fd()), &windows.Overlapped{Offset: claimerByte}
	if windows.LockFileEx(h, windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 2, 0, at) != nil {
		return true
	}
	_ = windows.UnlockFileEx(h, 0, 2, 0, at) // Closing the file also unlocks it, but not at once.
	return false
}

func inode(f *os.File) uint64 {
	var info windows.ByHandleFileInformation
	_ = windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info) // 0 means unknown.
	return uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)
}

// copyPermissions does nothing, because a file inherits those of its directory.
func copyPermissions(*os.File, fs.FileInfo) {}

// removed reports whether the file has been removed, which happens once the
// board has no more use for the run.
func (w fileWriter) removed() bool {
	_, err := os.Stat(w.Name())
	return errors.Is(err, fs.ErrNotExist)
}
