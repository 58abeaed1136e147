package proc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// All returns every process, including zombies, with one sysctl. It does not set
// Session, Threads or Resident, and does not tell Sleeping from Running.
func All() ([]Stat, error) { return table("kern.proc.all") }

func table(name string, args ...int) ([]Stat, error) {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB of <sys/proc.h>
	entries, err := unix.SysctlKinfoProcSlice(name, args...)
	stats := make([]Stat, len(entries))
	for i := range entries {
		e := &entries[i]
		stats[i] = Stat{
			PID:        int(e.Proc.P_pid),
			Command:    unix.ByteSliceToString(e.Proc.P_comm[:]),
			State:      Running,
			Parent:     int(e.Eproc.Ppid),
			Group:      int(e.Eproc.Pgid),
			StartTicks: uint64(e.Proc.P_starttime.Nano() / 1000),
		}
		switch e.Proc.P_stat {
		case stopped:
			stats[i].State = Stopped
		case zombie:
			stats[i].State = Zombie
		}
	}
	return stats, os.NewSyscallError("sysctl "+name, err)
}

// ReadStat describes a process. The error wraps [ErrGone] when there is none.
func ReadStat(pid int) (Stat, error) {
	stats, err := table("kern.proc.pid", pid)
	if err == nil && len(stats) == 0 {
		err = ErrGone
	}
	if err != nil {
		return Stat{}, fmt.Errorf("process %d: %w", pid, err)
	}
	stats[0].complete()
	return stats[0], nil
}

// Descendants returns the processes below root, parents first.
func Descendants(root int) []Stat {
	stats, _ := All()
	below := Below(root, stats)
	for i := range below {
		below[i].complete()
	}
	return below
}

// A taskInfo is struct proc_taskinfo of <sys/proc_info.h>.
type taskInfo struct {
	_, resident      uint64
	_                [4]uint64
	_                [9]int32
	threads, running int32
	_                int32
}

// complete adds the fields that the process table lacks. The kernel refuses some
// of them for a zombie, and for a process of another user.
func (s *Stat) complete() {
	if session, err := unix.Getsid(s.PID); err == nil {
		s.Session = session
	} else {
		s.Group = 0 // A caller that cannot compare sessions must not signal the group.
	}

	// This is the call behind proc_pidinfo, for which x/sys has no wrapper.
	const pidInfo, pidTaskInfo = 2, 4 // PROC_INFO_CALL_PIDINFO and PROC_PIDTASKINFO
	var task taskInfo
	size, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, //nolint:staticcheck // libproc would need cgo
		pidInfo, uintptr(s.PID), pidTaskInfo, 0, uintptr(unsafe.Pointer(&task)), unsafe.Sizeof(task))
	if errno != 0 || size != unsafe.Sizeof(task) {
		return
	}
	s.Resident = int64(task.resident)
	s.Threads = int(task.threads)
	if s.State == Running && task.running == 0 {
		s.State = Sleeping
	}
}

// Cmdline returns a process's arguments, its program's name first.
func Cmdline(pid int) ([]string, error) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	args, _ := parseProcArgs(data)
	if err == nil && args == nil {
		err = errors.New("no arguments")
	}
	return args, os.NewSyscallError("sysctl kern.procargs2", err)
}

// StartedWith reports whether a process was started with the environment entry,
// which has the form NAME=VALUE. It returns false if the environment cannot be
// read, as for the programs that System Integrity Protection restricts.
func StartedWith(pid int, entry string) bool {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	_, env := parseProcArgs(data)
	return slices.Contains(env, entry)
}

// Uptime reads a clock that cannot be set, and that keeps running while the
// machine is suspended. All processes of the machine share the clock.
func Uptime() time.Duration {
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC_RAW, &up) // fails only for an unknown clock
	return time.Duration(up.Nano())
}
