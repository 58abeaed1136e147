package keeper

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// waitAnyChild also waits for children that do not send SIGCHLD.
const waitAnyChild = unix.WALL

// takeDeathSignal removes Pdeathsig from attr and returns it. The caller meant
// the signal for the death of the claimer, not of the keeper.
func takeDeathSignal(attr *syscall.SysProcAttr) syscall.Signal {
	sig := attr.Pdeathsig
	attr.Pdeathsig = 0
	return sig
}

// An orphanWatch holds a pidfd for the worker. Since Linux 6.15, a pidfd gives
// the exit status of a process that another process has reaped.
type orphanWatch struct {
	fd    int
	valid bool
}

func watchOrphan(pid int) orphanWatch {
	fd, err := unix.PidfdOpen(pid, 0)
	return orphanWatch{fd, err == nil}
}

func (w orphanWatch) close() {
	if w.valid {
		unix.Close(w.fd)
	}
}

func (w orphanWatch) result() *Result {
	const (
		getInfo  = 0xc040ff0b // PIDFD_GET_INFO
		infoExit = 1 << 3     // PIDFD_INFO_EXIT
	)
	// The status appears once init has reaped the worker.
	for end := time.Now().Add(KillWait); w.valid && time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		info := struct {
			mask   uint64
			_      [52]byte
			status int32
		}{mask: infoExit}
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(w.fd), getInfo, uintptr(unsafe.Pointer(&info)))
		if errno != 0 {
			break
		}
		if info.mask&infoExit != 0 {
			return new(resultOf(syscall.WaitStatus(info.status)))
		}
	}
	return nil
}
