package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// supervised is a command that a supervisor runs.
type supervised struct {
	lifeline
	*config
	server  *server
	release func()
	since   time.Time

	exit  report        // set before exited is closed
	sweep report        // set before quiet is closed
	lost  bool          // likewise: the supervisor has gone
	quiet chan struct{} // closed when the supervisor has no more to say
}

func (s *server) start(ctx context.Context, l launch, release func()) (child, error) {
	o, fds, err := describe(l)
	if err != nil {
		return nil, err
	}
	since := time.Now()
	err = s.wire.send(order{Start: o}, fds...)
	runtime.KeepAlive(l)
	var r report
	if err == nil {
		// A command can stop its supervisor before that has answered.
		stop := context.AfterFunc(ctx, s.wake)
		r, err = s.wire.receive()
		stop()
	}
	if err != nil {
		return nil, cmp.Or(s.stop(), fmt.Errorf("talking to the supervisor: %w", err))
	}
	if r.Errno != 0 {
		return nil, &fs.PathError{Op: "fork/exec", Path: o.Path, Err: r.Errno}
	}
	c := &supervised{lifeline: newLifeline(r.PID), config: l.config, server: s, release: release, since: since, quiet: make(chan struct{})}
	go c.listen()
	return c, nil
}

// describe turns a launch into an order and its descriptors.
func describe(l launch) (*startOrder, []int, error) {
	cmd := l.cmd
	attr, _ := inOwnGroup(cmd.SysProcAttr)
	plain := syscall.SysProcAttr{Setsid: attr.Setsid, Setpgid: attr.Setpgid, Pdeathsig: attr.Pdeathsig}
	if !reflect.DeepEqual(*attr, plain) {
		return nil, nil, errors.New("under a supervisor, SysProcAttr may set only Setsid, Setpgid and Pdeathsig")
	}
	o := &startOrder{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ(), Setsid: attr.Setsid}
	if len(o.Args) == 0 {
		o.Args = []string{o.Path}
	}
	if !filepath.IsAbs(o.Dir) {
		// This process may have moved since the supervisor started.
		here, err := unix.Getwd()
		if err != nil {
			return nil, nil, fmt.Errorf("working directory: %w", err)
		}
		o.Dir = here + "/" + o.Dir
	}
	var fds []int
	for _, f := range slices.Concat(l.stdio[:], cmd.ExtraFiles) {
		fd := int(f.Fd())
		open := fd >= 0 // not for a nil or closed file
		if o.Open = append(o.Open, open); open {
			fds = append(fds, fd)
		}
	}
	if len(fds) > maxFiles {
		return nil, nil, fmt.Errorf("under a supervisor, a command can be given at most %d files", maxFiles)
	}
	o.Foreground = !o.Setsid && l.job.lendAtStart()
	return o, fds, nil
}

func (c *supervised) listen() {
	defer close(c.quiet)
	for {
		r, err := c.server.wire.receive()
		switch {
		case err != nil:
			c.lost = true
			if !isClosed(c.exited) {
				close(c.exited)
			}
			return
		case r.Event == stopped:
			c.stop(r.Stop)
		case r.Event == ended:
			c.exit = r
			if close(c.exited); r.Alone {
				return
			}
		case r.Event == swept:
			c.sweep = r
			return
		}
	}
}

// tell sends an order. If it fails, listen finds the supervisor gone.
func (c *supervised) tell(o order) { _ = c.server.wire.send(o) }

func (c *supervised) signal(sig syscall.Signal) { c.tell(order{Signal: sig}) }

func (c *supervised) resume(foreground bool) { c.tell(order{Resume: &resumeOrder{foreground}}) }

func (c *supervised) tree() []proc.Stat { return proc.Descendants(c.server.cmd.Process.Pid) }

func (c *supervised) alone() bool { return isClosed(c.exited) && c.exit.Alone }

func (c *supervised) terminate(ctx context.Context, _ *ledger, _ ending) {
	c.server.wake()
	c.signal(unix.SIGTERM)
	c.signal(unix.SIGCONT)
	await(ctx, c.exited)
}

func (c *supervised) kill(ctx context.Context, book *ledger, how ending) {
	if c.alone() {
		return
	}
	c.server.wake()
	if how.interrupted && c.noKill {
		c.signal(unix.SIGKILL)
		await(ctx, c.exited)
	}
	// Half the time, so that its report of survivors comes before our deadline.
	c.tell(order{Sweep: &sweepOrder{Within: c.deadline / 2, NoKill: c.noKill}})
	if !await(ctx, c.quiet) {
		_ = c.server.cmd.Process.Kill()
		c.server.socket.Close()
		<-c.quiet
	}
	book.adopt(c.sweep.Result.Killed, c.sweep.Result.Left)
}

func (c *supervised) hunt(ctx context.Context, book *ledger, pipes []*os.File) {
	clean := c.exit.Alone || c.sweep.Alone
	hunt(ctx, book, pipes, warrant{since: proc.TicksAt(c.since), foreign: clean, kill: !c.noKill})
}

func (c *supervised) reap() (Result, error) {
	defer c.release()
	<-c.quiet
	if !c.exit.Alone && !c.sweep.Alone {
		c.server.retired.Store(true) // its survivors would count as the next command's
	}
	res := c.exit.Result
	if c.exit.Event != ended {
		res.ExitCode = -1
	}
	switch {
	case c.lost:
		return res, cmp.Or(c.server.stop(), errors.New("the supervisor was closed"))
	case c.exit.Event != ended:
		return res, errUnkillable
	case res.ExitCode != 0:
		return res, &ExitError{ExitCode: res.ExitCode, Signal: res.Signal}
	}
	return res, nil
}
