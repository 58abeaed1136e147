package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const waitVar = "PROC_TEST_WAIT"

// TestWaitingProgram is the child of TestBlocked. It is always waiting for go test's timeout too.
func TestWaitingProgram(t *testing.T) {
	how := os.Getenv(waitVar)
	if how == "" {
		t.Skip("this is a helper process")
	}
	fmt.Println("waiting")
	switch how {
	case "for a goroutine":
		<-make(chan int)
	case "for an early timer":
		<-time.After(9 * time.Minute)
	case "for its own pipe":
		r, w, err := os.Pipe()
		require.NoError(t, err)
		defer w.Close()
		_, _ = r.Read(make([]byte, 1))
	case "for its parent's pipe":
		require.NoError(t, unix.SetNonblock(unix.Stdin, true))
		_, _ = os.NewFile(uintptr(unix.Stdin), "polled").Read(make([]byte, 1))
	case "in a system call":
		_, _ = os.Stdin.Read(make([]byte, 1))
	}
}

func TestBlocked(t *testing.T) {
	for _, how := range []string{"for a goroutine", "for an early timer", "for its own pipe", "for its parent's pipe", "in a system call"} {
		t.Run(how, func(t *testing.T) {
			cmd := exec.Command(os.Args[0], "-test.run=^TestWaitingProgram$", "-test.timeout=1h")
			cmd.Env = append(os.Environ(), waitVar+"="+how)
			_, err := cmd.StdinPipe()
			require.NoError(t, err)
			out, err := cmd.StdoutPipe()
			require.NoError(t, err)
			require.NoError(t, cmd.Start())
			defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
			_, err = bufio.NewReader(out).ReadString('\n')
			require.NoError(t, err)
			pid := cmd.Process.Pid
			if _, err := os.ReadFile(path(pid, "syscall")); err != nil {
				t.Skip("the system hides what a child waits for:", err)
			}
			eventually := func(done func() bool) { require.Eventually(t, done, time.Minute, time.Millisecond) }
			switch how {
			case "for a goroutine", "for its own pipe":
				eventually(func() bool { return Blocked(pid, 10*time.Minute) })
			case "for an early timer":
				eventually(func() bool { return Blocked(pid, 5*time.Minute) })
				assert.False(t, Blocked(pid, 10*time.Minute))
			default:
				eventually(func() bool { return isIdle(pid) })
				assert.False(t, Blocked(pid, time.Second))
			}
		})
	}
}

// isIdle reports whether no thread runs, and the monitor of the Go run time has stopped polling.
func isIdle(pid int) bool {
	threads, _ := numbers(path(pid, "task"))
	for _, thread := range threads {
		text, _ := os.ReadFile(path(thread, "syscall"))
		if call, _, _ := strings.Cut(string(text), " "); call == "running\n" || call == fmt.Sprint(unix.SYS_NANOSLEEP) {
			return false
		}
	}
	return true
}
