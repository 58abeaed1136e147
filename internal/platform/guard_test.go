package platform_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/guard/board"
)

func init() {
	// claim runs the rest of its arguments as the task "t" of the board args[0].
	programs["claim"] = func(args []string) {
		b, err := board.Open(context.Background(), args[0], board.Options{})
		must(err)
		_, err = b.Exec(context.Background(), "t", program(args[1:]...), board.ExecOptions{})
		must(err)
	}
}

func openBoard(t *testing.T) (b *board.Board, path string) {
	// A keeper that is about to exit may have the board open, and then t.TempDir could not remove it.
	dir, err := os.MkdirTemp("", "board")
	require.NoError(t, err)
	path = filepath.Join(dir, "board é.db")
	b, err = board.Open(t.Context(), path, board.Options{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, b.Close())
		eventually(t, "the board is removed", func() bool { return os.RemoveAll(dir) == nil })
	})
	return b, path
}

// held reports whether the task "t" is refused. If it is not, held runs it.
func held(t *testing.T, b *board.Board, wait time.Duration) bool {
	t.Helper()
	_, err := b.Exec(t.Context(), "t", program("exit", "0"), board.ExecOptions{Wait: wait})
	if _, ok := errors.AsType[*board.HeldError](err); ok {
		return true
	}
	require.NoError(t, err)
	return false
}

func TestGuardGivesTheStatusAndTheOutput(t *testing.T) {
	b, path := openBoard(t)
	var out strings.Builder
	cmd := program("exit", "7", `a "b" \`, "é")
	cmd.Stdout = &out
	res, err := b.Exec(t.Context(), "t", cmd, board.ExecOptions{})
	require.NoError(t, err)
	assert.Equal(t, board.Result{Run: 1, Outcome: board.Failed, ExitCode: 7}, res)
	assert.Equal(t, 7, cmd.ProcessState.ExitCode())
	assert.Equal(t, `a "b" \|é`, out.String())
	assert.False(t, held(t, b, 0))
	files, _ := filepath.Glob(path + "-run-*")
	assert.Empty(t, files)
}

func TestGuardIsHeldByAChildThatIsLeft(t *testing.T) {
	b, _ := openBoard(t)
	var out strings.Builder
	file := pidFile(t)
	cmd := program("leave", file, "holder")
	cmd.Stdout = &out
	res, err := b.Exec(t.Context(), "t", cmd, board.ExecOptions{})
	require.NoError(t, err)
	child := sleeper(t, file)
	assert.Equal(t, board.Succeeded, res.Outcome)
	assert.Equal(t, "left", out.String())
	assert.True(t, held(t, b, 0))
	kill(t, child)
	assert.False(t, held(t, b, patience))
}

func TestGuardIsHeldAfterItsClaimerIsKilled(t *testing.T) {
	b, path := openBoard(t)
	other, file := bystander(t), pidFile(t)
	claimer := program("claim", path, "sleep", file)
	require.NoError(t, claimer.Start())
	worker := sleeper(t, file)
	require.NoError(t, claimer.Process.Kill())
	require.Error(t, claimer.Wait())
	assert.True(t, held(t, b, 0))
	assert.True(t, alive(worker))

	require.NoError(t, b.Reclaim(t.Context(), "t"))
	assert.False(t, alive(worker))
	assert.False(t, held(t, b, patience))
	assert.True(t, alive(other))
}

func TestGuardDispatches(t *testing.T) {
	b, _ := openBoard(t)
	want := map[string]board.Outcome{"works": board.Succeeded, "hangs": board.TimedOut, "missing": board.NotStarted}
	for _, task := range []board.Task{
		{Name: "works", Command: program("exit", "0").Args},
		{Name: "hangs", Command: program("sleep", pidFile(t)).Args, MaxRuntime: 200 * time.Millisecond},
		{Name: "missing", Command: []string{"no-such-program"}},
	} {
		require.NoError(t, b.Add(t.Context(), task))
	}
	pass, err := b.Dispatch(t.Context(), board.DispatchOptions{})
	require.NoError(t, err)
	require.NoError(t, pass.Wait())
	for name, outcome := range want {
		runs, err := b.Runs(t.Context(), name)
		require.NoError(t, err)
		require.Len(t, runs, 1, name)
		assert.Equal(t, outcome, runs[0].Outcome, "%s: %s", name, runs[0].Detail)
	}
}
