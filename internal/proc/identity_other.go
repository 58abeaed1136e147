//go:build !linux

package proc

import (
	"errors"
	"os"
)

// OwnProgram returns the path of this process's executable.
func OwnProgram() (string, error) { return os.Executable() }

// Inspect describes the process that has a PID now. The PID must be positive.
func Inspect(pid int) Presence {
	stat, err := ReadStat(pid)
	return Presence{Identity: Identity{PID: pid}, Exists: !errors.Is(err, ErrGone), Exited: stat.Dead()}
}

// Outlast does nothing, because an identity on this system is only a PID.
func Outlast(Identity) {}

func procIsOurs() bool { return true }

func kernelStart(int) (Start, error) { return Start{}, errors.ErrUnsupported }
