package drain

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// brief keeps the tests quick: none of them has a writer that needs the time.
var brief = Grace(20 * time.Millisecond)

const bothLines = fixtures.Sentinel + "\n" + fixtures.LastLine + "\n"

func withoutHeartbeats(out string) string {
	return strings.ReplaceAll(out, fixtures.Heartbeat+"\n", "")
}

func sh(script string, args ...string) *exec.Cmd {
	return exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
}

// capture runs cmd, and returns its stdout and stderr too.
func capture(ctx context.Context, cmd *exec.Cmd, opts ...Option) (string, Result, error) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	res, err := Run(ctx, cmd, opts...)
	return out.String(), res, err
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// onOutput returns a sink that calls f at its first write, and copies to out.
func onOutput(out io.Writer, f func()) io.Writer {
	var once sync.Once
	return writerFunc(func(p []byte) (int, error) {
		once.Do(f)
		return out.Write(p)
	})
}

func pids(list []Process) (pids []int) {
	for _, p := range list {
		pids = append(pids, p.PID)
	}
	return pids
}

func portably(c *config) { c.start = startPortable }

func supervisor(t testing.TB, start func() (*Supervisor, error)) *Supervisor {
	s, err := start()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// eachSupervisor runs a test under each kind of supervisor.
func eachSupervisor(t *testing.T, test func(*testing.T, *Supervisor)) {
	for name, start := range map[string]func() (*Supervisor, error){"supervised": NewSupervisor, "isolated": NewIsolatedSupervisor} {
		t.Run(name, func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			test(t, supervisor(t, start))
		})
	}
}

// eachWay runs a test in each way that a command can be run.
func eachWay(t *testing.T, test func(t *testing.T, way Option)) {
	for name, way := range map[string]Option{"direct": func(*config) {}, "portable": portably} {
		t.Run(name, func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			test(t, way)
		})
	}
	eachSupervisor(t, func(t *testing.T, s *Supervisor) { test(t, Under(s)) })
}

// quickExit keeps the race detector from sleeping a second at exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

// again returns a command that runs some of these tests in a new process.
func again(pattern string) *exec.Cmd {
	cmd := exec.Command(proc.Self, "-test.v", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), quickExit)
	return cmd
}

// passesAsNobody runs tests as a user with no capability.
func passesAsNobody(t *testing.T, pattern string) string {
	cmd := again(pattern)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	cmd.Dir, cmd.Env = "/", append(cmd.Env, "TMPDIR=/tmp", "AS_NOBODY=1")
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		t.Skip("cannot become another user: ", err)
	}
	require.NoError(t, err, "%s", out)
	return string(out)
}

// A guest is a process that takes a write end of a command's output, though it
// does not descend from the command.
type guest struct {
	cmd   *exec.Cmd
	path  io.Writer
	reply io.Reader
}

func newGuest(t *testing.T) *guest {
	g := &guest{cmd: sh(`read path; exec 7>"$path"; echo; read _`)}
	var err error
	g.path, err = g.cmd.StdinPipe()
	require.NoError(t, err)
	g.reply, err = g.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, g.cmd.Start())
	t.Cleanup(func() {
		_ = g.cmd.Process.Kill()
		_ = g.cmd.Wait()
	})
	return g
}

// take returns once the guest has opened path.
func (g *guest) take(t *testing.T, path string) {
	_, err := io.WriteString(g.path, path+"\n")
	require.NoError(t, err)
	_, err = g.reply.Read(make([]byte, 1))
	require.NoError(t, err)
}

func alive(pid int) bool {
	s, err := proc.ReadStat(pid)
	return err == nil && !s.Dead()
}
