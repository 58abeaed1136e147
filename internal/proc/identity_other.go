//go:build !linux

package proc

import (
	"errors"
	"os"
)

// OwnProgram names this process's executable.
func OwnProgram() (string, error) { return os.Executable() }

// Inspect says what a PID, which must be positive, stands for now.
func Inspect(pid int) Presence {
	stat, err := ReadStat(pid)
	return Presence{Identity: Identity{PID: pid}, Exists: !errors.Is(err, ErrGone), Exited: stat.Dead()}
}

// Outlast returns once no later process can be given the identity, which here
// is only a PID: there is nothing to wait for.
func Outlast(Identity) {}

func procIsOurs() bool { return true }

func kernelStart(int) (Start, error) { return Start{}, errors.ErrUnsupported }
