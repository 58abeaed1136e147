//go:build !linux

package proc

import (
	"os"
	"strconv"
)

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

// AdoptOrphans returns false, because only Linux supports it.
func AdoptOrphans() bool { return false }

// SetName does nothing on this system.
func SetName(string) {}
