package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/fixtures"
)

var controls = flag.Bool("controls", false, "run each scenario without its hazard")

// needs skips the test unless the programs are installed.
func needs(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

// TestScenarios runs each script of testdata/scenarios in a PID namespace of its
// own, so that whatever the script starts ends with it.
func TestScenarios(t *testing.T) {
	if testing.Short() {
		t.Skip("the scenarios take several seconds")
	}
	needs(t, "bash", "flock", "ps", "python3", "script", "setsid", "unshare")
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(testdata, "scenarios", "*.sh"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	// The scenarios mostly wait, and t.Parallel would run only one for each core.
	var running errgroup.Group
	running.SetLimit(4)
	for _, file := range files {
		running.Go(func() error {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".sh"), func(t *testing.T) {
				runScenario(t, filepath.Join(testdata, "scenarios.bash"), file)
			})
			return nil
		})
	}
	require.NoError(t, running.Wait())
}

func runScenario(t *testing.T, runner, file string) {
	cmd := exec.Command("bash", "-c", `timeout --foreground -s KILL 120 setsid env --default-signal bash "$0" "$1"; exit`, runner, file)
	if *controls {
		cmd.Env = append(os.Environ(), "CONTROL=1")
	}
	runInNamespace(t, cmd)
}

// runInNamespace runs cmd in a new directory, with its own PIDs and mounts, and
// returns its output. The exit status 77 skips the test.
func runInNamespace(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer out.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), out, out
	err = fixtures.RunInNamespace(cmd)
	text, readErr := os.ReadFile(out.Name())
	require.NoError(t, readErr)
	if errors.Is(err, errors.ErrUnsupported) || statusOf(err) == 77 {
		t.Skip(err, string(text))
	}
	require.NoError(t, err, "%s", text)
	return string(text)
}
