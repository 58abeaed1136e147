//go:build !darwin && !windows

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// All returns every visible process, including zombies. The list is not a
// snapshot: a process that starts or exits during the call may be missing.
func All() ([]Stat, error) { return all(List, ReadStat) }

func all(list func() ([]int, error), read func(int) (Stat, error)) ([]Stat, error) {
	pids, err := list()
	if err != nil {
		return nil, err
	}
	stats := make([]Stat, 0, len(pids))
	for _, pid := range pids {
		if s, err := read(pid); err == nil {
			stats = append(stats, s)
		}
	}
	return stats, nil
}

// portableStat is like ReadStat, but does not need /proc. Only the parent's PID
// is required, because each system withholds some of the other fields.
func portableStat(pid int) (Stat, error) {
	p, err := process.NewProcess(int32(pid))
	if errors.Is(err, process.ErrorProcessNotRunning) {
		err = ErrGone
	}
	if err != nil {
		return Stat{}, fmt.Errorf("process %d: %w", pid, err)
	}
	parent, err := p.Ppid()
	if err != nil {
		return Stat{}, fmt.Errorf("process %d: %w", pid, err)
	}
	s := Stat{PID: pid, Parent: int(parent), State: Running}
	s.Command, _ = p.Name()
	switch status, _ := p.Status(); {
	case slices.Contains(status, process.Zombie):
		s.State = Zombie
	case slices.Contains(status, process.Stop):
		s.State = Stopped
	case slices.Contains(status, process.Sleep):
		s.State = Sleeping
	}
	if threads, err := p.NumThreads(); err == nil {
		s.Threads = int(threads)
	}
	if memory, err := p.MemoryInfo(); err == nil {
		s.Resident = int64(memory.RSS)
	}
	return s, nil
}

func portableList() ([]int, error) {
	found, err := process.Pids()
	pids := make([]int, len(found))
	for i, pid := range found {
		pids[i] = int(pid)
	}
	return pids, err
}

// roundingSlack is how early a reading from gopsutil or ps can be. Both add the
// boot time to the time since boot, and round each down to whole seconds.
const roundingSlack = 2 * time.Second

// StartTime returns when a process started, from the most precise source that
// works.
func StartTime(pid int) (Start, error) {
	if !procIsOurs() {
		return Start{}, errors.New("/proc belongs to another PID namespace")
	}
	if start, err := kernelStart(pid); err == nil {
		return start, nil
	}
	return portableStart(pid)
}

func portableStart(pid int) (Start, error) {
	at, err := gopsutilStart(pid)
	if err != nil {
		at, err = psStart(pid)
	}
	return Start{at, roundingSlack}, err
}

func gopsutilStart(pid int) (time.Time, error) {
	millis, err := (&process.Process{Pid: int32(pid)}).CreateTime()
	return time.UnixMilli(millis), err
}

func psStart(pid int) (time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	ps := exec.CommandContext(ctx, "ps", "-o", "lstart=", "-p", strconv.Itoa(pid))
	ps.Env = append(os.Environ(), "LC_ALL=C", "TZ=UTC0")
	out, err := ps.Output()
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.ANSIC, strings.TrimSpace(string(out)))
}

// StartedWith reports whether a process was started with the environment entry,
// which has the form NAME=VALUE. It returns false if the environment cannot be
// read.
func StartedWith(pid int, entry string) bool {
	env, _ := (&process.Process{Pid: int32(pid)}).Environ()
	return slices.Contains(env, entry)
}

// Cmdline returns a process's arguments, its program's name first.
func Cmdline(pid int) ([]string, error) {
	return (&process.Process{Pid: int32(pid)}).CmdlineSlice()
}
