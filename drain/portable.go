package drain

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// portable is a child on a system without waitid or /proc. There the command is
// reaped as soon as it exits, and the holders of its output cannot be found.
type portable struct {
	childEvents
	*config
	cmd    *exec.Cmd
	leads  bool
	result Result
	err    error
}

func startPortable(l launch) (child, error) {
	attr, leads := inOwnGroup(l.cmd.SysProcAttr)
	if jobcontrol.IsTerminal(l.stdio[0]) {
		attr = l.cmd.SysProcAttr
		leads = false
	}
	if err := l.startCmd(attr); err != nil {
		return nil, err
	}
	c := &portable{childEvents: newChildEvents(l.cmd.Process.Pid), config: l.config, cmd: l.cmd, leads: leads}
	go func() {
		c.result, c.err = waitCmd(c.cmd)
		close(c.exited)
	}()
	return c, nil
}

func (c *portable) signal(sig syscall.Signal) {
	switch {
	case c.leads:
		signalGroup(c.pid, sig)
	case sig != syscall.SIGINT && sig != syscall.SIGQUIT: // The terminal sends these two directly.
		_ = c.cmd.Process.Signal(sig)
	}
}

func (*portable) resume(bool)     {}
func (*portable) treeEmpty() bool { return false }

func (*portable) sample(*streams) sample { return sample{} }

// killHolders cannot find holders. It only gives the signaled processes a
// second to close the pipes.
func (*portable) killHolders(ctx context.Context, _ *killLog, pipes []*os.File) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel() //mutate:ignore it only frees a timer early
	for slices.ContainsFunc(pipes, hasWriter) && pause(ctx, time.Millisecond) {
		continue
	}
}

func (c *portable) tree() []proc.Stat { return family(c.pid) }

func (c *portable) terminate(ctx context.Context, kills *killLog, scope killScope) {
	c.end(ctx, kills, scope, syscall.SIGTERM)
	//mutate:ignore constant: any short pause will do
	for c.leads && groupExists(c.pid) && pause(ctx, time.Millisecond) {
		continue
	}
}

func (c *portable) kill(ctx context.Context, kills *killLog, scope killScope) {
	if scope.interrupted || !c.noKill {
		c.end(ctx, kills, scope, syscall.SIGKILL)
	}
}

func (c *portable) end(ctx context.Context, kills *killLog, scope killScope, sig syscall.Signal) {
	var below []proc.Stat
	if scope.tree && !c.noKill && !isClosed(c.exited) {
		// The descendants cannot be found after the command has exited.
		below = list(ctx, func() []proc.Stat { return proc.Descendants(c.pid) })
	}
	c.signal(sig)
	c.signal(sigCont) // A stopped process does not act on SIGTERM.
	killDescendants(ctx, kills, below)
	await(ctx, c.exited)
}

func (c *portable) reap() (Result, error) {
	if !isClosed(c.exited) {
		return Result{ExitCode: -1}, errUnkillable
	}
	return c.result, c.err
}
