//go:build !linux

package jobcontrol

import (
	"os/exec"
	"syscall"
)

// terminal is empty on this system. A command that needs the terminal shares
// this process's group, and so receives the keyboard's signals directly.
type terminal struct{}

func (*Job) openTerminal(*exec.Cmd) {}
func (*Job) closeTerminal()         {}
func (*Job) startWatcher()          {}

// LendAtStart reports false on this system.
func (*Job) LendAtStart() (tty int, ok bool) { return 0, false }

// Reclaim does nothing on this system.
func (*Job) Reclaim() {}

// HandleStop does nothing on this system.
func (*Job) HandleStop(syscall.Signal) {}

// AllowWrites calls f.
func (*Job) AllowWrites(f func()) { f() }

// SetForeground does nothing on this system.
func SetForeground(int) {}
