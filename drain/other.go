//go:build !linux

package drain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

func startDirect(l launch) (child, error) { return startPortable(l) }

func killWriters(context.Context, time.Time, []*os.File) (int, error) { return 0, nil }

func fileName(*os.File) string { return "" }

var errNoSupervisor = fmt.Errorf("a supervisor needs Linux: %w", errors.ErrUnsupported)

type server struct{}

func serveIfAsked()                     {}
func startServer(bool) (*server, error) { return nil, errNoSupervisor }
func (*server) stop() error             { return nil }
func (*server) usable() bool            { return false }

func (*server) start(context.Context, launch, func()) (child, error) { return nil, errNoSupervisor }
