package gate

import (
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

	"github.com/redhanded-go/redhanded/internal/proc"
)

func start(t *testing.T, cmd *exec.Cmd) *Gate {
	t.Helper()
	g, err := Start(cmd, cmd.Start)
	require.NoError(t, err)
	t.Cleanup(g.Close)
	return g
}

func TestCommandKeepsItsPIDArgumentsAndFiles(t *testing.T) {
	extra, err := os.Open("doc.go")
	require.NoError(t, err)
	defer extra.Close()
	var out strings.Builder
	cmd := exec.Command("sh", "-c", `echo $$ "$0" "$1"; head -c 10 <&3`, "zero", "one two")
	cmd.Stdout, cmd.ExtraFiles, cmd.SysProcAttr = &out, []*os.File{extra}, OwnSession()
	g := start(t, cmd)
	assert.Equal(t, "sh", cmd.Args[0])
	stat, err := proc.ReadStat(cmd.Process.Pid)
	require.NoError(t, err)
	assert.Equal(t, cmd.Process.Pid, stat.Session)
	require.NoError(t, g.Open())
	require.NoError(t, cmd.Wait())
	assert.Equal(t, fmt.Sprintf("%d zero one two\n// Package", cmd.Process.Pid), out.String())
}

func TestCommandGetsNoDescriptorOfTheGate(t *testing.T) {
	var direct strings.Builder
	cmd := exec.Command("ls", "/proc/self/fd")
	cmd.Stdout = &direct
	require.NoError(t, cmd.Run())

	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	cmd = exec.Command("ls", "/proc/self/fd")
	cmd.Stdout = w
	g, err := Start(cmd, func() error {
		cmd.Stdout = nil // the file is to reach the command all the same
		return cmd.Start()
	})
	require.NoError(t, err)
	defer g.Close()
	w.Close()
	require.NoError(t, g.Open())
	gated, err := io.ReadAll(r)
	require.NoError(t, err)
	require.NoError(t, cmd.Wait())
	assert.Equal(t, direct.String(), string(gated))
}

func TestClosedGateRunsNothing(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "ran")
	cmd := exec.Command("touch", mark)
	g := start(t, cmd)
	other := &exec.Cmd{Path: "/bin/true"} // must not have inherited the first socket
	second := start(t, other)
	g.Close()
	require.EqualError(t, cmd.Wait(), "exit status 125")
	assert.NoFileExists(t, mark)
	require.NoError(t, second.Open())
	assert.NoError(t, other.Wait())
}

func TestFailures(t *testing.T) {
	cmd := exec.Command("/no/such/program")
	require.EqualError(t, start(t, cmd).Open(), "exec /no/such/program: no such file or directory")
	require.Error(t, cmd.Wait())

	cmd = exec.Command("true")
	g := start(t, cmd)
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	require.ErrorIs(t, g.Open(), syscall.EPIPE)

	cmd = exec.Command("true")
	cmd.Dir, cmd.SysProcAttr = "/dev/null", OwnSession()
	_, err := Start(cmd, cmd.Start)
	require.EqualError(t, err, "chdir /dev/null: not a directory")

	_, err = Start(exec.Command("true"), func() error { return io.ErrNoProgress })
	require.ErrorIs(t, err, io.ErrNoProgress)
}

func TestStartLeavesNoDescriptorOpen(t *testing.T) {
	count := func() int {
		fds, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(fds)
	}
	before := count()
	for _, result := range []error{nil, io.ErrNoProgress} {
		if g, err := Start(exec.Command("true"), func() error { return result }); err == nil {
			g.Close()
		}
		assert.Equal(t, before, count())
	}
}

func TestStderrBypassesStart(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer file.Close()
	var out strings.Builder
	cmd := exec.Command("sh", "-c", "echo out; echo err >&2")
	cmd.Stdout, cmd.Stderr = (*os.File)(nil), file
	g, err := Start(cmd, func() error {
		cmd.Stdout, cmd.Stderr = &out, nil
		return cmd.Start()
	})
	require.NoError(t, err)
	defer g.Close()
	require.NoError(t, g.Open())
	require.NoError(t, cmd.Wait())
	text, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Equal(t, []string{"out\n", "err\n"}, []string{out.String(), string(text)})
}

func TestInheritedDescriptorKeepsItsNumber(t *testing.T) {
	file, err := os.Open("doc.go")
	require.NoError(t, err)
	defer file.Close()
	fd, err := syscall.Dup(int(file.Fd())) // not closed on exec
	require.NoError(t, err)
	defer syscall.Close(fd)

	var out strings.Builder
	cmd := exec.Command("sh", "-c", fmt.Sprint("head -c 10 /proc/self/fd/", fd, "; echo err >&2"))
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &out, &out, make([]*os.File, fd-3) // the gate's would be next
	require.NoError(t, start(t, cmd).Open())
	require.NoError(t, cmd.Wait())
	assert.Equal(t, "// Packageerr\n", out.String())
	assert.Nil(t, inherited(int(file.Fd())))
	assert.Nil(t, inherited(1<<20))
}

func TestCopyRunsNothingOnBadArguments(t *testing.T) {
	for fds, want := range map[string]int{
		"socket=0,stdout=1,stderr=2":   0,
		"socket=0,stdout=1":            125,
		"socket=0,stdout=999,stderr=2": 125,
		"socket=0,stdout=1,stderr=999": 125,
	} {
		cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{marker, fds, "/bin/true", "true"}, Stdin: strings.NewReader("x")}
		_ = cmd.Run()
		assert.Equal(t, want, cmd.ProcessState.ExitCode(), fds)
	}
}
