//go:build unix

package drain

import (
	"context"
	"crypto/rand"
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
	cmd   *exec.Cmd
	leads bool
	// mark is an environment entry that only the command's descendants have, or "".
	mark    string
	started uint64 // the command's StartTicks
	result  Result
	err     error
}

func startPortable(l launch) (child, error) {
	attr, leads := inOwnGroup(l.cmd.SysProcAttr)
	if jobcontrol.IsTerminal(l.stdio[0]) {
		attr = l.cmd.SysProcAttr
		leads = false
	}
	c := &portable{config: l.config, cmd: l.cmd, leads: leads}
	if l.all {
		// The name is unique, so that a command under a nested call has both marks.
		c.mark = "DRAIN_" + rand.Text() + "=1"
		defer func(env []string) { l.cmd.Env = env }(l.cmd.Env)
		l.cmd.Env = append(l.cmd.Environ(), c.mark)
	}
	if err := l.startCmd(attr); err != nil {
		return nil, err
	}
	c.childEvents = newChildEvents(l.cmd.Process.Pid)
	if l.all {
		s, _ := proc.ReadStat(c.pid) // Without a start time, all processes are searched.
		c.started = s.StartTicks
	}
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
	awaitWriters(ctx, pipes)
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
		kills.unfinished = true
		c.end(ctx, kills, scope, syscall.SIGKILL)
	}
	// A marked process may fork before it is killed.
	for c.mark != "" && !c.noKill && ctx.Err() == nil {
		found := list(ctx, func() []proc.Stat { return c.marked(kills) })
		if len(found) == 0 {
			return
		}
		killDescendants(ctx, kills, found)
		kills.waitForDeaths(ctx)
	}
}

// marked returns the live processes that have the command's mark, except for those
// that could not be killed.
func (c *portable) marked(kills *killLog) []proc.Stat {
	stats, _ := proc.All()
	return slices.DeleteFunc(stats, func(s proc.Stat) bool {
		return s.StartTicks < c.started || s.Dead() || kills.leftAlive(s) || !proc.HasEnv(s.PID, c.mark)
	})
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
