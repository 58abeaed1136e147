//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	jq "github.com/itchyny/gojq/cli"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/replay"
)

var sample = flag.Int("replay", 1, "how many verdicts of each case to check against plain go test; above 1, slow parts of cases run too")

// The test binary also acts as the commands that the cases call. The cases
// therefore need only bash, git and the usual Unix tools.
var commands = map[string]func(){
	"mutate": main,
	"jq":     func() { os.Exit(jq.Run()) },
	"replay": func() { os.Exit(replayReport()) },
}

func TestMain(m *testing.M) {
	if command := commands[filepath.Base(os.Args[0])]; command != nil {
		command()
	}
	m.Run()
}

func replayReport() int {
	n, _ := strconv.Atoi(os.Getenv("REPLAY"))
	report, err := os.ReadFile(os.Getenv("REPORT"))
	var wrong []string
	if err == nil {
		wrong, n, err = replay.Check(context.Background(), report, ".", n, os.Args[1:]...)
	}
	if err != nil || len(wrong) > 0 || n == 0 {
		fmt.Println("replayed", n, err, strings.Join(wrong, "\n"))
		return 1
	}
	return 0
}

// TestCases runs the projects in testdata/cases, as its README describes.
func TestCases(t *testing.T) {
	if testing.Short() {
		t.Skip("the cases take minutes")
	}
	files, err := filepath.Glob("testdata/cases/*/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	functions, err := filepath.Abs("testdata/cases/functions.sh")
	require.NoError(t, err)
	env := caseEnv(t)

	for _, file := range files {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(file, "testdata/cases/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			scratch := t.TempDir()
			tree, aside := filepath.Join(scratch, "tree"), filepath.Join(scratch, "aside")
			require.NoError(t, os.MkdirAll(filepath.Join(aside, "tmp"), 0o755))
			check := unpack(t, file, tree)

			var out strings.Builder
			cmd := exec.Command("bash", "-c", `. "$0"`+"\n"+check, functions)
			cmd.Dir, cmd.Stdout, cmd.Stderr = tree, &out, &out
			cmd.Env = slices.Concat(env, []string{"CASE_MARK=" + scratch, "TREE=" + tree, "ASIDE=" + aside, "XDG_CACHE_HOME=" + filepath.Join(scratch, "cache")})
			_, err := drain.Run(t.Context(), cmd, drain.All())
			if exit := (*drain.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode == 77 {
				t.Skip(out.String())
			}
			require.NoError(t, err, out.String())
		})
	}
}

// caseEnv puts the commands on PATH.
func caseEnv(t *testing.T) []string {
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	for name := range commands {
		require.NoError(t, os.Symlink(self, filepath.Join(bin, name)))
	}
	gocache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GITHUB_") })
	return append(env, "PATH="+bin+":"+os.Getenv("PATH"), "GOCACHE="+strings.TrimSpace(string(gocache)), "REPLAY="+strconv.Itoa(*sample))
}

// unpack writes a case's files, and returns its check.
func unpack(t *testing.T, file, tree string) (check string) {
	archive, err := txtar.ParseFile(file)
	require.NoError(t, err)
	check = "expect 0 run ./...; marks; replay ./..."
	for _, f := range archive.Files {
		if f.Name == "check" {
			check = string(f.Data)
			continue
		}
		path := filepath.Join(tree, f.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, f.Data, 0o644))
	}
	return check
}
