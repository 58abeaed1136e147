//go:build unix

package kill

import (
	"os"
	"syscall"
)

// These signals are nil on a system that lacks them.
var (
	Hangup   os.Signal = syscall.SIGHUP
	Stop     os.Signal = syscall.SIGSTOP
	Continue os.Signal = syscall.SIGCONT
)
