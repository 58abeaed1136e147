package drain

import (
	"os"
	"runtime"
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

// peakMemory returns a child's peak, or 0 when the figure may be our own: exec
// records the peak of the address space that it replaces, which was ours.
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
	_ = restart(func() error { return unix.Waitid(unix.P_PID, pid, &info, options, nil) }) // a failure leaves info empty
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

// blocking runs f on a thread that has sig blocked.
func blocking(sig syscall.Signal, f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var set, old unix.Sigset_t
	set.Val[0] = 1 << (sig - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &set, &old)
	f()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
}

// suspend stops our process group as the terminal would, and returns once we
// are continued. Unlike SIGSTOP, sig does nothing to a group that has no shell
// to continue it.
func suspend(sig syscall.Signal) {
	// Package signal cannot give a stop signal its default action back.
	type action [8]uint64 // larger than any struct sigaction; zero is SIG_DFL
	const sigsetSize = 8
	swap := func(to, from *action) {
		//mutate:ignore literal: the kernel does not read the zeros
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(from)), sigsetSize, 0, 0)
	}
	var old action
	swap(new(action), &old)
	defer swap(&old, nil)
	// The group's signal may reach another thread late. Ours stops this one as
	// it is unblocked, unless a SIGCONT has come and discarded it.
	blocking(sig, func() {
		_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
		_ = unix.Kill(0, sig)
	})
}
