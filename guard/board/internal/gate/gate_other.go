//go:build !unix

package gate

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// A Gate cannot be had where a process cannot exec.
type Gate struct{}

// Start fails with [errors.ErrUnsupported].
func Start(*exec.Cmd, func() error) (*Gate, error) {
	return nil, fmt.Errorf("starting a worker behind a gate: %w", errors.ErrUnsupported)
}

// Open fails with [errors.ErrUnsupported].
func (*Gate) Open() error { return errors.ErrUnsupported }

// Close does nothing.
func (*Gate) Close() {}

// OwnSession returns no attributes.
func OwnSession() *syscall.SysProcAttr { return nil }
