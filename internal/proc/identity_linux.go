package proc

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// OwnProgram returns a path to this process's executable. The path works even
// after the file was replaced or removed.
func OwnProgram() (string, error) { return "/proc/self/exe", nil }

// startTick is the unit of StartTicks: USER_HZ is 100 wherever Go runs.
const startTick = 10 * time.Millisecond

// bootAndNamespace returns the boot ID and the PID namespace of this process.
// Neither can change.
var bootAndNamespace = sync.OnceValue(func() Identity {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	var ns unix.Stat_t
	_ = unix.Stat("/proc/self/ns/pid", &ns)
	return Identity{Boot: strings.TrimSpace(string(boot)), Namespace: ns.Ino}
})

// procIsOurs reports whether /proc belongs to this process's PID namespace.
// After "unshare --pid" without a new /proc it does not, and /proc/N describes a
// different process from the process that kill(N) reaches.
var procIsOurs = sync.OnceValue(func() bool {
	self, err := os.Readlink("/proc/self")
	return err != nil || self == strconv.Itoa(os.Getpid())
})

// Inspect describes the process that has a PID now. The PID must be positive.
func Inspect(pid int) Presence {
	p := Presence{Identity: bootAndNamespace()}
	p.PID = pid
	if !signalable(pid) {
		return p
	}
	p.Inode = pidfsInode(pid)
	if stat, err := ReadStat(pid); err == nil && procIsOurs() {
		p.Exists, p.Exited, p.StartTicks = true, stat.Dead(), stat.StartTicks
		return p
	}
	p.Exists = signalable(pid) // The process is hidden, or has just exited.
	return p
}

// Outlast waits until no later process can have the same identity. Without
// pidfs, a process that starts in the same tick with the same PID would have it.
func Outlast(id Identity) {
	if id.Inode == 0 {
		time.Sleep(min(startTick, startTick-age(id.StartTicks)))
	}
}

func pidfsInode(pid int) uint64 {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var fs unix.Statfs_t
	var file unix.Stat_t
	// Before pidfs, all pidfds shared one inode.
	if unix.Fstatfs(fd, &fs) != nil || fs.Type != unix.PID_FS_MAGIC || unix.Fstat(fd, &file) != nil {
		return 0
	}
	return file.Ino
}

func kernelStart(pid int) (Start, error) {
	stat, err := ReadStat(pid)
	// Because the wall clock is read first, a delay can only make the result too
	// early. The second reading of the clock measures that delay.
	before := time.Now()
	at := before.Add(-age(stat.StartTicks)).Round(0)
	return Start{at, startTick + time.Since(before)}, err
}

// age returns the time since the given tick began.
func age(ticks uint64) time.Duration {
	var up unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) // fails only for an unknown clock
	return time.Duration(up.Nano()) - time.Duration(ticks)*startTick
}
