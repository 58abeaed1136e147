// Package wrapper holds the behavior that guard and drain share with other
// programs that run a command on their caller's behalf, such as timeout(1)
// and flock(1): how the command is found, and how the program exits.
package wrapper

import (
	"os"
	"syscall"
)

// A Status says how the program exits.
type Status struct {
	// Code is the exit status. It is 128+N if Signal is N.
	Code int
	// Signal, unless it is zero, is the signal that ended the command. The
	// program dies by the same signal, so that its caller can tell a signal
	// from an exit status.
	Signal syscall.Signal
}

// Main calls run and exits with the status that run returns. It must be called
// from the main goroutine.
//
// If the program is PID 1, as in a container, Main reaps orphans while run is
// running. It does not reap the processes that run starts.
func Main(run func() Status) {
	reapOrphansDuring(func() {
		status := run()
		if status.Signal != 0 {
			Raise(status.Signal) // This returns in PID 1, which cannot kill itself.
		}
		os.Exit(status.Code)
	})
}
