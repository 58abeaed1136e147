package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/fixtures"
)

// TestMain makes the test binary the drain command when it is run by that name.
func TestMain(m *testing.M) {
	drain.Init()
	if filepath.Base(os.Args[0]) == "drain" {
		main()
	}
	m.Run()
}

// shell returns a script to be run in an empty directory, with drain on its PATH.
func shell(t *testing.T, script string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "drain")))
	cmd := exec.Command("/bin/sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestStatusAndMessages(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	for _, c := range []struct{ script, want string }{
		{`echo in | drain $1 -- sh -c 'cat; exit 7'`, `^in\n=7$`},
		{`drain $1 echo --all -x`, `^--all -x\n=0$`},
		{`drain $1 -- sh -c 'kill -9 $$'`, `^(Killed\n)?=137$`},
		{`drain $1 -- sh -c 'echo 1; echo 2 >&2; echo 3; echo 4 >&2'`, `^1\n2\n3\n4\n=0$`},
		{`drain $1 -- sh -c 'echo 1; echo 2 >&2' 2>/dev/null`, `^1\n=0$`},
		{`drain $1 -- sh -c 'echo kept >&3' 3>&1`, `^kept\n=0$`},
		{`trap '' HUP; drain $1 -- sh -c 'kill -HUP $$; echo as under nohup'`, `^as under nohup\n=0$`},
		{`drain $1 --grace 0 -- sh -c 'echo last | { sleep 0.3; cat; } &'`, `^(drain: waiting for .* pid=\d+ command="sh"\n)?last\n(drain: killed.*\n)*=0$`},
		{`drain $1 --grace 0 --deadline 300ms -- sh -c 'echo lost | sleep 60 &'`, `(?s)^drain: waiting for .*may be incomplete.*=0$`},
		{`drain $1 --deadline 0 -- true`, `--deadline must be positive.*\n=125$`},
		{`drain $1 --fail-on-leak -- true`, `^=0$`},
		{`drain $1 --timeout 50ms -- sleep 60`, `^drain: timed out after 50ms\n=124$`},
		{`drain $1 -- no-such-program`, `"no-such-program".* not found .*\n=127$`},
		{`drain $1 -- ./missing`, `./missing: no such file or directory\n=127$`},
		{`: >plain; drain $1 -- ./plain`, `./plain: permission denied\n=126$`},
		{`echo 'echo "$0 $1"; exit 7' >job; chmod +x job; drain $1 -- ./job 'a b'`, `^./job a b\n=7$`},
		{`mkdir bin; echo 'echo ran' >bin/job; chmod +x bin/job; PATH=bin:$PATH drain $1 -- job`, `^ran\n=0$`},
		{`echo 'echo ran' >-job; chmod +x ./-job; PATH=:$PATH drain $1 -- -job`, `^ran\n=0$`},
		{`: >plain; PATH=$PATH:$PWD drain $1 -- plain`, `plain: permission denied\n=126$`},
		{`env -u PATH "$(command -v drain)" $1 -- echo ran`, `^ran\n=0$`},
		{`printf 'junk\0' >junk; chmod +x junk; drain $1 -- ./junk`, `exec format error\n=126$`},
		{`drain $1 -- yes >/dev/full`, `no space left on device\n=125$`},
		{`{ drain $1 -- yes; echo $? >&2; } | true`, `broken pipe\n125\n=0$`},
		{`drain $1 --json no/dir -- echo ran`, `^drain: --json: open no/dir: no such file or directory\n=125$`},
		{`drain $1 --json /dev/full -- true`, `^drain: --json: .*no space.*\n=125$`},
		{`drain $1 --json f -- ./missing 2>&-; cat f`, `^{"exit_code":127,"timed_out":false,"complete":false,"killed":\[\],"left":\[\]}\n=0$`},
		{`drain $1 --json f --timeout 50ms -- sleep 60 2>&-; cat f`, `^{"exit_code":124,"timed_out":true,`},
		{`echo 1 >f; drain $1 --json /dev/stdout -- echo 2 >>f; cat f`, `^1\n2\n{"exit_code":0,.*}\n=0$`},
		{`drain $1`, `no command to run; see drain --help\n=125$`},
		{`drain $1 --timeout 5 -- true`, `"--timeout".*missing unit.*\n=125$`},
		{`drain $1 --timeout -1s -- true`, `--timeout must not be negative.*\n=125$`},
		{`drain $1 --grace -1s -- true`, `--grace must not be negative.*\n=125$`},
		{`drain $1 --version`, `^drain version \S+\n=0$`},
		{`drain $1 --help`, `(?s)Examples:.*--fail-on-leak.*=0$`},
		{`drain completion bash`, `(?s)bash completion.*=0$`},
		{`drain $1 -- completion bash`, `"completion".* not found .*\n=127$`},
	} {
		for _, mode := range []string{"", "--all"} {
			out, err := shell(t, c.script+`; printf =$?`, mode).CombinedOutput()
			require.NoError(t, err)
			assert.Regexp(t, c.want, string(out), "%s, with $1 = %q", c.script, mode)
		}
	}
}

