package wrapper

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// Only a call during initialization keeps the main goroutine on the main thread.
func init() {
	if os.Getpid() == 1 {
		runtime.LockOSThread()
	}
}

// reapOrphansDuring calls run, which must not return.
//
// The kernel makes orphans children of the main thread, and run starts its
// processes from other threads. Waiting for the main thread's children alone
// therefore never takes an exit status that os/exec is waiting for.
func reapOrphansDuring(run func()) {
	if os.Getpid() != 1 {
		run()
	}
	exited := make(chan os.Signal, 1)
	signal.Notify(exited, unix.SIGCHLD)
	go run()
	for {
		if pid, _ := unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil); pid <= 0 {
			<-exited
		}
	}
}

// Raise ends this process by sig.
func Raise(sig syscall.Signal) {
	// A core dump of this process could overwrite the command's.
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	proc.WithAction(sig, proc.Default, func() {
		proc.WithSignalMask(unix.SIG_UNBLOCK, sig, func() { _ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig) })
	})
}
