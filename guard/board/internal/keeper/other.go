//go:build !unix

package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
)

func lockExclusive(*os.File) error          { return nil }
func isLocked(*os.File) bool                { return false }
func inode(*os.File) uint64                 { return 0 }
func copyPermissions(*os.File, fs.FileInfo) {}

// Main does nothing on this system.
func Main(Role) {}

// A Process cannot be started on this system.
type Process struct {
	Link
	Keeper, Worker int
}

// Start fails with [errors.ErrUnsupported].
func Start(*exec.Cmd, File, *os.File, Options) (*Process, error) {
	return nil, fmt.Errorf("starting a worker under a keeper: %w", errors.ErrUnsupported)
}

// Release fails with [errors.ErrUnsupported].
func (*Process) Release() error { return errors.ErrUnsupported }

// OrphanResult returns nil.
func (*Process) OrphanResult() *Result { return nil }

// Close does nothing.
func (*Process) Close(*Result, bool) error { return nil }

// Wake does nothing.
func Wake(int) {}
