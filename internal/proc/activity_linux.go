package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ReadActivity returns the activity of a process, which is zero if it is gone.
func ReadActivity(pid int) Activity {
	var a Activity
	a.Written, _ = strconv.ParseInt(labeled(pid, "io", "wchar:"), 10, 64)
	text, _ := os.ReadFile(path(pid, "stat"))
	// Fields 14 to 17 of proc_pid_stat(5) are times. The name is field 2.
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(fields) > 17-3 {
		for _, field := range fields[14-3 : 17-3+1] {
			ticks, _ := strconv.Atoi(field)
			a.CPU += time.Duration(ticks) * startTick
		}
	}
	const waitingForDisk State = 'D'
	threads, _ := numbers(path(pid, "task"))
	a.Running = slices.ContainsFunc(threads, func(thread int) bool {
		s, _ := ReadStat(thread)
		return s.State == Running || s.State == waitingForDisk
	})
	return a
}

// FileName returns the kernel's name for a descriptor of a process, which is a
// path or a [Pipe]. It returns "" if the descriptor is not open.
func FileName(pid, fd int) string {
	name, _ := os.Readlink(path(pid, "fd/"+strconv.Itoa(fd)))
	return name
}

// FileNames returns the name of each descriptor of a process.
func FileNames(pid int) map[int]string {
	fds, _ := numbers(path(pid, "fd"))
	names := make(map[int]string, len(fds))
	for _, fd := range fds {
		names[fd] = FileName(pid, fd)
	}
	return names
}

// Unnamed reports whether p is an anonymous pipe, and not the path of a file.
func (p Pipe) Unnamed() bool { return strings.HasPrefix(string(p), "pipe:") }

// An Input is a pipe or a regular file that a process can read from.
type Input struct {
	Pipe   Pipe // "" for a regular file
	Stdin  bool
	Unread bool // there are bytes to read
	Ended  bool // the pipe has no writer
}

// Inputs returns the stdin of a process and the other anonymous pipes that it
// reads, without consuming any of their bytes. It omits the files that are named
// in ignore, and the pipes that the process also writes, such as make's job server.
//
// Inputs blocks if the process's stdin is on an unresponsive file system.
func Inputs(pid int, ignore []string) []Input {
	var inputs []Input
	for fd, name := range FileNames(pid) {
		if fd != 0 && !Pipe(name).Unnamed() || slices.Contains(ignore, name) {
			continue
		}
		link := path(pid, "fd/"+strconv.Itoa(fd))
		info, err := os.Stat(link)
		if err != nil || slices.ContainsFunc(Ends(pid, []Pipe{Pipe(name)}), func(e End) bool { return e.Writes }) {
			continue
		}
		in := Input{Stdin: fd == 0}
		switch {
		case info.Mode().IsRegular():
			var offset int64
			text, _ := os.ReadFile(path(pid, "fdinfo/"+strconv.Itoa(fd)))
			_, err := fmt.Sscanf(string(text), "pos: %d", &offset)
			in.Unread = err == nil && offset < info.Size()
		case info.Mode()&os.ModeNamedPipe != 0:
			events := pollPipe(link)
			in.Pipe = Pipe(name)
			in.Unread = events&unix.POLLIN != 0
			in.Ended = events&unix.POLLHUP != 0
		default:
			continue
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// pollPipe opens a pipe through a link in /proc, and returns its poll(2) events.
func pollPipe(link string) int16 {
	fd, err := unix.Open(link, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds, 0) // It is interrupted only if there is no event.
	return fds[0].Revents
}
