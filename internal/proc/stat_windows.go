package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// These are the calls for which x/sys has no wrapper.
var (
	kernel32             = windows.NewLazySystemDLL("kernel32.dll")
	getProcessMemoryInfo = kernel32.NewProc("K32GetProcessMemoryInfo")
	openJobObject        = kernel32.NewProc("OpenJobObjectW")
	ntResumeProcess      = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
)

// All returns every process. Parent is 0 if the parent has exited.
func All() ([]Stat, error) {
	table, err := readTable()
	if err != nil {
		return nil, os.NewSyscallError("NtQuerySystemInformation", err)
	}
	var stats []Stat
	started := make(map[int]uint64)
	for at := table; ; {
		e := (*windows.SYSTEM_PROCESS_INFORMATION)(at)
		created := windows.Filetime{LowDateTime: uint32(e.CreateTime), HighDateTime: uint32(e.CreateTime >> 32)}
		s := Stat{
			PID:        int(e.UniqueProcessID),
			Command:    e.ImageName.String(),
			State:      Running,
			Parent:     int(e.InheritedFromUniqueProcessID),
			Threads:    int(e.NumberOfThreads),
			StartTicks: ticks(created),
			Resident:   int64(e.WorkingSetSize),
		}
		if s.Threads == 0 {
			s.State = Zombie
		}
		stats = append(stats, s)
		started[s.PID] = s.StartTicks
		if e.NextEntryOffset == 0 {
			break
		}
		at = unsafe.Add(at, e.NextEntryOffset)
	}
	// A process keeps the PID of its parent even after that PID has been reused.
	for i, s := range stats {
		if parent, exists := started[s.Parent]; !exists || parent > s.StartTicks {
			stats[i].Parent = 0
		}
	}
	return stats, nil
}

// readTable returns the first of a chain of SYSTEM_PROCESS_INFORMATION.
func readTable() (unsafe.Pointer, error) {
	for size := uint32(1 << 18); ; size *= 2 {
		table := unsafe.Pointer(&make([]uint64, size/8)[0])
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, table, size, nil)
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return table, err
		}
	}
}

func ticks(t windows.Filetime) uint64 {
	if t == (windows.Filetime{}) {
		return 0
	}
	return uint64(t.Nanoseconds() / 1000)
}

// ReadStat describes a process. The error wraps [ErrGone] when there is none.
// A process that has exited is a zombie while any handle to it is open.
func ReadStat(pid int) (Stat, error) {
	if h, err := openProcess(pid); err == nil {
		defer windows.Close(h)
		return statOf(pid, h), nil
	} else if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return Stat{}, fmt.Errorf("process %d: %w", pid, ErrGone)
	}
	// The table also has the processes that this user may not open.
	stats, err := All()
	if i := slices.IndexFunc(stats, func(s Stat) bool { return s.PID == pid }); i >= 0 {
		return stats[i], nil
	} else if err == nil {
		err = ErrGone
	}
	return Stat{}, fmt.Errorf("process %d: %w", pid, err)
}

func openProcess(pid int) (windows.Handle, error) {
	return windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
}

// A memoryCounters is PROCESS_MEMORY_COUNTERS of psapi.h.
type memoryCounters struct {
	size, _       uint32
	_, workingSet uintptr
	_             [6]uintptr
}

// statOf describes an open process. It leaves out what Windows refuses to tell.
func statOf(pid int, h windows.Handle) Stat {
	s := Stat{PID: pid, State: Running}
	var created, unused windows.Filetime
	_ = windows.GetProcessTimes(h, &created, &unused, &unused, &unused)
	s.StartTicks = ticks(created)

	var name [1024]uint16
	if size := uint32(len(name)); windows.QueryFullProcessImageName(h, 0, &name[0], &size) == nil {
		s.Command = filepath.Base(windows.UTF16ToString(name[:size]))
	}

	var memory memoryCounters
	memory.size = uint32(unsafe.Sizeof(memory))
	_, _, _ = getProcessMemoryInfo.Call(uintptr(h), uintptr(unsafe.Pointer(&memory)), uintptr(memory.size))
	s.Resident = int64(memory.workingSet)

	if event, _ := windows.WaitForSingleObject(h, 0); event == windows.WAIT_OBJECT_0 {
		s.State = Zombie
	}
	return s
}

// Descendants returns the processes in the job that root has created with
// [NewPublicJob]. It does not follow the PIDs of parents, which Windows reuses
// while their children still run.
func Descendants(root int) []Stat {
	s, _ := ReadStat(root)
	return JobMembers(root, s.StartTicks)
}

// Cmdline fails with [errors.ErrUnsupported].
func Cmdline(int) ([]string, error) { return nil, errors.ErrUnsupported }

// StartedWith returns false, because Windows does not show the environment of
// another process.
func StartedWith(int, string) bool { return false }

// Uptime reads a clock that cannot be set, and that keeps running while the
// machine is suspended. All processes of the machine share the clock.
func Uptime() time.Duration { return windows.DurationSinceBoot() }
