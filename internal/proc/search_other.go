//go:build !linux

package proc

import (
	"os"
	"strconv"
	"time"
)

// Search finds no process on this system.
func Search(uint64, func(Stat) bool) (found []Stat, complete bool) { return nil, true }

// HasEnv is [StartedWith] on this system.
func HasEnv(pid int, entry string) bool { return StartedWith(pid, entry) }

// HoldsLock returns false, because this system does not say who holds a lock.
func HoldsLock(int, string) bool { return false }

// Descriptors returns the numbers of this process's open descriptors.
func Descriptors() []int {
	entries, _ := os.ReadDir("/dev/fd")
	var fds []int
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			fds = append(fds, fd)
		}
	}
	return fds
}

// Uptime reads a clock that all processes of the machine share. On this system
// it is the wall clock.
func Uptime() time.Duration { return time.Duration(time.Now().UnixNano()) }

// Age returns 0, because this system has no start ticks.
func Age(uint64) time.Duration { return 0 }

// AdoptOrphans returns false, because only Linux supports it.
func AdoptOrphans() bool { return false }

// SetName does nothing on this system.
func SetName(string) {}
