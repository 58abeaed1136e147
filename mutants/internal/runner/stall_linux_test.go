package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARunEndsAfterItsOwnTime(t *testing.T) {
	r := newRunner(t)
	for _, c := range []struct {
		script string
		limit  time.Duration
		ended  bool
	}{
		{"exec sleep 60", time.Millisecond, true},
		{"while ((SECONDS < 60)); do :; done", time.Millisecond, true},
		{"exec sleep 0.2", time.Hour, false},
	} {
		result, err := r.Run(t.Context(), r.pool.Workers[0], Request{Spec: bash(r, c.script), OwnTime: c.limit})
		require.NoError(t, err)
		assert.Equal(t, c.ended, result.OverTime, c.script)
	}
}
