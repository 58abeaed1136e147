package drain

import (
	"fmt"
	"syscall"
	"time"
)

// A Result describes how a command exited, whether all of its output was
// delivered, and which processes it left behind.
type Result struct {
	// ExitCode is the exit status, or 128+N if signal N ended the command. It is -1 if
	// the command did not start or its exit could not be observed.
	ExitCode int
	// Signal is the signal that ended the command, or 0.
	Signal syscall.Signal
	// CPU is the user and system time of the command and the children that it
	// waited for.
	CPU time.Duration
	// PeakMemory is the largest resident size, in bytes, of any one of those
	// processes. Linux includes the parent's peak in a child's. Under a supervisor,
	// the value is therefore at least the supervisor's few megabytes. Without a
	// supervisor, it is 0 unless the command used more than this process.
	// Windows gives committed memory, and counts every descendant in both fields.
	PeakMemory int64
	// OverMemory is true if the command was killed for exceeding [MaxMemory].
	OverMemory bool
	// Complete is true if all of the output was delivered. It is false if a write to
	// cmd.Stdout or cmd.Stderr failed, if a process still holds the output, or if a
	// process was killed that may have had more to write. Killing an idle process does
	// not make it false, unless that process is a filter, which reads its stdin from a
	// pipe and may have buffered output.
	Complete bool
	// Killed lists the processes that were ended, other than the command.
	Killed []Process
	// Left lists the processes that were found and are still alive.
	Left []Process
}

// A Process is a process that outlived the command.
type Process struct {
	PID     int    // under an isolated supervisor, the PID in its namespace
	Command string // the kernel's short name, which may hold any byte
	Reason  string // why it was killed or left, for people to read
}

// String describes the process, with its name quoted.
func (p Process) String() string { return fmt.Sprintf("%q (pid %d): %s", p.Command, p.PID, p.Reason) }

// ExitError means that the command ran and did not exit with status 0.
type ExitError struct {
	ExitCode int            // as in [Result]
	Signal   syscall.Signal // as in [Result]

	cause error
}

// Error describes the failure in the same words as os/exec.
func (e *ExitError) Error() string {
	if e.Signal != 0 {
		return "signal: " + e.Signal.String()
	}
	return fmt.Sprintf("exit status %d", e.ExitCode)
}

// Unwrap returns the *exec.ExitError that cmd.Run would have returned, or nil
// under a supervisor.
func (e *ExitError) Unwrap() error { return e.cause }

// exited returns the Result of a command that ended with status.
func exited(status syscall.WaitStatus) Result {
	if status.Signaled() {
		return Result{ExitCode: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Result{ExitCode: status.ExitStatus()}
}
