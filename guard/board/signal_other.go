//go:build !unix

package board

import "syscall"

// sigCont is never sent, because no process is stopped on this system.
const sigCont = syscall.Signal(0)