func TestLeaks(t *testing.T) {
	for _, c := range []struct {
		flags                string
		variant              fixtures.Variant
		status, killed, left int
		complete, alive      bool
	}{
		{"", fixtures.Silent, 0, 1, 0, true, false},
		{"--fail-on-leak", fixtures.Silent, 1, 1, 0, true, false},
		{"--fail-on-leak", fixtures.HoldsNothing, 0, 0, 0, true, true},
		{"--fail-on-leak --all", fixtures.HoldsNothing, 1, 1, 0, true, false},
		{"--no-kill --fail-on-leak", fixtures.Silent, 1, 0, 1, false, true},
		{"--no-kill --all", fixtures.HoldsNothing, 0, 0, 1, true, true},
		{"--no-kill --all", fixtures.Silent, 0, 0, 1, false, true},
	} {
		t.Run(fmt.Sprint(c.flags, c.variant), func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			e := fixtures.Escapee(t, c.variant)
			cmd := shell(t, `drain --grace 30ms --json f `+c.flags+` -- "$@"`, e.Cmd.Args...)
			out, _ := cmd.CombinedOutput()
			assert.Equal(t, c.status, cmd.ProcessState.ExitCode())
			assert.Contains(t, string(out), fixtures.LastLine)
			assert.Equal(t, c.killed+c.left, strings.Count(string(out), fmt.Sprintf(`"sh" (pid %d)`, e.PID())), "%s", out)
			assert.Equal(t, !c.complete, strings.Contains(string(out), "incomplete"))
			assert.Equal(t, c.alive, e.Alive())

			text, err := os.ReadFile(filepath.Join(cmd.Dir, "f"))
			require.NoError(t, err)
			var o outcome
			require.NoError(t, json.Unmarshal(text, &o))
			assert.Equal(t, c.status, o.ExitCode)
			assert.Equal(t, c.complete, o.Complete)
			assert.Len(t, o.Killed, c.killed)
			assert.Len(t, o.Left, c.left)
			assert.Equal(t, c.killed+c.left, strings.Count(string(text), fmt.Sprintf(`{"pid":%d,"command":"sh",`, e.PID())))
		})
	}
}

// startUntil starts cmd, and reads its output up to a line.
func startUntil(t *testing.T, cmd *exec.Cmd, line string) io.Reader {
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	out := bufio.NewReader(pipe)
	for got := ""; got != line+"\n"; {
		got, err = out.ReadString('\n')
		require.NoError(t, err)
	}
	return out
}

func TestSignalsArePassedOn(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	for _, mode := range []string{"", "--all"} {
		for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1} {
			cmd := shell(t, `exec drain $1 -- sh -c 'trap "echo caught; exit 5" TERM USR1; echo ready; while :; do sleep 0.01; done'`, mode)
			out := startUntil(t, cmd, "ready")
			require.NoError(t, cmd.Process.Signal(sig))
			rest, _ := io.ReadAll(out)
			assert.Equal(t, "caught\n", string(rest))
			assert.EqualError(t, cmd.Wait(), "exit status 5")
		}
	}
}

func TestDiesByTheCommandsSignal(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGUSR1, syscall.SIGPIPE, 40} {
		cmd := shell(t, `ulimit -c 0; exec drain -- sh -c "kill -$1 \$\$"`, fmt.Sprint(int(sig)))
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, sig, cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
		assert.Empty(t, string(out))
	}
	assert.EqualError(t, shell(t, `exec drain -- sh -c 'exit 143'`).Run(), "exit status 143")
}

func TestReapsOrphansAsPID1(t *testing.T) {
	const unshare = "unshare -Urpf --kill-child --mount-proc "
	if err := shell(t, unshare+"true").Run(); err != nil {
		t.Skip("no PID namespace: ", err)
	}
	const job = `orphan=$(sleep 0.01 >&- & echo $!); while [ -e /proc/$orphan ]; do sleep 0.01; done; kill -TERM $$`
	out, err := shell(t, unshare+`drain --timeout 4s -- sh -c "$1"`, job).CombinedOutput()
	assert.EqualError(t, err, "exit status 143", "%s", out)
}

func TestGroupEndsAfterSIGKILL(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	cmd := shell(t, `exec drain -- sh -c 'sleep 20 & echo ready; wait'`)
	startUntil(t, cmd, "ready")
	require.NoError(t, cmd.Process.Kill())
	assert.EqualError(t, cmd.Wait(), "signal: killed")
}

func TestAllLeavesNothingAfterSIGKILL(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.HoldsNothing)
	fixtures.VerifyNoLeaks(t) // after the fixture, so before its Cleanup can help
	cmd := shell(t, `exec drain --all -- sh -c '"$@"; sleep 20' sh "$@"`, e.Cmd.Args...)
	startUntil(t, cmd, fixtures.LastLine)
	assert.True(t, e.Alive())
	require.NoError(t, cmd.Process.Kill())
	assert.EqualError(t, cmd.Wait(), "signal: killed")
}
