package platform_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
)

func init() {
	programs["allocate"] = func([]string) {
		var kept [][]byte
		for range 32 {
			kept = append(kept, bytes.Repeat([]byte{1}, 8<<20))
		}
		time.Sleep(patience)
		os.Exit(int(kept[0][0]) - 1)
	}
}

func TestDrainGivesTheStatusAndTheOutput(t *testing.T) {
	var out strings.Builder
	cmd := program("exit", "7", `a "b" \`, "é")
	cmd.Stdout = &out
	res, err := drain.Run(t.Context(), cmd, drain.All(), drain.MaxMemory(1<<30))
	assert.EqualError(t, err, "exit status 7")
	assert.Equal(t, `a "b" \|é`, out.String())
	assert.True(t, res.Complete)
	assert.False(t, res.OverMemory)
	assert.Empty(t, res.Killed)
	assert.Nil(t, cmd.Env)

	_, err = drain.NewSupervisor()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestDrainEndsWhatIsLeft(t *testing.T) {
	other := bystander(t)
	for name, c := range map[string]struct {
		child           string
		opts            []drain.Option
		lives, complete bool
	}{
		"a holder":            {"holder", nil, false, true},
		"a holder, at once":   {"holder", []drain.Option{drain.All()}, false, false},
		"a holder, NoKill":    {"holder", []drain.Option{drain.NoKill(), drain.Deadline(100 * time.Millisecond)}, true, false},
		"a daemon":            {"daemon", nil, true, true},
		"a daemon, under All": {"daemon", []drain.Option{drain.All()}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			file := pidFile(t)
			cmd := program("leave", file, c.child)
			cmd.Stdout = &out
			res, err := drain.Run(t.Context(), cmd, append(c.opts, drain.Grace(0))...)
			require.NoError(t, err)
			child := sleeper(t, file)
			if !c.lives && c.child == "holder" { // A killed process closes its files before it is dead.
				eventually(t, "the holder dies", func() bool { return !alive(child) })
			}
			assert.Equal(t, c.lives, alive(child))
			assert.Equal(t, "left", out.String())
			assert.Equal(t, c.complete, res.Complete)
			assert.True(t, alive(other))
		})
	}
}

func TestDrainEndsAnOrphanWhenCanceled(t *testing.T) {
	other, file := bystander(t), pidFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	e, err := drain.Start(ctx, program("orphan", file), drain.All())
	require.NoError(t, err)
	orphan := sleeper(t, file)
	require.True(t, alive(orphan))
	cancel()
	res, err := e.Wait()
	assert.Equal(t, context.Canceled, err)
	assert.False(t, alive(orphan))
	assert.Empty(t, res.Left)
	assert.True(t, alive(other))
}

func TestDrainLimitsMemory(t *testing.T) {
	res, err := drain.Run(t.Context(), program("allocate"), drain.MaxMemory(128<<20))
	assert.Error(t, err)
	assert.True(t, res.OverMemory)
}
