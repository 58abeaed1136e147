package targets

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/redhanded-go/redhanded/guard/board/postgres"
	"github.com/redhanded-go/redhanded/internal/pgtest"
	"github.com/redhanded-go/redhanded/probes"
)

// postgresBoard is the guard target on PostgreSQL.
type postgresBoard struct{ *guardBoard }

// Seed corrects the times of the seeded runs, which the server has dated by its
// own clock.
func (p postgresBoard) Seed(ctx context.Context, task probes.Task) error {
	if err := p.guardBoard.Seed(ctx, task); err != nil {
		return err
	}
	runs, err := p.board.Runs(ctx, task.Name)
	if err != nil {
		return err
	}
	db, err := sql.Open("pgx", p.path)
	if err != nil {
		return err
	}
	defer db.Close()
	for i, run := range task.Runs {
		var ended int64
		if !run.EndedAt.IsZero() {
			ended = run.EndedAt.UnixNano()
		}
		expires := run.ClaimedAt.Add(max(run.ExpiresAt.Sub(run.ClaimedAt), time.Nanosecond))
		_, err := db.ExecContext(ctx, "UPDATE guard_runs SET claimed = $1, heartbeat = $1, expires = $2, ended = $3 WHERE id = $4",
			run.ClaimedAt.UnixNano(), expires.UnixNano(), ended, runs[i].ID)
		if err != nil {
			return err
		}
	}
	return nil
}

func TestGuardPassesEveryProbeOnPostgres(t *testing.T) {
	if testing.Short() {
		t.Skip("the whole battery takes many seconds")
	}
	server := pgtest.Start(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	target := Default()
	target.Run = nil // Probes of a process runner use no board.
	target.Open = func(ctx context.Context, _ string) (probes.Dispatcher, error) {
		d, err := openGuard(ctx, server.NewURL(t))
		if err != nil {
			return nil, err
		}
		return postgresBoard{d}, nil
	}
	var passed int
	for _, res := range (probes.Battery{}).Run(t.Context(), target).Results {
		if res.Verdict == probes.Pass {
			passed++
		} else {
			assert.Equal(t, "the target is not a runner", res.Reason, "%s/%s: %q", res.Probe, res.Case, res.Log)
		}
	}
	require.Positive(t, passed)
}
