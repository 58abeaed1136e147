package drain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// shortGrace keeps the tests quick.
var shortGrace = Grace(20 * time.Millisecond)

// shortWorkTime keeps a test from waiting until the deadline for a holder that never finishes.
func shortWorkTime(c *config) { c.workTime = 100 * time.Millisecond }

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
	// Skip only if unshare cannot create a namespace either.
	if errors.Is(err, errors.ErrUnsupported) && exec.Command("unshare", "-Urpf", "--mount-proc", "true").Run() != nil {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// rounds returns the size of a test, which is smaller under -short.
func rounds(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// defaultTimeout bounds a wait for something that should happen at once.
const defaultTimeout = 5 * time.Second

// timeoutContext returns a context that turns a hang into a failure.
func timeoutContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), defaultTimeout)
	t.Cleanup(cancel)
	return ctx
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for ctx := timeoutContext(t); !ok(); time.Sleep(time.Millisecond) {
		require.NoError(t, ctx.Err(), what)
	}
}

// descriptors lists the files that a process has open, except the runtime's
// poller.
func descriptors(pid int) (open []string) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, path := range paths {
		if link, err := os.Readlink(path); err == nil && !strings.HasPrefix(link, "anon_inode:[event") {
			open = append(open, path+" "+link)
		}
	}
	return open
}

// verifyNoLeaks fails a test that leaves a process or a descriptor. Under
// -short it also fails a test that hangs.
func verifyNoLeaks(t *testing.T) {
	if testing.Short() {
		watchdog := time.AfterFunc(2*defaultTimeout, func() { panic(t.Name() + " hangs") })
		t.Cleanup(func() { watchdog.Stop() })
	}
	before := descriptors(os.Getpid())
	t.Cleanup(func() { assert.Subset(t, before, descriptors(os.Getpid()), "descriptors were left open") })
	fixtures.VerifyNoLeaks(t)
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

// background starts cmd, and kills it when the test ends.
func background(t *testing.T, cmd *exec.Cmd) proc.Stat {
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return stat(t, cmd.Process.Pid)
}

func stat(t *testing.T, pid int) proc.Stat {
	s, err := proc.ReadStat(pid)
	require.NoError(t, err)
	return s
}

// eachSupervisor runs a test under each kind of supervisor.
func eachSupervisor(t *testing.T, test func(*testing.T, *Supervisor)) {
	for name, start := range map[string]func() (*Supervisor, error){"supervised": NewSupervisor, "isolated": NewIsolatedSupervisor} {
		t.Run(name, func(t *testing.T) {
			verifyNoLeaks(t)
			test(t, supervisor(t, start))
		})
	}
}

// eachMode runs a test directly, with the portable code, and under each kind of
// supervisor.
func eachMode(t *testing.T, test func(t *testing.T, way Option)) {
	for name, way := range map[string]Option{"direct": func(*config) {}, "portable": portably} {
		t.Run(name, func(t *testing.T) {
			verifyNoLeaks(t)
			test(t, way)
		})
	}
	eachSupervisor(t, func(t *testing.T, s *Supervisor) { test(t, Under(s)) })
}

// quickExit keeps the race detector from sleeping a second at exit.
const quickExit = "GORACE=atexit_sleep_ms=0"

// rerun returns a command that runs the matching tests in a new process.
func rerun(pattern string) *exec.Cmd {
	cmd := exec.Command(proc.Self, "-test.v", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), quickExit)
	return cmd
}

// inOwnProcess reports whether the test has a process to itself. If not, it
// reruns the test in a new process by calling run, and checks that the test
// passed there.
func inOwnProcess(t *testing.T, run func(*exec.Cmd) error) bool {
	if os.Getenv("APART") != "" {
		return true
	}
	var out bytes.Buffer
	cmd := rerun("^" + t.Name() + "$")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "APART=1"), &out, &out
	require.NoError(t, run(cmd), &out)
	require.Contains(t, out.String(), "--- PASS: "+t.Name())
	return false
}

// isolated returns a function that runs a command in a PID namespace of its
// own.
func isolated(t *testing.T) func(*exec.Cmd) error {
	return func(cmd *exec.Cmd) error {
		_, err := Run(t.Context(), cmd, Under(supervisor(t, NewIsolatedSupervisor)))
		return err
	}
}

// withoutCapability calls f on a thread that lacks one of root's capabilities.
// Programs that f starts lack it too.
func withoutCapability(t *testing.T, capability uintptr, f func()) {
	errs := make(chan error)
	go func() {
		defer close(errs)
		runtime.LockOSThread() // The thread stays locked, so it ends with the goroutine.
		header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
		var caps [2]unix.CapUserData
		err := unix.Capget(&header, &caps[0])
		caps[0].Effective &^= 1 << capability
		caps[0].Inheritable &^= 1 << capability
		if err := errors.Join(err, unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0), unix.Capset(&header, &caps[0])); err != nil {
			errs <- err
			return
		}
		f()
	}()
	if err := <-errs; err != nil {
		t.Skip("this needs root: ", err)
	}
}

// asNobody returns a prefix that makes a shell command run as another user.
func asNobody(t *testing.T) string {
	const prefix = "setpriv --reuid=65534 "
	if err := sh(prefix + "true").Run(); err != nil || os.Geteuid() != 0 {
		t.Skip("cannot become another user")
	}
	return prefix
}

// passesAsNobody runs tests as a user with no capability.
func passesAsNobody(t *testing.T, pattern string) string {
	cmd := rerun(pattern)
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

// An outsider is a process that opens a write end of a command's output, but
// does not descend from the command.
type outsider struct {
	cmd   *exec.Cmd
	path  io.Writer
	reply io.Reader
}

func newOutsider(t *testing.T) *outsider {
	g := &outsider{cmd: sh(`read path; exec 7>"$path"; echo; read _`)}
	var err error
	g.path, err = g.cmd.StdinPipe()
	require.NoError(t, err)
	g.reply, err = g.cmd.StdoutPipe()
	require.NoError(t, err)
	background(t, g.cmd)
	return g
}

// take makes the outsider open path, and returns when it has.
func (g *outsider) take(t *testing.T, path string) {
	_, err := io.WriteString(g.path, path+"\n")
	require.NoError(t, err)
	_, err = g.reply.Read(make([]byte, 1))
	require.NoError(t, err)
}

func alive(pid int) bool {
	s, err := proc.ReadStat(pid)
	return err == nil && !s.Dead()
}
