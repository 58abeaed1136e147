// These tests use drain, guard and mutate in ways that work on every system. They
// need no shell: the test binary plays each program. On Linux they take the paths
// of macOS, because the paths of Linux have tests of their own.
package platform_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/platform"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// patience bounds each wait for an event.
const patience = time.Minute

// programs holds what the test binary does when its first argument is a key.
var programs = map[string]func(args []string){
	"exit": func(args []string) {
		fmt.Print(strings.Join(args[1:], "|"))
		code, _ := strconv.Atoi(args[0])
		os.Exit(code)
	},
	// sleep writes its PID to a file, and then does nothing.
	"sleep": func(args []string) {
		must(os.WriteFile(args[0]+".new", []byte(strconv.Itoa(os.Getpid())), 0o600))
		must(os.Rename(args[0]+".new", args[0]))
		time.Sleep(10 * patience)
	},
	// leave starts sleep in the way that args[1] names, and exits once it runs.
	"leave": func(args []string) {
		cmd := program("sleep", args[0])
		switch args[1] {
		case "holder":
			cmd.Stdout = os.Stdout
		case "daemon":
			cmd.SysProcAttr = detached
		}
		must(cmd.Start())
		for _, err := os.Stat(args[0]); err != nil; _, err = os.Stat(args[0]) {
			time.Sleep(time.Millisecond)
		}
		fmt.Print("left")
	},
	// orphan leaves a daemon whose parent has exited, and then does nothing.
	"orphan": func(args []string) {
		must(program("leave", args[0], "daemon").Run())
		time.Sleep(10 * patience)
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && programs[os.Args[1]] != nil {
		programs[os.Args[1]](os.Args[2:])
		return
	}
	if platform.Name == "linux" {
		platform.Name = "darwin"
	}
	m.Run()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func program(args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(err)
	return exec.Command(self, args...)
}

func pidFile(t *testing.T) string { return filepath.Join(t.TempDir(), "pid") }

// sleeper waits for the program sleep to write file, and returns its process.
func sleeper(t *testing.T, file string) (s proc.Stat) {
	t.Helper()
	var pid int
	eventually(t, "sleep starts", func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(string(text))
		return pid != 0
	})
	s, _ = proc.ReadStat(pid)
	s.PID = pid
	t.Cleanup(func() { kill(t, s) })
	return s
}

// bystander starts a process that is no descendant of anything under test.
func bystander(t *testing.T) proc.Stat {
	file := pidFile(t)
	require.NoError(t, program("leave", file, "daemon").Run())
	return sleeper(t, file)
}

func alive(s proc.Stat) bool {
	now, err := proc.ReadStat(s.PID)
	return err == nil && !now.Dead() && now.StartTicks == s.StartTicks
}

func kill(t *testing.T, s proc.Stat) {
	t.Helper()
	if p, err := os.FindProcess(s.PID); err == nil {
		if alive(s) {
			_ = p.Kill()
		}
		_ = p.Release()
	}
	eventually(t, "the process dies", func() bool { return !alive(s) })
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(end), "waiting until %s", what)
	}
}
