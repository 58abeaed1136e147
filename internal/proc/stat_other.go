//go:build !linux && !darwin && !windows

package proc

import (
	"errors"
	"time"
)

// ReadStat describes a process. The error wraps [ErrGone] when there is none.
func ReadStat(pid int) (Stat, error) { return portableStat(pid) }

// List returns the PID of every process that can be seen.
func List() ([]int, error) { return portableList() }

// Descendants returns the processes below root, parents first.
func Descendants(root int) []Stat {
	stats, _ := All()
	return Below(root, stats)
}

// Search finds no process on this system.
func Search(uint64, func(Stat) bool) (found []Stat, complete bool) { return nil, true }

// Uptime reads a clock that all processes of the machine share. On this system
// it is the wall clock.
func Uptime() time.Duration { return time.Duration(time.Now().UnixNano()) }

// Age returns 0, because this system has no start ticks.
func Age(uint64) time.Duration { return 0 }

func kernelStart(int) (Start, error) { return Start{}, errors.ErrUnsupported }
