//go:build unix

package keeper

import (
	"errors"
	"os"
	"syscall"

	"github.com/redhanded-go/redhanded/guard/board/internal/barrier"
	"github.com/redhanded-go/redhanded/internal/wrapper"
)

func init() {
	if barrier.Pending != nil {
		finishExec(barrier.Pending)
	}
}

// finishExec executes a command that needs a search of PATH, or that is a script
// without a #! line. If that fails, it sends the error number to the keeper.
func finishExec(c *barrier.Command) {
	if c.Path == "" {
		cmd := wrapper.Command(c.Args[0])
		c.Path = cmd.Path
		if cmd.Err == nil {
			c.Err = syscall.Exec(c.Path, c.Args, os.Environ())
		}
	}
	if shell := wrapper.ShellFallback(c.Err, c.Path, c.Args); shell != nil {
		c.Err = syscall.Exec(shell[0], shell, os.Environ())
	}
	errno, _ := errors.AsType[syscall.Errno](c.Err)
	_, _ = syscall.Write(c.Socket, []byte{byte(errno)}) // The keeper may be gone.
	syscall.Exit(barrier.ExitFailed)
}

// socketPair returns two connected sockets that are closed on exec.
func socketPair() (ours, theirs *os.File, err error) {
	// No other child may inherit an end, or it would hide the death of its owner.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	_ = syscall.SetNonblock(fds[0], true) // This lets Close interrupt a read.
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "keeper"), nil
}
