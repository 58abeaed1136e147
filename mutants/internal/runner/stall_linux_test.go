package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

func TestARunEndsAfterItsOwnTime(t *testing.T) {
	project, err := gotool.Locate(t.Context(), modtest.New(t, "-- a.go --\npackage a\n"))
	require.NoError(t, err)
	pool, err := worker.NewPool(worker.Config{Project: project, Workers: 1})
	require.NoError(t, err)
	defer pool.Close()
	for _, c := range []struct {
		script string
		limit  time.Duration
		ended  bool
	}{
		{"exec sleep 60", time.Millisecond, true},
		{"while ((SECONDS < 60)); do :; done", time.Millisecond, true},
		{"exec sleep 0.2", time.Hour, false},
	} {
		req := Request{OwnTime: c.limit}
		req.Command = &worker.Command{Args: []string{"bash", "-c", c.script}, Dir: project.Root}
		result, err := New(pool, pool.Shared(nil), nil).Run(t.Context(), pool.Workers[0], req)
		require.NoError(t, err)
		assert.Equal(t, c.ended, result.OverTime, c.script)
	}
}
