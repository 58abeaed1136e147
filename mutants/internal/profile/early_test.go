package profile

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A slowSuite stands for a suite whose runs take 10 s of a fake clock.
type slowSuite struct {
	// atFirst is what a run has used after 2 s, and atLast is what it has used in the end.
	atFirst, atLast worker.Accesses
	// cores is the number of processors that a run keeps busy.
	cores time.Duration
	// earlyRunFails is set if a run fails when it starts during the first trace.
	earlyRunFails bool
	mutants       int

	mu    sync.Mutex
	start time.Time
	// ended holds the kind of each run that has ended, with the times of its start and its end.
	ended []string
}

func (s *slowSuite) run(ctx context.Context, req runner.Request) (*runner.Result, error) {
	const length = 10 * time.Second
	kind, start := "trace", time.Since(s.start)
	if req.PrivateNetwork {
		kind = "private"
	} else if req.Mode == weave.Count {
		kind = "untraced"
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ended = append(s.ended, kind+" "+start.String()+"-"+time.Since(s.start).String())
	}()
	r := &runner.Result{Result: &worker.Result{Wall: length, Accesses: s.atLast}}
	r.CPU = s.cores * length
	if runner.Sleep(ctx, length/5); req.Progress != nil {
		req.Progress(runner.Usage{CPU: r.CPU / 5, Wall: length / 5}, s.atFirst)
	}
	if !runner.Sleep(ctx, length*4/5) {
		return nil, ctx.Err()
	}
	if s.earlyRunFails && 0 < start && start < length {
		r.ExitCode = 1
	}
	r.Recorded = weave.Events{Coverage: weave.Coverage{}, Tests: []weave.TestTrace{{Elapsed: length, CPU: r.CPU}, {}}}
	for i := range s.mutants {
		r.Recorded.Coverage[i] = weave.Reached
	}
	return r, nil
}

func (s *slowSuite) each(ctx context.Context, n int, do func(context.Context, runner.Func, int) error) error {
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return do(ctx, s.run, i) })
	}
	return group.Wait()
}

func TestAnIdleWorkerMakesTheSecondRunEarly(t *testing.T) {
	suite := loadSuite(t)
	suite.Spawns = false
	port, server := worker.Accesses{BindsPort: true}, worker.Accesses{DialsOut: true}
	for name, c := range map[string]struct {
		*slowSuite
		runs           string
		timed, private bool
	}{
		"tests that compute": {&slowSuite{cores: 1, mutants: 5000}, "trace 0s-10s, untraced 2s-12s", true, false},
		"tests that sleep":   {&slowSuite{mutants: 5000}, "trace 0s-10s", false, false},
		"tests that keep both processors busy": {
			&slowSuite{cores: 2, mutants: 5000}, "trace 0s-10s, untraced 10s-20s", true, false,
		},
		"too few mutants": {&slowSuite{cores: 1, mutants: 1}, "trace 0s-10s, untraced 2s-10s", false, false},
		"a run that outlasts its limit": {
			&slowSuite{cores: 1, mutants: 1800}, "trace 0s-10s, untraced 2s-11s", false, false,
		},
		"an early run that fails": {
			&slowSuite{cores: 1, mutants: 5000, earlyRunFails: true}, "trace 0s-10s, untraced 12s-22s, untraced 2s-12s", true, false,
		},
		"a fixed port": {
			&slowSuite{mutants: 1, atFirst: port, atLast: port}, "private 2s-12s, trace 0s-10s", false, true,
		},
		"a port that is bound late": {
			&slowSuite{cores: 1, mutants: 1, atLast: port},
			"private 22s-32s, trace 0s-10s, trace 12s-22s, untraced 2s-12s", false, true,
		},
		"a server": {&slowSuite{cores: 1, atFirst: server, atLast: server}, "trace 0s-10s", false, false},
		"a server that is used late": {
			&slowSuite{cores: 1, atLast: server}, "trace 0s-10s, trace 12s-22s, untraced 2s-12s", false, false,
		},
	} {
		var s *judge.Suite
		synctest.Test(t, func(t *testing.T) {
			c.start = time.Now()
			facts, err := newProfiler(c.each).Measure(t.Context(), []*effects.Suite{suite})
			require.NoError(t, err)
			s = facts[0]
		})
		slices.Sort(c.ended)
		assert.Equal(t, c.runs, strings.Join(c.ended, ", "), name)
		assert.Equal(t, c.timed, s.Untraced != nil, name)
		assert.Equal(t, c.private, s.PrivateNetwork, name)
	}
}
