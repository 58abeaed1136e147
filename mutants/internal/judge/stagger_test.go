package judge

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// sleepTime is the time for which each run of a sleeper waits.
const sleepTime = 8 * time.Second

// A sleeper is a fake whose runs take time on the clock of package synctest.
type sleeper struct {
	*fake
	mu sync.Mutex
	// starts holds the start of each run with the mutant. lent counts the spare workers in use.
	starts []time.Time
	lent   int
}

func (s *sleeper) run(ctx context.Context, req runner.Request) (*runner.Result, error) {
	s.mu.Lock()
	result, _ := s.fake.run(ctx, req)
	if req.Mutant != nil {
		s.starts = append(s.starts, time.Now())
	}
	s.mu.Unlock()
	result.Wall = sleepTime
	if !runner.Sleep(ctx, sleepTime) {
		return nil, ctx.Err()
	}
	return result, nil
}

// judge judges the mutant with some spare workers. It returns the verdict, and the time in runs.
func (s *sleeper) judge(spares int) (mutant.Verdict, int) {
	lend := func(n int) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		ok := s.lent+n <= spares
		if ok {
			s.lent += n
		}
		return ok
	}
	s.config.Borrow = func() (runner.Func, func()) {
		if !lend(1) {
			return nil, nil
		}
		return s.run, func() { lend(-1) }
	}
	j, start := New(s.config), time.Now()
	for again := true; again; again = len(j.Withdrawn()) > 0 {
		require.NoError(s.t, j.Try(s.t.Context(), s.run, s.mutant, nil))
		require.NoError(s.t, j.Confirm(s.t.Context(), s.run, true))
	}
	assert.Zero(s.t, s.lent)
	return s.findings[len(s.findings)-1].Verdict, int(time.Since(start) / sleepTime)
}

func TestRepeatsThatWaitOverlap(t *testing.T) {
	for name, c := range map[string]struct {
		mutated    string
		knownFlaky bool
		want       mutant.Status
		sometimes  bool
	}{
		"a flaky test always fails":   {"F", true, mutant.Killed, false},
		"a flaky test passes at last": {"FFFFFFFF.", true, mutant.Survived, false},
		"a test fails once":           {"F.", false, mutant.Survived, false},
		"a test mostly fails":         {"F.F", false, mutant.Killed, true},
	} {
		took := map[int]int{}
		for _, spares := range []int{0, 2, 20} {
			synctest.Test(t, func(t *testing.T) {
				s := &sleeper{fake: newFake(t, 1)}
				s.script(c.mutated, ".")
				if c.knownFlaky {
					s.suite.FailedByChance = failing(0)
				}
				var v mutant.Verdict
				v, took[spares] = s.judge(spares)
				assert.Equal(t, c.want, v.Status, name)
				assert.Equal(t, c.sometimes, v.Flaky, name)
				assert.Len(t, slices.CompactFunc(slices.Clone(s.starts), time.Time.Equal), len(s.starts), name)
			})
		}
		assert.Less(t, took[2], took[0], name)
		assert.Less(t, 2*took[20], took[0], name)
	}
}

func TestASlowKillOnlyRepeatsWhenItsTestTurnsOutToBeFlaky(t *testing.T) {
	for alone, want := range map[string]mutant.Status{"F": mutant.Killed, "FFF.": mutant.Survived} {
		synctest.Test(t, func(t *testing.T) {
			s := &sleeper{fake: newFake(t, 2)}
			s.script(alone, "..F.") // the control fails once, after the kill
			scripted, fullRuns := s.respond, 0
			s.respond = func(req runner.Request, tests []int) *runner.Result {
				if req.Mutant == nil || len(tests) == 1 {
					return scripted(req, tests)
				} else if fullRuns++; fullRuns == 1 {
					return failing(0)
				}
				return passing()
			}
			s.share([]int{0, 1})
			s.config.Concurrent = false
			v, _ := s.judge(20)
			assert.Equal(t, want, v.Status)
			assert.Equal(t, []string{"Test0"}, s.flaky)
			assert.Equal(t, want == mutant.Killed, fullRuns == 1)
		})
	}
}
