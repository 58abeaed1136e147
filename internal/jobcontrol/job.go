// Package jobcontrol does for a command in another process group what a shell
// does for a job. It forwards signals, lends the terminal to the command, and
// stops this process when Ctrl-Z stops the command.
//
// Call [New] before the command starts, [Job.Attach] after it has started, and
// [Job.Detach] when it has exited. The terminal is handled only on Linux.
package jobcontrol

import (
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
)

// A Job controls one command. Only [Job.AllowWrites] may be called concurrently
// with other methods.
type Job struct {
	// Signals receives the signals that the caller should pass to [Job.Forward].
	// It is nil unless the job is in the foreground.
	Signals chan os.Signal

	terminal
	command     Command
	sigpipe     chan os.Signal
	forwarded   atomic.Uint64 // has bit N set from forwarding signal N until the watcher reports it
	stopWatcher func()        // nil unless a watcher is running
}

// A Command is a command that has started.
type Command struct {
	// Group is the command's process group, or 0 if the group is in another PID
	// namespace.
	Group int
	// KillOnExit kills the group if this process dies before [Job.StopWatching].
	KillOnExit bool
	// Signal sends a signal to the command.
	Signal func(syscall.Signal)
	// Resume continues the stopped command. If foreground is true, Resume first
	// calls [SetForeground].
	Resume func(foreground bool)
}

// New returns the job for cmd. A foreground job catches the signals that are to
// be forwarded, and SIGPIPE. Any other job only lends the terminal, and only if
// cmd.Stdin is the terminal.
func New(cmd *exec.Cmd, foreground bool) *Job {
	j := new(Job)
	if foreground {
		j.Signals = make(chan os.Signal, 8)
		j.sigpipe = make(chan os.Signal, 1)
		Catch(j.Signals, forwardedSignals()...)
		Catch(j.sigpipe, syscall.SIGPIPE)
	}
	if stdin, _ := cmd.Stdin.(*os.File); foreground || IsTerminal(stdin) {
		j.openTerminal(cmd)
	}
	return j
}

// Catch is like [signal.Notify], but skips signals that are ignored, as SIGHUP
// is under nohup. They must stay ignored so that a command inherits that.
func Catch(c chan<- os.Signal, signals ...os.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
}

// Attach tells the job that its command has started.
func (j *Job) Attach(c Command) {
	j.command = c
	j.startWatcher()
}

// Forward sends the command a signal that was received from j.Signals.
func (j *Job) Forward(sig os.Signal) {
	number := sig.(syscall.Signal)
	if j.stopWatcher != nil {
		j.forwarded.Or(1 << number)
	}
	j.command.Signal(number)
}

// StopWatching ends the helper process that the job may have put in the
// command's process group. Call it before listing or killing that group.
func (j *Job) StopWatching() {
	if j.stopWatcher != nil {
		j.stopWatcher()
		j.stopWatcher = nil
	}
}

// Detach stops watching, takes the terminal back and stops forwarding signals,
// so that a signal can end this process again.
func (j *Job) Detach() {
	j.StopWatching()
	j.Reclaim()
	signal.Stop(j.Signals)
}

// Close detaches the job and releases its resources.
func (j *Job) Close() {
	j.Detach()
	j.closeTerminal()
	signal.Stop(j.sigpipe)
}

// IsTerminal reports whether f is a terminal. The file may be nil or closed.
func IsTerminal(f *os.File) (is bool) {
	// Calling f.Fd would disable the file's deadlines.
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { is = term.IsTerminal(int(fd)) })
	}
	return is
}
