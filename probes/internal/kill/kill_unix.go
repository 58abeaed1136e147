//go:build unix

package kill

import (
	"os"
	"syscall"
)

// These signals are nil on a system that lacks them.
var Hangup, Stop, Continue os.Signal = syscall.SIGHUP, syscall.SIGSTOP, syscall.SIGCONT
