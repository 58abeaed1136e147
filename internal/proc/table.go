//go:build darwin || windows

package proc

import (
	"slices"
	"time"
)

// This file has what macOS and Windows share. Both give the whole process table
// in one call, and record the time of day at which each process started.

// List returns the PID of every process that can be seen.
func List() ([]int, error) {
	stats, err := All()
	pids := make([]int, len(stats))
	for i, s := range stats {
		pids[i] = s.PID
	}
	return pids, err
}

// Search returns the live processes that started at or after the given tick and
// for which match returns true. It returns false if the table cannot be read.
func Search(sinceTicks uint64, match func(Stat) bool) (found []Stat, complete bool) {
	stats, err := All()
	unwanted := func(s Stat) bool { return s.StartTicks < sinceTicks || s.Dead() || !match(s) }
	return slices.DeleteFunc(stats, unwanted), err == nil
}

// StartTime returns when a process started.
func StartTime(pid int) (Start, error) {
	const clockTick = 16 * time.Millisecond // Windows may advance its clock only 64 times a second.
	s, err := ReadStat(pid)
	return Start{time.UnixMicro(int64(s.StartTicks)), clockTick}, err
}

// Age returns the time since a process with the given StartTicks started. It
// depends on the wall clock.
func Age(startTicks uint64) time.Duration { return time.Since(time.UnixMicro(int64(startTicks))) }
