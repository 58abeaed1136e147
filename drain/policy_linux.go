package drain

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A warrant says which holders of a pipe may be killed.
type killPolicy struct {
	since   uint64 // when the command started, in ticks
	command int    // its PID, if it is known
	kill    bool   // false to report only
	foreign bool   // the command has no descendant left, so no holder is one
}

// spare returns the reason to leave a writer alive, if there is one.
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

// predates reports whether s started before the command. Within one tick the
// order of PIDs decides, unless they are so far apart that they have wrapped.
func (policy killPolicy) predates(s proc.Stat) bool {
	const wrapped = 1 << 14
	if s.StartTicks != policy.since || policy.command == 0 {
		return s.StartTicks < policy.since
	}
	gap := policy.command - s.PID
	return 0 < gap && gap < wrapped || gap < -wrapped
}

// ofAnotherCommand reports whether s descends from another child of ours.
func (policy killPolicy) ofAnotherCommand(s proc.Stat) bool {
	line := ancestry(s.PID, proc.ReadStat)
	i := slices.IndexFunc(line, func(a proc.Stat) bool { return a.Parent == os.Getpid() })
	if i < 0 || line[i].PID == policy.command {
		return false
	}
	// The command's orphans become our children if we are an init or subreaper.
	var subreaper int32
	//mutate:ignore literal: the kernel does not read the zero
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&subreaper)), 0)
	return policy.predates(line[i]) || os.Getpid() != 1 && subreaper == 0
}

func isAncestor(pid int) bool {
	return slices.ContainsFunc(ancestry(os.Getpid(), proc.ReadStat), func(a proc.Stat) bool { return a.PID == pid })
}

// lineage returns a process, its parent, and so on. A parent that is younger
// than its child is a later owner of the PID.
func ancestry(pid int, read func(int) (proc.Stat, error)) (line []proc.Stat) {
	for {
		s, err := read(pid)
		if err != nil || len(line) > 0 && s.StartTicks > line[len(line)-1].StartTicks {
			return line
		}
		line, pid = append(line, s), s.Parent
	}
}
