package childpipe

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Capacity is the size of a pipe's buffer.
const Capacity = 64 << 10

// New is like [os.Pipe]. The pipe has a name, because a read from an anonymous
// pipe has no deadline, and blocks every other call on that pipe.
func New() (r, w *os.File, err error) {
	name := windows.StringToUTF16Ptr(`\\.\pipe\redhanded-` + rand.Text())
	const flags = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	read, err := windows.CreateNamedPipe(name, flags, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, Capacity, Capacity, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	const access = windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	write, err := windows.CreateFile(name, access, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		windows.Close(read)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(read), "|0"), os.NewFile(uintptr(write), "|1"), nil
}

// State returns how many bytes a pipe holds, and whether any process has its write
// end. The argument is a read end from [New].
func State(r *os.File) (buffered int64, hasWriter bool) {
	const (
		localInformation = 24 // FilePipeLocalInformation
		connected        = 3  // FILE_PIPE_CONNECTED_STATE
	)
	// This is FILE_PIPE_LOCAL_INFORMATION of ntifs.h.
	var info struct {
		_                         [5]uint32
		available, _, _, state, _ uint32
	}
	if conn, err := r.SyscallConn(); err == nil {
		_ = conn.Control(func(h uintptr) {
			_ = windows.NtQueryInformationFile(windows.Handle(h), new(windows.IO_STATUS_BLOCK),
				(*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), localInformation)
		})
	}
	return int64(info.available), info.state == connected
}

// ReadBuffered returns the bytes that a pipe holds, without waiting for more. The
// argument is a read end from [New].
func ReadBuffered(r *os.File) []byte {
	n, _ := State(r)
	_ = r.SetReadDeadline(time.Time{})
	rest, _ := io.ReadAll(io.LimitReader(r, n))
	return rest
}

// Broken reports whether a write failed because the pipe has no reader.
func Broken(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}
