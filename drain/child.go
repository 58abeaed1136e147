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

// A child is a started command: our own child, or a supervisor's.
type child interface {
	events() *childEvents
	// signal sends sig to the command's process group.
	signal(sig syscall.Signal)
	// resume continues a stopped command, on the terminal or in the background.
	resume(foreground bool)
	// tree returns the command and its descendants.
	tree() []proc.Stat
	// alone reports whether the command is known to have left no process.
	treeEmpty() bool
	// terminate sends SIGTERM, and waits for it to work until ctx is done.
	terminate(ctx context.Context, kills *killLog, scope killScope)
	// kill sends SIGKILL, and waits for the command until ctx is done.
	kill(ctx context.Context, kills *killLog, scope killScope)
	// hunt deals with whoever else holds a write end of the pipes.
	killHolders(ctx context.Context, kills *killLog, pipes []*os.File)
	// reap returns how the command exited. It is the last call.
	reap() (Result, error)
}

// A lifeline tells what happens to a command.
type childEvents struct {
	pid     int
	exited  chan struct{}
	stopped chan syscall.Signal
}

func newChildEvents(pid int) childEvents {
	return childEvents{pid: pid, exited: make(chan struct{}), stopped: make(chan syscall.Signal, 1)}
}

func (l *childEvents) events() *childEvents { return l }

// stop announces a stop, unless the last one is still unanswered.
func (l *childEvents) stop(sig syscall.Signal) {
	select {
	case l.stopped <- sig:
	default:
	}
}

// ending says how much of a command is to be ended.
type killScope struct {
	interrupted bool // the command itself is still running
	tree        bool // also descendants outside its process group
}

// A launch is all that it takes to start a command.
type launch struct {
	*config
	cmd   *exec.Cmd
	stdio [3]*os.File
	job   *jobcontrol.Job
}

// startCmd starts the exec.Cmd on the launch's files, and leaves its fields as
// the caller set them.
func (l launch) startCmd(attr *syscall.SysProcAttr) error {
	c := l.cmd
	stdin, stdout, stderr, sys := c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr
	defer func() { c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr = stdin, stdout, stderr, sys }()
	c.Stdin, c.Stdout, c.Stderr, c.SysProcAttr = l.stdio[0], l.stdio[1], l.stdio[2], attr
	return c.Start()
}

var errUnkillable = errors.New("the command could not be killed before the deadline")

// waitCmd reaps a command that is our own child.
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
