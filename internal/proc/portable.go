package proc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shirou/gopsutil/v3/process"
)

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
