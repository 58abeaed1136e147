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
	cmd.Dir = "/no/such/directory"
	_, err := Start(cmd, cmd.Start)
	require.EqualError(t, err, "chdir /no/such/directory: no such file or directory")
}
