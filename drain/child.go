package drain

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// A child is a started command. Its parent is this process or a supervisor.
type child interface {
	events() *childEvents
	// signal sends sig to the command's process group.
	signal(sig syscall.Signal)
	// resume continues a stopped command, and gives it the terminal if foreground is
	// true.
	resume(foreground bool)
	// tree returns the command and its descendants.
	tree() []proc.Stat
	// treeEmpty reports whether the command is known to have left no process.
	treeEmpty() bool
	// sample describes the command's processes that hold its output.
	sample(output *streams) sample
	// terminate sends SIGTERM, and waits until the processes exit or ctx is done.
	terminate(ctx context.Context, kills *killLog, scope killScope)
	// kill sends SIGKILL, and waits until the command exits or ctx is done.
	kill(ctx context.Context, kills *killLog, scope killScope)
	// killHolders kills the other processes that hold a write end of the pipes.
	killHolders(ctx context.Context, kills *killLog, pipes []*os.File)
	// reap returns how the command exited. No other method may be called after it.
	reap() (Result, error)
}

// childEvents reports when a command stops or exits.
type childEvents struct {
	pid     int
	exited  chan struct{}
	stopped chan syscall.Signal
}

func newChildEvents(pid int) childEvents {
	return childEvents{pid: pid, exited: make(chan struct{}), stopped: make(chan syscall.Signal, 1)}
}

func (l *childEvents) events() *childEvents { return l }

// stop reports that the command was stopped, unless an earlier report is still
// unread.
func (l *childEvents) stop(sig syscall.Signal) {
	select {
	case l.stopped <- sig:
	default:
	}
}

// A killScope says which of a command's processes are to be ended.
type killScope struct {
	interrupted bool // the command itself is still running
	tree        bool // end descendants outside the command's process group too
}

// A launch holds everything that is needed to start a command.
type launch struct {
	*config
	cmd   *exec.Cmd
	stdio [3]*os.File
	job   *jobcontrol.Job
}

// startCmd starts the exec.Cmd with the launch's files, and then restores the
// fields that the caller set.
func (l launch) startCmd(attr *syscall.SysProcAttr) error {
	c := l.cmd
	stdin, stdout, stderr, sys := c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr
	defer func() { c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr = stdin, stdout, stderr, sys }()
	c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr = l.stdio[0], l.stdio[1], l.stdio[2], attr
	return c.Start()
}

var errUnkillable = errors.New("the command could not be killed before the deadline")

// waitCmd reaps a command that is a child of this process.
func waitCmd(cmd *exec.Cmd) (Result, error) {
	err := cmd.Wait()
	state := cmd.ProcessState
	if state == nil {
		return Result{ExitCode: -1}, err
	}
	res := exited(state.Sys().(syscall.WaitStatus))
	res.CPU = state.UserTime() + state.SystemTime()
	res.PeakMemory = peakMemory(state)
	if res.ExitCode != 0 {
		err = &ExitError{ExitCode: res.ExitCode, Signal: res.Signal, cause: err}
	}
	return res, err
}
