package drain

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/platform"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// direct is a command that is a child of this process. It is reaped last, so
// that its PID, which also names its process group, cannot be reused while
// signals are being sent.
type direct struct {
	childEvents
	*config
	cmd *exec.Cmd
}

func startDirect(l launch) (child, error) {
	if platform.Name != "linux" {
		return startPortable(l)
	}
	attr, leads := inOwnGroup(l.cmd.SysProcAttr)
	if leads && !attr.Setsid {
		if tty, ok := l.job.LendAtStart(); ok {
			attr.Foreground = true
			attr.Ctty = tty
		}
	}
	if l.killOnExit && attr.Pdeathsig == 0 {
		attr.Pdeathsig = unix.SIGKILL // This covers the time before the watcher starts.
	}
	if err := l.startCmd(attr); err != nil {
		return nil, err
	}
	c := &direct{childEvents: newChildEvents(l.cmd.Process.Pid), config: l.config, cmd: l.cmd}
	go c.observe()
	return c, nil
}

func (c *direct) observe() {
	defer close(c.exited)
	for {
		sig := waitid(c.pid, unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT)
		if sig == 0 {
			return
		}
		waitid(c.pid, unix.WSTOPPED|unix.WNOHANG) // This consumes the event, so that the stop is reported once.
		c.stop(sig)
	}
}

// signal signals the command's own process group, and the command itself if it
// is in another group.
func (c *direct) signal(sig syscall.Signal) {
	signalGroup(c.pid, sig)
	if group, _ := unix.Getpgid(c.pid); group != c.pid {
		_ = c.cmd.Process.Signal(sig)
	}
}

func (c *direct) resume(foreground bool) {
	if foreground {
		jobcontrol.SetForeground(c.pid)
	}
	c.signal(unix.SIGCONT)
}

func (c *direct) tree() []proc.Stat { return family(c.pid) }

func (*direct) treeEmpty() bool { return false }

func (c *direct) terminate(ctx context.Context, kills *killLog, scope killScope) {
	listing := ctx
	if !scope.interrupted {
		// A short grace period must not cut the listing short. A process that the
		// signal ends before it is listed would be missing from the result.
		var cancel context.CancelFunc
		listing, cancel = context.WithTimeout(context.WithoutCancel(ctx), c.deadline/4)
		defer cancel() //mutate:ignore it only frees a timer early
	}
	outsideGroup := c.recordGroup(listing, kills, scope)
	c.signal(unix.SIGTERM)
	c.signal(unix.SIGCONT) // A stopped process does not act on SIGTERM.
	killDescendants(ctx, kills, outsideGroup)
	await(ctx, c.exited)
	kills.waitForDeaths(ctx)
}

func (c *direct) kill(ctx context.Context, kills *killLog, scope killScope) {
	// Listing processes can block. Leave half of the deadline for the command to die.
	listing, cancel := context.WithTimeout(ctx, c.deadline/2)
	defer cancel() //mutate:ignore it only frees a timer early
	outsideGroup := c.recordGroup(listing, kills, scope)
	if scope.interrupted || !c.noKill {
		c.signal(unix.SIGKILL)
	}
	killDescendants(ctx, kills, outsideGroup)
	await(ctx, c.exited)
}

// recordGroup records the members of the command's group before they are
// signaled. It returns the descendants that a signal to the group would miss.
func (c *direct) recordGroup(ctx context.Context, kills *killLog, scope killScope) []proc.Stat {
	return list(ctx, func() (outsideGroup []proc.Stat) {
		c.scanning()
		stats, _ := proc.All()
		for _, s := range stats {
			if s.Group == c.pid && s.PID != c.pid && !s.Dead() {
				kills.record(s, scope.interrupted || !c.noKill, inGroup)
			}
		}
		if !scope.tree || c.noKill {
			return nil
		}
		for _, s := range proc.Below(c.pid, stats) {
			if s.Group != c.pid {
				outsideGroup = append(outsideGroup, s)
			}
		}
		return outsideGroup
	})
}

// policy returns the policy for the holders of the command's output.
func (c *direct) policy(kill bool) (_ killPolicy, ok bool) {
	command, err := proc.ReadStat(c.pid)
	return killPolicy{since: command.StartTicks, command: c.pid, kill: kill}, err == nil
}

func (c *direct) sample(output *streams) sample {
	policy, ok := c.policy(true)
	if !ok {
		return sample{}
	}
	all, _ := proc.All()
	unrelated := func(s proc.Stat) bool { return policy.reasonToSpare(s) != "" }
	return sampleHolders(slices.DeleteFunc(all, unrelated), output)
}

func (c *direct) killHolders(ctx context.Context, kills *killLog, pipes []*os.File) {
	if policy, ok := c.policy(!c.noKill); ok {
		killHolders(ctx, kills, pipes, policy)
	}
}

func (c *direct) reap() (Result, error) {
	if !isClosed(c.exited) {
		go c.cmd.Wait() //nolint:errcheck // only so that it leaves no zombie
		return Result{ExitCode: -1}, errUnkillable
	}
	return waitCmd(c.cmd)
}
