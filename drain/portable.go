package drain

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// portable is a child on a system without waitid or /proc. It cannot be kept
// unreaped, and those who hold its output cannot be found.
type portable struct {
	lifeline
	*config
	cmd    *exec.Cmd
	leads  bool
	result Result
	err    error
}

func startPortable(l launch) (child, error) {
	attr, leads := inOwnGroup(l.cmd.SysProcAttr)
	if isTerminal(l.stdio[0]) {
		attr, leads = l.cmd.SysProcAttr, false
	}
	if err := l.startCmd(attr); err != nil {
		return nil, err
	}
	c := &portable{lifeline: newLifeline(l.cmd.Process.Pid), config: l.config, cmd: l.cmd, leads: leads}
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
	case sig != syscall.SIGINT && sig != syscall.SIGQUIT: // the keyboard's reach it without us
		_ = c.cmd.Process.Signal(sig)
	}
}

func (*portable) resume(bool) {}
func (*portable) alone() bool { return false }

// hunt can only give those that were signalled a moment to let go.
func (*portable) hunt(ctx context.Context, _ *ledger, pipes []*os.File) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for slices.ContainsFunc(pipes, hasWriter) && pause(ctx, time.Millisecond) {
		continue
	}
}

func (c *portable) tree() []proc.Stat { return family(c.pid) }

func (c *portable) terminate(ctx context.Context, book *ledger, how ending) {
	c.end(ctx, book, how, syscall.SIGTERM)
	for c.leads && groupExists(c.pid) && pause(ctx, time.Millisecond) {
		continue
	}
}

func (c *portable) kill(ctx context.Context, book *ledger, how ending) {
	if how.interrupted || !c.noKill {
		c.end(ctx, book, how, syscall.SIGKILL)
	}
}

func (c *portable) end(ctx context.Context, book *ledger, how ending, sig syscall.Signal) {
	var below []proc.Stat
	if how.tree && !c.noKill && !isClosed(c.exited) {
		// They are lost to view as soon as the command exits.
		below = list(ctx, func() []proc.Stat { return proc.Descendants(c.pid) })
	}
	c.signal(sig)
	killDescendants(ctx, book, below)
	await(ctx, c.exited)
}

func (c *portable) reap() (Result, error) {
	if !isClosed(c.exited) {
		return Result{ExitCode: -1}, errUnkillable
	}
	return c.result, c.err
}

// list returns what find does, or nothing if ctx is done first.
func list(ctx context.Context, find func() []proc.Stat) []proc.Stat {
	var found []proc.Stat
	if within(ctx, func() { found = find() }) {
		return found
	}
	return nil
}

// killDescendants comes after the signal to the command, which would otherwise
// see its children end, and might exit as if all were well.
func killDescendants(ctx context.Context, book *ledger, below []proc.Stat) {
	within(ctx, func() {
		for _, s := range below {
			strike(ctx, book, s, isDescendant, func() bool { return true })
		}
	})
}

// strike kills s if it is still the same process, and still guilty. On Linux
// os.FindProcess opens a pidfd, so the signal cannot reach a later owner of the
// PID.
func strike(ctx context.Context, book *ledger, s proc.Stat, reason string, guilty func() bool) {
	p, err := os.FindProcess(s.PID)
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // it only closes the handle
	now, err := proc.ReadStat(s.PID)
	if err != nil || now.StartTicks != s.StartTicks || now.Dead() || !guilty() || ctx.Err() != nil {
		return
	}
	if err := p.Kill(); err == nil {
		book.note(now, true, reason)
	} else if os.IsPermission(err) {
		book.note(now, false, survived)
	}
}
