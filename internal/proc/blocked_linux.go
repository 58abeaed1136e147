package proc

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Blocked reports whether a Go program can do nothing for at least the given time after it
// last ran, unless it gets a signal. Every goroutine then waits for another or for a late timer.
//
// The Go run time notices that by itself only if no timer is pending and it has no C threads.
// Blocked reads it from the system calls in which the threads wait. It returns false if it may not.
func Blocked(pid int, atLeast time.Duration) bool {
	// The threads are read one by one. If none has woken in between, they all waited at once.
	first, ok := waitingThreads(pid, atLeast)
	if !ok {
		return false
	}
	second, ok := waitingThreads(pid, atLeast)
	return ok && first == second
}

// waitingThreads reports whether each thread waits as in a blocked program. It returns a text
// that changes whenever one of them runs.
func waitingThreads(pid int, atLeast time.Duration) (switches string, ok bool) {
	threads, _ := numbers(path(pid, "task"))
	timed := 0
	for _, thread := range threads {
		switches += fmt.Sprintln(thread, labeled(thread, "status", "voluntary_ctxt_switches:"))
		text, _ := os.ReadFile(path(thread, "syscall"))
		var call, first, ignored, timeout uint64
		if _, err := fmt.Sscan(string(text), &call, &first, &ignored, &ignored, &timeout); err != nil {
			return "", false
		}
		switch call {
		case unix.SYS_FUTEX:
			if timeout != 0 {
				timed++
			}
		case unix.SYS_EPOLL_PWAIT:
			// One thread waits here for the next timer and for all files.
			wait := time.Duration(int32(timeout)) * time.Millisecond
			if 0 <= wait && wait < atLeast || !pollsOnlyItself(pid, first) {
				return "", false
			}
		default:
			return "", false
		}
	}
	// The run time's monitor always has a timeout.
	return switches, timed == 1
}

var polledFile = regexp.MustCompile(`(?m)^tfd:\s*(\d+)`)

// pollsOnlyItself reports whether only the process itself can wake an epoll descriptor. It then
// waits for the run time's own eventfd, and for pipes of which it has made both ends.
func pollsOnlyItself(pid int, epoll uint64) bool {
	info, _ := os.ReadFile(path(pid, fmt.Sprint("fdinfo/", epoll)))
	names, opened := FileNames(pid), map[string]int{}
	for fd, name := range names {
		if fd > unix.Stderr {
			opened[name]++
		}
	}
	var others []string
	for _, file := range polledFile.FindAllSubmatch(info, -1) {
		fd, _ := strconv.Atoi(string(file[1]))
		if name := names[fd]; !Pipe(name).Unnamed() || opened[name] < 2 {
			others = append(others, name)
		}
	}
	return slices.Equal(others, []string{"anon_inode:[eventfd]"})
}
