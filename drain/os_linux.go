package drain

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const fionread = unix.TIOCINQ

func capacity(pipe *os.File) int64 {
	var n int
	//mutate:ignore literal: the kernel does not read the zero
	control(pipe, func(fd uintptr) { n, _ = unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0) })
	return int64(n)
}

// peakMemory returns a child's peak memory, or 0 if the figure may be this
// process's own. Exec records the peak of the address space that it replaces,
// which the child shared with this process.
func peakMemory(state *os.ProcessState) int64 {
	//mutate:ignore the margin is a rough one
	const driftKiB = 1024 // the kernel's counters are approximate
	var self unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &self)
	if peak := state.SysUsage().(*syscall.Rusage).Maxrss; peak > self.Maxrss+driftKiB {
		return int64(peak) << 10 //nolint:unconvert // 32 bits on some machines
	}
	return 0
}

// waitid returns the signal that stopped a child, or 0 for any other event.
func waitid(pid, options int) syscall.Signal {
	const cldStopped = 5
	var info unix.Siginfo
	// A failure leaves info empty.
	_ = restart(func() error { return unix.Waitid(unix.P_PID, pid, &info, options, nil) })
	if info.Code != cldStopped {
		return 0
	}
	// unix.Siginfo hides the part of siginfo_t that describes a child.
	child := (*struct {
		_      [3]int32
		_      [0]uintptr
		_      [2]int32
		status int32
	})(unsafe.Pointer(&info))
	return syscall.Signal(child.status)
}
