//go:build !linux

package drain

import (
	"context"
	"os"
	"time"
)

func killWriters(context.Context, time.Time, []*os.File) (int, error) { return 0, nil }

func fileName(*os.File) string { return "" }

type server struct{}

func serveIfAsked()                          {}
func startServer(isolation) (*server, error) { return nil, errNoSupervisor }
func (*server) pid() int                     { return 0 }
func (*server) stop() error                  { return nil }
func (*server) usable() bool                 { return false }

func (*server) start(context.Context, launch, func()) (child, error) { return nil, errNoSupervisor }
