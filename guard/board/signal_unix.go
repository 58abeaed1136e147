//go:build unix

package board

import "syscall"

const sigCont = syscall.SIGCONT
