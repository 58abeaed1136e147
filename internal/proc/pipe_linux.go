package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Self is a path to the running program. It works even after the file was
// replaced or removed.
const Self = "/proc/self/exe"

// Pipe names an anonymous pipe, as in "pipe:[1234]". Both ends share the name.
type Pipe string

// PipeOf returns the pipe that a descriptor of this process refers to.
func PipeOf(fd uintptr) (Pipe, bool) {
	link, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(fd)))
	return Pipe(link), err == nil && strings.HasPrefix(link, "pipe:")
}

// End is one descriptor for a pipe.
type End struct {
	Writes      bool
	CloseOnExec bool
}

// Ends returns the ends of the given pipes that a process holds. It returns none
// if the process has exited or may not be inspected. Ends reads links without
// following them, because a stat of another process's file can hang on an
// unreachable mount.
func Ends(pid int, pipes []Pipe) []End {
	dir := path(pid, "")
	fds, _ := numbers(dir + "fd")
	if len(fds) == 0 {
		// When the first thread has exited, only the others show the descriptors.
		if threads, _ := numbers(dir + "task"); len(threads) > 1 {
			dir += "task/" + strconv.Itoa(threads[len(threads)-1]) + "/"
			fds, _ = numbers(dir + "fd")
		}
	}
	var ends []End
	for _, fd := range fds {
		name := strconv.Itoa(fd)
		if link, _ := os.Readlink(dir + "fd/" + name); !slices.Contains(pipes, Pipe(link)) {
			continue
		}
		info, _ := os.ReadFile(dir + "fdinfo/" + name)
		var position, flags int
		if _, err := fmt.Sscanf(string(info), "pos: %d\nflags: %o", &position, &flags); err == nil {
			ends = append(ends, End{
				Writes:      flags&unix.O_ACCMODE != unix.O_RDONLY,
				CloseOnExec: flags&unix.O_CLOEXEC != 0,
			})
		}
	}
	return ends
}

// LastPID returns the most recently assigned PID, or 0 if it is unknown.
func LastPID() int {
	text, _ := os.ReadFile("/proc/loadavg")
	line := strings.TrimSpace(string(text))
	pid, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
	return pid
}

// TicksAt returns the StartTicks of a process that started at t.
func TicksAt(t time.Time) uint64 {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs
	var boot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &boot) // cannot fail for this clock
	return uint64(max(0, time.Duration(boot.Nano())-time.Since(t)) / tick)
}
