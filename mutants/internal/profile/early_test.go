package profile

import (
	"context"
	"fmt"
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

// A slowSuite stands for a suite whose runs take 10 s of a fake clock. It has 5,000 mutants.
type slowSuite struct {
	// cores is the number of processors that a run keeps busy.
	cores int
	// atFirst is what each run uses in its first 2 s.
	atFirst worker.Accesses
	// trace and early change the results of the first trace, and of a run that starts during it.
	trace, early func(*runner.Result)

	mu    sync.Mutex
	start time.Time
	// ended holds the kind of each run, with the seconds of its start and its end.
	ended []string
}

func (s *slowSuite) run(ctx context.Context, req runner.Request) (*runner.Result, error) {
	const length = 10 * time.Second
	kind, start := "trace", time.Since(s.start)
	if req.PrivateNetwork && req.Mode != weave.Count {
		kind = "private"
	} else if req.Mode == weave.Count {
		kind = "untraced"
	}
	r := &runner.Result{Result: &worker.Result{Wall: length, Accesses: s.atFirst}}
	r.CPU = time.Duration(s.cores) * length
	r.Recorded = weave.Events{Coverage: weave.Coverage{}, Tests: []weave.TestTrace{{Elapsed: length, CPU: r.CPU}, {}}}
	for i := range 5000 {
		r.Recorded.Coverage[i] = weave.Reached
	}
	if start == 0 && s.trace != nil {
		s.trace(r)
	} else if 0 < start && start < length && s.early != nil {
		s.early(r)
	}
	if runner.Sleep(ctx, length/5); req.Progress != nil {
		req.Progress(runner.Usage{CPU: r.CPU / 5, Wall: length / 5}, s.atFirst)
	}
	r.OverTime = !runner.Sleep(ctx, r.Wall-length/5)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = append(s.ended, fmt.Sprintf("%s %.0f-%.0f", kind, start.Seconds(), time.Since(s.start).Seconds()))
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
	var (
		port   = worker.Accesses{BindsPort: true}
		fails  = func(r *runner.Result) { r.ExitCode = 1 }
		hangs  = func(r *runner.Result) { r.Wall = time.Hour }
		binds  = func(r *runner.Result) { r.BindsPort = true }
		writes = func(r *runner.Result) { r.Written = []string{"/lock"} }
	)
	const again = "trace 0-10, trace 12-22, untraced 2-12, untraced 22-32"
	for name, c := range map[string]struct {
		*slowSuite
		runs           string
		private, flaky bool
	}{
		"tests that compute":         {slowSuite: &slowSuite{cores: 1}, runs: "trace 0-10, untraced 2-12"},
		"tests that sleep":           {slowSuite: &slowSuite{}, runs: "trace 0-10"},
		"both processors are busy":   {slowSuite: &slowSuite{cores: 2}, runs: "trace 0-10, untraced 10-20"},
		"the early run fails":        {slowSuite: &slowSuite{cores: 1, early: fails}, runs: "trace 0-10, untraced 12-22, untraced 2-12"},
		"the early run hangs":        {slowSuite: &slowSuite{cores: 1, early: hangs}, runs: "trace 0-10, untraced 2-42, untraced 42-52"},
		"the trace binds a port":     {slowSuite: &slowSuite{cores: 1, trace: binds}, runs: again},
		"the trace writes a file":    {slowSuite: &slowSuite{cores: 1, trace: writes}, runs: again},
		"the early run writes first": {slowSuite: &slowSuite{cores: 1, early: writes}, runs: again},
		"a fixed port":               {&slowSuite{atFirst: port}, "private 2-12, trace 0-10", true, false},
		"a fixed port, and the trace fails under load": {
			&slowSuite{atFirst: port, trace: fails}, "private 2-12, private 22-32, trace 0-10, trace 12-22", true, true,
		},
		"a fixed port, and the early run hangs": {
			&slowSuite{atFirst: port, early: hangs}, "private 2-42, private 42-52, trace 0-10", true, false,
		},
		"a server": { // the suite then runs beside itself
			slowSuite: &slowSuite{cores: 1, atFirst: worker.Accesses{DialsOut: true}},
			runs:      "trace 0-10, untraced 10-20, untraced 10-20",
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
		assert.Equal(t, c.cores > 0, s.Untraced != nil, name)
		assert.Equal(t, c.private, s.PrivateNetwork, name)
		assert.Equal(t, c.flaky, s.FailedByChance != nil, name)
		assert.False(t, s.Serial, name)
	}
}
