//go:build !linux

package drain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func startDirect(l launch) (child, error) { return startPortable(l) }

func killWriters(context.Context, time.Time, []*os.File) (int, error) { return 0, nil }

// Here a command that needs the terminal shares our process group, and with it
// the keyboard's signals.
type terminal struct{}

type watcher struct{}

func (*job) startWatcher()                {}
func (*job) stopWatcher()                 {}
func (*job) watcherExited(syscall.Signal) {}

func (*job) openTerminal(*exec.Cmd)           {}
func (*job) reclaim()                         {}
func (*job) closeTerminal()                   {}
func (*job) handleStop(child, syscall.Signal) {}
func (*job) asForeground(f func())            { f() }

var errNoSupervisor = fmt.Errorf("a supervisor needs Linux: %w", errors.ErrUnsupported)

type server struct{}

func serveIfAsked()                     {}
func startServer(bool) (*server, error) { return nil, errNoSupervisor }
func (*server) stop() error             { return nil }
func (*server) usable() bool            { return false }

func (*server) start(context.Context, launch, func()) (child, error) { return nil, errNoSupervisor }
