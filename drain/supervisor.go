package drain

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// initialized keeps a program that cannot serve as a supervisor from being
// started as one: it would run its main again, and so on without end.
var initialized atomic.Bool

// Init lets this program be its own [Supervisor]. Call it first in main,
// TestMain or an init function. In a process that was started as a supervisor
// it serves and exits; in any other it returns at once.
func Init() {
	serveIfAsked()
	initialized.Store(true)
}

// A Supervisor is a process that runs commands one at a time, adopts their
// orphans, and so can end every descendant. If this process dies, even by
// SIGKILL, it ends the running command's whole tree and exits. Pass it to
// [Under].
//
// It is safe for concurrent use: commands take turns. If it is killed, the
// running command fails and the next one gets a new process.
type Supervisor struct {
	isolated bool
	busy     chan struct{}

	mu     sync.Mutex
	server *server // nil once closed
}

// NewSupervisor starts a supervisor, which is this program run again. The
// error wraps [errors.ErrUnsupported] off Linux, and if [Init] was not called.
func NewSupervisor() (*Supervisor, error) { return newSupervisor(false) }

// NewIsolatedSupervisor starts a supervisor as PID 1 of a new PID namespace
// with its own /proc, so that its commands can signal neither it nor any
// process outside. They keep the caller's user id. A caller without the
// privilege gets a user namespace too, in which commands have no capability.
// The error also wraps [errors.ErrUnsupported] where the kernel refuses.
func NewIsolatedSupervisor() (*Supervisor, error) { return newSupervisor(true) }

func newSupervisor(isolated bool) (*Supervisor, error) {
	if !initialized.Load() {
		return nil, fmt.Errorf("a supervisor needs a call of drain.Init in main: %w", errors.ErrUnsupported)
	}
	server, err := startServer(isolated)
	if err != nil {
		return nil, err
	}
	return &Supervisor{isolated: isolated, busy: make(chan struct{}, 1), server: server}, nil
}

// Close ends the supervisor and any command that it is running, and waits for
// them. It does nothing to a nil or closed Supervisor.
func (s *Supervisor) Close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.server
	if s.server = nil; server == nil {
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

// ready returns a server that can take a command.
func (s *Supervisor) ready() (*server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		return nil, errors.New("the supervisor is closed")
	}
	if !s.server.usable() {
		_ = s.server.stop() // the command that it failed has told why
		server, err := startServer(s.isolated)
		if err != nil {
			return nil, err
		}
		s.server = server
	}
	return s.server, nil
}
