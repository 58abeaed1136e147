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
	id := Identity{PID: pid, StartTicks: stat.StartTicks}
	return Presence{Identity: id, Exists: !errors.Is(err, ErrGone), Exited: stat.Dead()}
}

// Outlast does nothing, because this system has no coarse tick to wait for.
func Outlast(Identity) {}

func procIsOurs() bool { return true }
