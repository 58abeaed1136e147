//go:build !windows

package rt

import "syscall"

func cpuMicroseconds() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // with no reading, the wall clock decides
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1000
}
