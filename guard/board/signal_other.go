//go:build !unix

package board

import "syscall"

// sigCont is never sent, because the board starts no workers on this system.
const sigCont = syscall.Signal(0)
