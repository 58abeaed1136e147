package drain

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// contained is a command in a job object of its own. The kernel puts each
// descendant in the job, so no process is ever killed by its PID.
type contained struct {
	childEvents
	*config
	job    *proc.Job
	result Result
	err    error
}

func startDirect(l launch) (child, error) {
	job, err := proc.NewJob(l.maxMemory)
	if err != nil {
		return nil, err
	}
	if err := l.startIn(job); err != nil {
		job.Close()
		return nil, err
	}
	c := &contained{childEvents: newChildEvents(l.cmd.Process.Pid), config: l.config, job: job}
	go c.observe(l.cmd)
	return c, nil
}

// startIn starts the command, which does not run until it is in the job.
func (l launch) startIn(job *proc.Job) error {
	own := cmp.Or(l.cmd.SysProcAttr, new(syscall.SysProcAttr))
	attr := proc.Suspended(own)
	if err := l.startCmd(attr); err != nil {
		return err
	}
	err := job.Add(l.cmd.Process)
	// A caller that has asked for a suspended process resumes it.
	if err == nil && attr.CreationFlags != own.CreationFlags {
		err = proc.Resume(l.cmd.Process)
	}
	if err != nil {
		_ = l.cmd.Process.Kill()
		_ = l.cmd.Wait()
	}
	return err
}

func (c *contained) observe(cmd *exec.Cmd) {
	c.result, c.err = waitCmd(cmd)
	close(c.exited)
}

// signal does nothing. The console sends Ctrl-C to the command too.
func (*contained) signal(syscall.Signal) {}
func (*contained) resume(bool)           {}

func (c *contained) tree() []proc.Stat { return c.job.Members() }
func (c *contained) treeEmpty() bool   { return c.job.Empty() }

func (*contained) sample(*streams) sample { return sample{} }

// terminate does nothing, because Windows cannot ask a process to exit.
func (*contained) terminate(context.Context, *killLog, killScope) {}

func (c *contained) kill(ctx context.Context, kills *killLog, scope killScope) {
	ends := scope.interrupted || !c.noKill
	for _, s := range c.job.Members() {
		if s.PID != c.pid || isClosed(c.exited) {
			kills.record(s, ends, isDescendant)
			kills.unfinished = true
		}
	}
	if !ends {
		return
	}
	c.job.Kill()
	await(ctx, c.exited)
	for !c.job.Empty() && pause(ctx, time.Millisecond) {
		c.job.Kill()
	}
}

// killHolders cannot find a holder outside the job. It only gives the killed
// processes a second to close the pipes.
func (c *contained) killHolders(ctx context.Context, _ *killLog, pipes []*os.File) {
	if !c.noKill {
		awaitWriters(ctx, pipes)
	}
}

func (c *contained) reap() (Result, error) {
	defer c.job.Close()
	if !isClosed(c.exited) {
		return Result{ExitCode: -1}, errUnkillable
	}
	cpu, peak := c.job.Usage()
	c.result.CPU = max(c.result.CPU, cpu)
	c.result.PeakMemory = peak
	c.result.OverMemory = c.result.ExitCode != 0 && c.job.RefusedMemory()
	// Any process that is still alive is a daemon, or was spared by NoKill.
	if err := c.job.Disown(); err != nil {
		return c.result, errors.Join(c.err, err)
	}
	return c.result, c.err
}
