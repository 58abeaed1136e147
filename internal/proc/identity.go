package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// An Identity distinguishes a process from every other process that has had its
// PID. A field that the system does not provide is zero. Only Linux provides
// more than the PID.
type Identity struct {
	PID        int
	Boot       string // the kernel's boot id
	Namespace  uint64 // inode of the PID namespace in which PID counts
	StartTicks uint64
	Inode      uint64 // on pidfs, since Linux 6.9
}

// A Presence describes the process that has a PID at one moment.
type Presence struct {
	// Identity has the caller's Boot and Namespace even if Exists is false.
	Identity
	Exists bool // a process has the PID, or that cannot be ruled out
	Exited bool // it is a zombie with no thread left
}

// Start is a reading of when a process started. The true time lies between
// Time and Time+Slack.
type Start struct {
	Time  time.Time
	Slack time.Duration
}

// roundingSlack is how early a reading from gopsutil or ps can be. Both add the
// boot time to the time since boot, and round each down to whole seconds.
const roundingSlack = 2 * time.Second

// StartTime returns when a process started, from the most precise source that
// works.
func StartTime(pid int) (Start, error) {
	if !procIsOurs() {
		return Start{}, errors.New("/proc belongs to another PID namespace")
	}
	if start, err := kernelStart(pid); err == nil {
		return start, nil
	}
	return portableStart(pid)
}

func portableStart(pid int) (Start, error) {
	at, err := gopsutilStart(pid)
	if err != nil {
		at, err = psStart(pid)
	}
	return Start{at, roundingSlack}, err
}

func gopsutilStart(pid int) (time.Time, error) {
	millis, err := (&process.Process{Pid: int32(pid)}).CreateTime()
	return time.UnixMilli(millis), err
}

func psStart(pid int) (time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	ps := exec.CommandContext(ctx, "ps", "-o", "lstart=", "-p", strconv.Itoa(pid))
	ps.Env = append(os.Environ(), "LC_ALL=C", "TZ=UTC0")
	out, err := ps.Output()
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.ANSIC, strings.TrimSpace(string(out)))
}

// StartedWith reports whether a process was started with the environment entry,
// which has the form NAME=VALUE. It returns false if the environment cannot be
// read.
func StartedWith(pid int, entry string) bool {
	env, _ := (&process.Process{Pid: int32(pid)}).Environ()
	return slices.Contains(env, entry)
}
