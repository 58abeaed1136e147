package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Pending returns the signals that have been sent to a process but not
// delivered, because the process blocks them or is stopped.
func Pending(pid int) []syscall.Signal {
	var signals []syscall.Signal
	shared, _ := strconv.ParseUint(labeled(pid, "status", "ShdPnd:"), 16, 64)
	own, _ := strconv.ParseUint(labeled(pid, "status", "SigPnd:"), 16, 64)
	for bit := range 64 {
		if (shared|own)>>bit&1 != 0 {
			signals = append(signals, syscall.Signal(bit+1))
		}
	}
	return signals
}

// LockLimit returns a process's soft RLIMIT_LOCKS, or 0 if it has none.
func LockLimit(pid int) uint64 {
	limit, _ := strconv.ParseUint(labeled(pid, "limits", "Max file locks"), 10, 64)
	return limit
}

// SetLastPID makes pid+1 the next PID of our PID namespace, if it is free.
func SetLastPID(pid int) error {
	return os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(pid)), 0)
}

// labeled returns the first word after the label that starts a line of a file.
func labeled(pid int, file, label string) string {
	text, _ := os.ReadFile(path(pid, file))
	_, rest, _ := strings.Cut(string(text), "\n"+label)
	for word := range strings.FieldsSeq(rest) {
		return word
	}
	return ""
}
