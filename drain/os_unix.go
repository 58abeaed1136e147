//go:build unix

package drain

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const sigCont = unix.SIGCONT

// hasWriter reports whether any process has the write end of a pipe. The answer
// is right even while the pipe has unread bytes.
func hasWriter(pipe *os.File) (has bool) {
	control(pipe, func(fd uintptr) {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		_ = restart(func() error { _, err := unix.Poll(fds, 0); return err })
		has = fds[0].Revents&unix.POLLHUP == 0
	})
	return has
}

// buffered returns how many bytes a pipe holds.
func buffered(pipe *os.File) int64 {
	var n int
	control(pipe, func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), fionread) })
	return int64(n)
}

// backedUp reports whether a pipe may be too full to write to. A pipe can be
// full at half of its capacity, if each write starts a new page.
func backedUp(pipe *os.File) bool { return buffered(pipe) >= capacity(pipe)/2 }

// inOwnGroup returns a copy of attr that makes the command lead a new process
// group. It reports false if the caller has chosen an existing group instead.
func inOwnGroup(attr *syscall.SysProcAttr) (*syscall.SysProcAttr, bool) {
	var own syscall.SysProcAttr
	if attr != nil {
		own = *attr
	}
	if own.Setsid {
		return &own, true
	}
	if !own.Setpgid && !own.Foreground {
		own.Setpgid, own.Pgid = true, 0
	}
	return &own, own.Pgid == 0
}

// signalGroup signals the process group that leader leads.
func signalGroup(leader int, sig syscall.Signal) {
	if leader > 1 { // 0 would mean this process's group, and 1 would mean every process.
		_ = unix.Kill(-leader, sig)
	}
}

func groupExists(leader int) bool { return unix.Kill(-leader, 0) == nil }

// restart repeats a system call that a signal interrupted.
func restart(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
