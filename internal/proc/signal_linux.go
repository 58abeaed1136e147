package proc

import (
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// WithSignalMask calls f on a thread that has sig blocked or unblocked. The
// argument how is SIG_BLOCK or SIG_UNBLOCK.
func WithSignalMask(how int, sig syscall.Signal, f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var set, old unix.Sigset_t
	bits := syscall.Signal(8 * unsafe.Sizeof(set.Val[0]))
	set.Val[(sig-1)/bits] = 1 << ((sig - 1) % bits)
	_ = unix.PthreadSigmask(how, &set, &old)
	f()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
}

// An Action is what the kernel does with a signal that has no handler.
type Action uintptr

// The values of SIG_DFL and SIG_IGN.
const (
	Default Action = 0
	Ignore  Action = 1
)

// WithAction calls f while sig has the given action, and then restores the
// handler. Package os/signal can neither remove the Go runtime's handler nor
// ignore a signal without canceling every call of Notify.
func WithAction(sig syscall.Signal, a Action, f func()) {
	type action [16]Action // This is larger than any struct sigaction, which starts with the handler.
	const sigsetSize = 8
	swap := func(to, from *action) {
		//mutate:ignore literal: the kernel does not read the zeros
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
			uintptr(unsafe.Pointer(to)), uintptr(unsafe.Pointer(from)), sigsetSize, 0, 0)
	}
	var old action
	swap(&action{a}, &old)
	defer swap(&old, nil)
	f()
}
