package drain

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A killPolicy says which holders of a pipe may be killed.
type killPolicy struct {
	since   uint64 // when the command started, in ticks
	command int    // the command's PID, or 0 if it is not known
	kill    bool   // if false, holders are only reported
	foreign bool   // the command has no descendants left, so every holder is unrelated to it
}

// reasonToSpare returns the reason to leave a holder alive, or "" if it may be
// killed.
func (policy killPolicy) reasonToSpare(s proc.Stat) string {
	switch {
	case policy.predates(s):
		return isOlder
	case policy.foreign || policy.command != 0 && policy.ofAnotherCommand(s) || isAncestor(s.PID):
		return isForeign
	case !policy.kill:
		return holdsOutput
	}
	return ""
}

// predates reports whether s started before the command. Within one clock tick,
// the lower PID is older, unless the PIDs are so far apart that the numbers
// must have wrapped around.
func (policy killPolicy) predates(s proc.Stat) bool {
	const wrapped = 1 << 14
	if s.StartTicks != policy.since || policy.command == 0 {
		return s.StartTicks < policy.since
	}
	gap := policy.command - s.PID
	return 0 < gap && gap < wrapped || gap < -wrapped
}

// ofAnotherCommand reports whether s descends from another child of this
// process.
func (policy killPolicy) ofAnotherCommand(s proc.Stat) bool {
	line := ancestry(s.PID, proc.ReadStat)
	i := slices.IndexFunc(line, func(a proc.Stat) bool { return a.Parent == os.Getpid() })
	if i < 0 || line[i].PID == policy.command {
		return false
	}
	// If this process is PID 1 or a subreaper, the command's orphans become its
	// children too.
	var subreaper int32
	//mutate:ignore literal: the kernel does not read the zero
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&subreaper)), 0)
	return policy.predates(line[i]) || os.Getpid() != 1 && subreaper == 0
}

func isAncestor(pid int) bool {
	return slices.ContainsFunc(ancestry(os.Getpid(), proc.ReadStat), func(a proc.Stat) bool { return a.PID == pid })
}

// ancestry returns a process, its parent, and so on. It stops at a parent that
// is younger than its child, because that PID has been reused.
func ancestry(pid int, read func(int) (proc.Stat, error)) (line []proc.Stat) {
	for {
		s, err := read(pid)
		if err != nil || len(line) > 0 && s.StartTicks > line[len(line)-1].StartTicks {
			return line
		}
		line = append(line, s)
		pid = s.Parent
	}
}
