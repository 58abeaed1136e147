//go:build unix

package barrier

import (
	"errors"
	"os"
	"syscall"
)

// A Command is a command that was released, but has not been executed.
type Command struct {
	Socket int
	Path   string
	Args   []string
	Err    error // the error from executing Path, unless Path is empty
}

// Pending is nil unless this process is a copy that could not execute its
// command directly.
var Pending *Command

// The copy is taken over in init, so that no program can forget a call and run
// its main function twice.
func init() {
	if !HasRole(Role, 4) {
		return
	}
	c := &Command{Socket: Number(os.Args[1]), Path: os.Args[2], Args: os.Args[3:]}
	for {
		n, err := syscall.Read(c.Socket, make([]byte, 1))
		if n == 1 {
			break
		}
		if !errors.Is(err, syscall.EINTR) {
			syscall.Exit(ExitFailed)
		}
	}
	syscall.CloseOnExec(c.Socket) // End of file tells the keeper that exec succeeded.
	if c.Path != "" {
		c.Err = syscall.Exec(c.Path, c.Args, os.Environ())
	}
	Pending = c
}
