//go:build !linux

package wrapper

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func reapOrphansDuring(run func()) { run() }

// Raise ends this process by sig, if sig is a signal that the Go runtime dies
// by. The runtime ignores the other signals, or prints a stack trace.
func Raise(sig syscall.Signal) {
	switch sig {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		signal.Reset(sig)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
			time.Sleep(time.Second) // Another thread may receive the signal.
		}
	}
}
