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
	childEvents
	*config
	server  *server
	release func()
	since   time.Time

	exit     report        // set before exited is closed
	killTree report        // set before finished is closed
	lost     bool          // set before finished is closed: the supervisor has gone
	finished chan struct{} // closed after the supervisor's final report
}

func (s *server) start(ctx context.Context, l launch, release func()) (child, error) {
	req, fds, err := describe(l)
	if err != nil {
		return nil, err
	}
	since := time.Now()
	err = s.conn.send(request{Start: req}, fds...)
	runtime.KeepAlive(l)
	var r report
	if err == nil {
		// A command can stop its supervisor before the supervisor has replied.
		stop := context.AfterFunc(ctx, s.sendContinue)
		r, err = s.conn.receive()
		stop()
	}
	if err != nil {
		return nil, cmp.Or(s.stop(), fmt.Errorf("talking to the supervisor: %w", err))
	}
	if r.Errno != 0 {
		return nil, &fs.PathError{Op: "fork/exec", Path: req.Path, Err: r.Errno}
	}
	c := &supervised{
		childEvents: newChildEvents(r.PID),
		config:      l.config,
		server:      s,
		release:     release,
		since:       since,
		finished:    make(chan struct{}),
	}
	go c.listen()
	return c, nil
}

// describe returns the request and the descriptors that start a launch.
func describe(l launch) (*startRequest, []int, error) {
	cmd := l.cmd
	attr, _ := inOwnGroup(cmd.SysProcAttr)
	plain := syscall.SysProcAttr{Setsid: attr.Setsid, Setpgid: attr.Setpgid, Pdeathsig: attr.Pdeathsig}
	if !reflect.DeepEqual(*attr, plain) {
		return nil, nil, errors.New("under a supervisor, SysProcAttr may set only Setsid, Setpgid and Pdeathsig")
	}
	req := &startRequest{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Environ(), Setsid: attr.Setsid}
	if len(req.Args) == 0 {
		req.Args = []string{req.Path}
	}
	if !filepath.IsAbs(req.Dir) {
		// This process may have changed directory since the supervisor started.
		here, err := unix.Getwd()
		if err != nil {
			return nil, nil, fmt.Errorf("working directory: %w", err)
		}
		req.Dir = here + "/" + req.Dir
	}
	var fds []int
	for _, f := range slices.Concat(l.stdio[:], cmd.ExtraFiles) {
		fd := int(f.Fd())
		open := fd >= 0 // false for a nil or closed file
		req.Open = append(req.Open, open)
		if open {
			fds = append(fds, fd)
		}
	}
	if len(fds) > maxFiles {
		return nil, nil, fmt.Errorf("under a supervisor, a command can be given at most %d files", maxFiles)
	}
	if !req.Setsid {
		_, req.Foreground = l.job.LendAtStart()
	}
	return req, fds, nil
}

func (c *supervised) listen() {
	defer close(c.finished)
	for {
		r, err := c.server.conn.receive()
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
			close(c.exited)
			if r.TreeEmpty {
				return
			}
		case r.Event == treeKilled:
			c.killTree = r
			return
		}
	}
}

// send sends a request. A failure means that the supervisor is gone, which
// listen notices.
func (c *supervised) send(req request) { _ = c.server.conn.send(req) }

func (c *supervised) signal(sig syscall.Signal) { c.send(request{Signal: sig}) }

func (c *supervised) resume(foreground bool) { c.send(request{Resume: &resumeRequest{foreground}}) }

func (c *supervised) tree() []proc.Stat { return proc.Descendants(c.server.cmd.Process.Pid) }

func (c *supervised) treeEmpty() bool { return isClosed(c.exited) && c.exit.TreeEmpty }

func (c *supervised) sample(output *streams) sample { return sampleHolders(c.tree(), output) }

func (c *supervised) terminate(ctx context.Context, _ *killLog, _ killScope) {
	c.server.sendContinue()
	c.signal(unix.SIGTERM)
	c.signal(unix.SIGCONT)
	await(ctx, c.exited)
}

func (c *supervised) kill(ctx context.Context, kills *killLog, scope killScope) {
	if c.treeEmpty() {
		return
	}
	c.server.sendContinue()
	if scope.interrupted && c.noKill {
		c.signal(unix.SIGKILL)
		await(ctx, c.exited)
	}
	// Allow half of the deadline, so that the report of survivors arrives in time.
	c.send(request{KillTree: &killTreeRequest{Within: c.deadline / 2, NoKill: c.noKill}})
	if !await(ctx, c.finished) {
		_ = c.server.cmd.Process.Kill()
		c.server.socket.Close()
		<-c.finished
	}
	kills.unfinished = c.killTree.Unfinished
	kills.addAll(c.killTree.Result.Killed, c.killTree.Result.Left)
}

func (c *supervised) killHolders(ctx context.Context, kills *killLog, pipes []*os.File) {
	clean := c.exit.TreeEmpty || c.killTree.TreeEmpty
	killHolders(ctx, kills, pipes, killPolicy{since: proc.TicksAt(c.since), foreign: clean, kill: !c.noKill})
}

func (c *supervised) reap() (Result, error) {
	defer c.release()
	<-c.finished
	if !c.exit.TreeEmpty && !c.killTree.TreeEmpty {
		c.server.retired.Store(true) // The survivors would be attributed to the next command.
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
