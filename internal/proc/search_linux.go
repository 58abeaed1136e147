package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Search returns the live processes that started at or after the given tick and
// for which match returns true.
//
// A process can escape one scan by forking and exiting. Search therefore scans
// until it finds a match or has inspected every new process. It returns false if
// it gave up, because processes kept exiting before they could be inspected.
func Search(sinceTicks uint64, match func(Stat) bool) (found []Stat, complete bool) {
	if !procIsOurs() {
		return nil, true
	}
	const maxScans = 100
	seen := make(map[int]bool)
	for scan := range maxScans {
		pids, _ := List()
		missed := false
		for _, pid := range pids {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			s, err := ReadStat(pid)
			switch {
			case err == nil && s.StartTicks < sinceTicks:
			case err == nil && !s.Dead() && match(s):
				found = append(found, s)
			default:
				// A process that has exited may have left a child that the list lacks.
				s, err = ReadStat(pid)
				missed = missed || err != nil || s.Dead() || exiting(pid)
			}
		}
		// A process may also fork and then change itself, so one scan is not enough.
		if len(found) > 0 || !missed && scan > 0 {
			return found, true
		}
	}
	return nil, false
}

// statFields reads /proc/PID/stat. It returns a function that returns a field, numbered
// as in proc_pid_stat(5), or 0 if the field cannot be read.
func statFields(pid int) func(n int) uint64 {
	text, _ := os.ReadFile(path(pid, "stat"))
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	return func(n int) uint64 {
		if len(fields) <= n-3 {
			return 0
		}
		value, _ := strconv.ParseUint(fields[n-3], 10, 64)
		return value
	}
}

// exiting reports whether a process has begun to exit, or is a kernel thread.
// Neither has an environment.
func exiting(pid int) bool {
	const exitingOrKernelThread = 0x4 | 0x200000 // PF_EXITING | PF_KTHREAD
	return statFields(pid)(9)&exitingOrKernelThread != 0
}

// HasEnv is like [StartedWith], but is not misled by a process that is in the
// middle of exec, when the kernel shows an empty environment or only its start.
func HasEnv(pid int, entry string) bool {
	const (
		startOfCode = 26 // This field is 0 until exec has set up the environment.
		startOfEnv  = 50
		endOfEnv    = 51
	)
	for range 1000 {
		env, err := environ(pid)
		if len(env) > 0 {
			return bytes.Contains(append([]byte{0}, env...), []byte("\x00"+entry+"\x00"))
		}
		if err != nil || exiting(pid) {
			break
		}
		field := statFields(pid)
		if field(startOfCode) == 0 {
			time.Sleep(time.Millisecond)
		} else if field(startOfEnv) == field(endOfEnv) {
			break
		}
	}
	return false
}

// environ returns all of a process's environment, or nothing. It takes the result from
// a single read, because a second read finds nothing if the process has called exec.
func environ(pid int) ([]byte, error) {
	f, err := os.Open(path(pid, "environ"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for size := 16 << 10; ; size *= 8 {
		env := make([]byte, size)
		if n, err := unix.Pread(int(f.Fd()), env, 0); n < size {
			return env[:max(n, 0)], err
		}
	}
}

// HoldsLock reports whether a process holds a flock on the file with the given
// base name. The process may have inherited the lock.
func HoldsLock(pid int, name string) bool {
	fds, _ := numbers(path(pid, "fd"))
	for _, fd := range fds {
		if link, _ := os.Readlink(path(pid, "fd/"+strconv.Itoa(fd))); strings.HasSuffix(link, "/"+name) {
			// Shared locks belong to processes that are only testing the lock.
			info, _ := os.ReadFile(path(pid, "fdinfo/"+strconv.Itoa(fd)))
			if bytes.Contains(info, []byte("FLOCK")) && bytes.Contains(info, []byte("WRITE")) {
				return true
			}
		}
	}
	return false
}

// Descriptors returns the numbers of this process's open descriptors.
func Descriptors() []int {
	fds, _ := numbers("/proc/self/fd")
	return fds
}

// Uptime reads a clock that cannot be set, and that keeps running while the
// machine is suspended. All processes of the machine share the clock.
func Uptime() time.Duration { return age(0) }

// Age returns the time since a process with the given StartTicks started. It
// may be up to 10 ms too high.
func Age(startTicks uint64) time.Duration { return age(startTicks) }

// AdoptOrphans makes this process the parent of each of its descendants whose
// own parent exits. It reports whether the system supports that.
func AdoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// SetName sets the name that ps and top show for this process.
func SetName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }
