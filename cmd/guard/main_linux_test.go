package main

import (
	"bufio"
	"database/sql"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"guard": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GUARD_DB", filepath.Join(env.WorkDir, "board.db"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "exits N COMMAND..." expects the exit status N, or -1 for a signal.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if err := ts.Exec(args[1], args[2:]...); strconv.Itoa(statusOf(err)) != args[0] {
					ts.Fatalf("want exit status %s, got %v", args[0], err)
				}
			},
		},
	})
}

func statusOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func useNewBoard(t testing.TB) (path string) {
	path = filepath.Join(t.TempDir(), "board.db")
	t.Setenv("GUARD_DB", path)
	return path
}

func runGuard(args ...string) (output string, status int) {
	out, err := exec.Command("guard", args...).CombinedOutput()
	return string(out), statusOf(err)
}

// A session is a guard command that runs while the test talks to it.
type session struct {
	*exec.Cmd
	t   *testing.T
	in  *os.File
	out *bufio.Reader
}

func begin(t *testing.T, args ...string) session {
	t.Helper()
	stdin, in, err := os.Pipe()
	require.NoError(t, err)
	out, stdout, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, out.SetReadDeadline(time.Now().Add(20*time.Second)))
	cmd := exec.Command("guard", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdin, stdout, stdout, []*os.File{stdin}
	require.NoError(t, cmd.Start())
	stdin.Close()
	stdout.Close()
	t.Cleanup(func() { in.Close(); _ = cmd.Process.Kill(); _ = cmd.Wait(); out.Close() })
	return session{cmd, t, in, bufio.NewReader(out)}
}

func readUntil(t *testing.T, r *bufio.Reader, want string) {
	t.Helper()
	var seen []byte
	for len(seen) < len(want) || string(seen[len(seen)-len(want):]) != want {
		b, err := r.ReadByte()
		require.NoError(t, err, "waiting for %q in %q", want, seen)
		seen = append(seen, b)
	}
}

func (s session) expect(want string) { readUntil(s.t, s.out, want) }

func (s session) echoes(line string) {
	_, err := s.in.WriteString(line)
	require.NoError(s.t, err)
	s.expect(line)
}

func TestKilledRunHoldsUntilItsWorkerIsGone(t *testing.T) {
	useNewBoard(t)
	s := begin(t, "run", "job", "--", "cat")
	s.echoes("started\n")
	require.NoError(t, s.Process.Kill())
	require.Error(t, s.Wait())
	s.echoes("its output does not depend on guard\n")

	out, status := runGuard("run", "job", "--", "echo", "second")
	assert.Equal(t, exitRefused, status)
	assert.Regexp(t, `^guard: task "job" is held by PID \d+ of run 1 \(verified: it is running\)\n$`, out)
	out, _ = runGuard("status")
	assert.Regexp(t, `(?s)job +running .* PID \d+ .*its claimer is gone\n  wait for it, or stop it: guard reclaim job\n$`, out)

	s.in.Close()
	require.Eventually(t, func() bool {
		out, _ = runGuard("status", "job")
		return strings.Contains(out, " done ")
	}, 20*time.Second, time.Millisecond, "the keeper records the result")
	assert.NotContains(t, out, "is held")
	out, status = runGuard("run", "job", "--", "echo", "second")
	assert.Equal(t, "second\n", out)
	assert.Zero(t, status)
}

func TestRunPassesOnSignalsAndDiesByThem(t *testing.T) {
	useNewBoard(t)
	s := begin(t, "run", "job", "--", "cat")
	s.echoes("started\n")
	require.NoError(t, s.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, s.Wait(), "signal: terminated")
	out, _ := runGuard("status")
	assert.Contains(t, out, "failed: signal: terminated")
}

func TestRunLendsTheTerminal(t *testing.T) {
	useNewBoard(t)
	shell := exec.Command("sh", "-c", `guard run job -- sh -c 'test -t 1 && read a && echo "worker: $a"'; read b; echo "shell: $b"`)
	terminal, err := pty.Start(shell)
	require.NoError(t, err)
	defer terminal.Close()
	defer time.AfterFunc(20*time.Second, func() { _ = shell.Process.Kill() }).Stop()
	_, err = io.WriteString(terminal, "one\ntwo\n")
	require.NoError(t, err)
	readUntil(t, bufio.NewReader(terminal), "worker: one\r\nshell: two")
	assert.NoError(t, shell.Wait())
}

func TestDispatcherWaitsAtTheFirstSignalAndLeavesAtTheSecond(t *testing.T) {
	for _, twice := range []bool{false, true} {
		useNewBoard(t)
		runGuard("add", "job", "--", "sh", "-c", "cat <&3")
		s := begin(t, "dispatch")
		s.echoes("started\n")
		require.NoError(t, s.Process.Signal(syscall.SIGTERM))
		s.expect("waiting for workers")
		if twice {
			require.NoError(t, s.Process.Signal(syscall.SIGTERM))
			require.EqualError(t, s.Wait(), "signal: terminated")
			s.echoes("the worker goes on\n")
			_, status := runGuard("reclaim", "job")
			assert.Zero(t, status)
			continue
		}
		s.in.Close()
		s.expect("detail=succeeded")
		assert.NoError(t, s.Wait())
	}
}

func TestReadOnlyAndFullDisk(t *testing.T) {
	out := runInNamespace(t, exec.Command("sh", "-c", `mkdir disk && mount -t tmpfs -o size=512k none disk || exit 77
		export GUARD_DB=disk/board.db
		guard add kept -- true
		mount -o remount,ro,size=512k none disk || exit 77
		guard run job -- echo RAN; echo "read-only: $?"
		mount -o remount,rw,size=512k none disk
		cat /dev/zero >disk/filler
		guard run job -- echo RAN; echo "full: $?"
		rm disk/filler
		guard status`))
	assert.Regexp(t, `guard: board .*/disk/board.db: .*is the disk read-only\?\nread-only: 125\n`, out)
	assert.Regexp(t, `guard: board .*/disk/board.db: .*is the disk full\?\nfull: 125\n`, out)
	assert.NotContains(t, out, "RAN")
	assert.Regexp(t, `\nkept +ready .*\n$`, out)
}

func TestShellLineSurvivesBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	for _, word := range []string{"plain", "", "a b", "it's", "$(false)", "é", "a\n'b\\", "\x1b[2J", "\xff", "\u202e1"} {
		line := shellLine("printf", "%s", word)
		assert.True(t, printable(line), line)
		out, err := exec.Command("bash", "-c", line).Output()
		require.NoError(t, err)
		assert.Equal(t, word, string(out))
	}
}

// build builds guard as it is shipped.
func build(b *testing.B) (program string) {
	program = filepath.Join(b.TempDir(), "guard")
	cmd := exec.Command("go", "build", "-o", program, ".")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	require.NoError(b, cmd.Run())
	return program
}

// BenchmarkStatus shows the default view of a board with 100,000 tasks.
func BenchmarkStatus(b *testing.B) {
	path := useNewBoard(b)
	program := build(b)
	require.NoError(b, exec.Command(program, "add", "first", "--", "true").Run())
	db, err := sql.Open("sqlite", path)
	require.NoError(b, err)
	_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO tasks (name, status, door, command, dir, params, max_runtime, run, failures, since, note)
		SELECT 'task ' || i, status, door, command, dir, params, 0, 0, 0, since, '' FROM n, tasks WHERE tasks.id = 1`)
	require.NoError(b, errors.Join(err, db.Close()))
	for b.Loop() {
		require.NoError(b, exec.Command(program, "status").Run())
	}
}

// BenchmarkRun alternates between guard and flock.
func BenchmarkRun(b *testing.B) {
	db := useNewBoard(b)
	program := build(b)
	timed := func(name string, args ...string) time.Duration {
		began := time.Now()
		require.NoError(b, exec.Command(name, args...).Run())
		return time.Since(began)
	}
	var ours, theirs time.Duration
	for b.Loop() {
		ours += timed(program, "run", "job", "--", "true")
		theirs += timed("flock", db+".lock", "true")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/guard")
	b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "ms/flock")
}
