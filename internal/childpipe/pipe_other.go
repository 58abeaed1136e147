//go:build !windows

package childpipe

import (
	"errors"
	"os"
	"syscall"
)

// New is [os.Pipe].
func New() (r, w *os.File, err error) { return os.Pipe() }

// ReadBuffered returns the bytes that a pipe holds, without waiting for more. The
// argument is a read end from [New].
func ReadBuffered(r *os.File) []byte {
	const maxPipeSize = 1 << 20
	rest := make([]byte, maxPipeSize)
	var n int
	if raw, err := r.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), rest) })
	}
	return rest[:max(n, 0)]
}

// Broken reports whether a write failed because the pipe has no reader.
func Broken(err error) bool { return errors.Is(err, syscall.EPIPE) }
