//go:build unix

package tree

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestScratchSweepsOnlyWhatNobodyHolds(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := NewScratch("/a")
	require.NoError(t, err)
	killed, err := NewScratch("/a")
	require.NoError(t, err)
	require.NotEqual(t, live.Dir, killed.Dir)
	modtest.Write(t, killed.Dir, "-- w000/file --\n")
	temp, err := killed.NewTemp()
	require.NoError(t, err)
	assert.Len(t, temp, len(Resolve(os.TempDir()))+4, "a socket's path has little room")
	modtest.Write(t, temp, "-- file --\n")
	require.NoError(t, killed.lock.Close())

	next, err := NewScratch("/b")
	require.NoError(t, err)
	assert.DirExists(t, live.Dir)
	assert.NoDirExists(t, killed.Dir)
	assert.NoDirExists(t, temp)

	require.NoError(t, live.Close())
	again, err := NewScratch("/a")
	require.NoError(t, err)
	assert.Equal(t, live.Dir, again.Dir, "the build cache knows this path")
	require.NoError(t, again.Close())
	require.NoError(t, next.Close())
	assert.Len(t, contents(t, os.TempDir()), 1)
}

func TestScratchSweepsNothingElse(t *testing.T) {
	temp := modtest.New(t, "-- a/kept --\n-- mutate-0000-0 --\n-- mutate-0000-1/kept --\n-- mutate-0000-2/swept --\n-- mutate-notes/kept --\n")
	require.NoError(t, os.Symlink("a", filepath.Join(temp, "mutate-0000-3")))
	if os.Chown(filepath.Join(temp, "mutate-0000-1"), os.Geteuid()+1, -1) != nil {
		require.NoError(t, os.RemoveAll(filepath.Join(temp, "mutate-0000-1"))) // Only root can give a file to another user.
	}
	want := contents(t, temp)
	maps.DeleteFunc(want, func(name, _ string) bool { return strings.HasPrefix(name, "mutate-0000-2") })
	t.Setenv("TMPDIR", temp)
	s, err := NewScratch("/a")
	require.NoError(t, err)
	require.NoError(t, s.Close())
	assert.Equal(t, want, contents(t, temp))

	t.Setenv("TMPDIR", filepath.Join(temp, "missing"))
	_, err = NewScratch("/a")
	assert.ErrorContains(t, err, "set TMPDIR")
}

// A child process creates directories without pause, so the kills fall on every step of NewTemp.
func TestAKillDuringNewTempLeavesNothingAfterASweep(t *testing.T) {
	const childVar = "TREE_TEST_CHILD"
	if os.Getenv(childVar) != "" {
		s, err := NewScratch("/a")
		require.NoError(t, err)
		for {
			_, err = s.NewTemp()
			require.NoError(t, err)
			_, err = os.Stdout.WriteString(".")
			require.NoError(t, err)
		}
	}
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for range 50 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childVar+"=1")
		progress, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		_, err = progress.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, child.Process.Kill())
		require.ErrorContains(t, child.Wait(), "killed")

		sweep(temp)
		left, err := os.ReadDir(temp)
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestANameThatAnotherProgramTookIsLeftAlone(t *testing.T) {
	temp := modtest.New(t, "-- DIR/kept --\n-- TXT --\n")
	require.NoError(t, os.Mkdir(filepath.Join(temp, "NIL"), 0o700))
	want := contents(t, temp)
	t.Setenv("TMPDIR", temp)
	s, err := NewScratch("/a")
	require.NoError(t, err)
	_, err = s.createTemp("NIL")
	assert.ErrorIs(t, err, os.ErrExist)
	_, err = s.createTemp("NEW")
	assert.NoError(t, err)

	// A run that is killed before it finds a name taken leaves these records.
	modtest.Write(t, s.Dir, "-- "+plannedPrefix+"DIR --\n-- "+plannedPrefix+"TXT --\n")
	require.NoError(t, s.Close())
	assert.Equal(t, want, contents(t, temp))
}
