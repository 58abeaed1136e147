package drain

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/redhanded-go/redhanded/internal/platform"
)

// initialized is true once Init has been called. A program that does not call
// Init must not be started as a supervisor, because it would run its main
// function again without end.
var initialized atomic.Bool

// Init lets this program act as its own [Supervisor]. Call it first in main,
// TestMain or an init function. In a process that was started as a supervisor,
// Init runs commands and then exits. In any other process, it returns at once.
func Init() {
	serveIfAsked()
	initialized.Store(true)
}

// A Supervisor is a process that runs commands one at a time. It adopts their
// orphans, so it can end every descendant. If this process dies, even by
// SIGKILL, the supervisor kills the running command's process tree and exits.
// Pass it to [Under].
//
// A Supervisor is safe for concurrent use, and runs the commands serially. If
// its process is killed, the running command fails and the next command gets a
// new process.
type Supervisor struct {
	isolation
	busy chan struct{}

	mu     sync.Mutex
	server *server // nil once closed
}

// An isolation says which namespaces a supervisor has of its own.
type isolation struct {
	isolated bool // for PIDs and mounts
	offline  bool // for the network too
}

// NewSupervisor starts a supervisor by running this program again. The error
// wraps [errors.ErrUnsupported] on systems other than Linux, and if [Init] was
// not called.
func NewSupervisor() (*Supervisor, error) { return newSupervisor(isolation{}) }

// NewIsolatedSupervisor starts a supervisor as PID 1 of a new PID namespace
// with its own /proc. Its commands cannot signal the supervisor or any process
// outside the namespace. They keep the caller's user ID. An unprivileged caller
// also gets a user namespace, in which commands have no capabilities. The error
// also wraps [errors.ErrUnsupported] if the kernel refuses to create the
// namespaces.
func NewIsolatedSupervisor() (*Supervisor, error) { return newSupervisor(isolation{isolated: true}) }

// NewOfflineSupervisor is like [NewIsolatedSupervisor], but its commands also have
// a network namespace of their own, with only a loopback interface. They can
// listen on a port that other processes use, and cannot reach any other host.
// A connection that they have closed keeps no port in the state TIME_WAIT.
func NewOfflineSupervisor() (*Supervisor, error) {
	return newSupervisor(isolation{isolated: true, offline: true})
}

var errNoSupervisor = fmt.Errorf("a supervisor needs Linux: %w", errors.ErrUnsupported)

func newSupervisor(i isolation) (*Supervisor, error) {
	if platform.Name != "linux" {
		return nil, errNoSupervisor
	}
	if !initialized.Load() {
		return nil, fmt.Errorf("a supervisor needs a call of drain.Init in main: %w", errors.ErrUnsupported)
	}
	server, err := startServer(i)
	if err != nil {
		return nil, err
	}
	return &Supervisor{isolation: i, busy: make(chan struct{}, 1), server: server}, nil
}

// PID returns the ID of the supervisor's process, as the caller sees it. Every
// process of a running command is its descendant. PID returns 0 once s is closed.
func (s *Supervisor) PID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		return 0
	}
	return s.server.pid()
}

// Close ends the supervisor and any command that it is running, and waits for
// both. It does nothing if s is nil or already closed.
func (s *Supervisor) Close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.server
	s.server = nil
	if server == nil {
		return nil
	}
	return server.stop()
}

func (s *Supervisor) start(ctx context.Context, l launch) (child, error) {
	if s.isolated && l.noKill {
		return nil, errors.New("NoKill cannot be used under an isolated supervisor: nothing outlives its namespace")
	}
	select {
	case s.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	release := func() { <-s.busy }
	server, err := s.ready()
	if err != nil {
		release()
		return nil, err
	}
	c, err := server.start(ctx, l, release)
	if err != nil {
		release()
	}
	return c, err
}

// ready returns a server that can run a command.
func (s *Supervisor) ready() (*server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		return nil, errors.New("the supervisor is closed")
	}
	if !s.server.usable() {
		_ = s.server.stop() // The previous command has already reported this failure.
		server, err := startServer(s.isolation)
		if err != nil {
			return nil, err
		}
		s.server = server
	}
	return s.server, nil
}
