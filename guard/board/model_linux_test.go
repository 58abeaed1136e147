package board

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

var histories = flag.Int("histories", 25, "how many random histories TestRandomHistories runs")

// A model knows which of a task's processes live, and nothing of the board's
// tables. Its processes are real.
type model struct {
	*fixture
	rand    *rand.Rand
	claimer *fixtures.Process
	workers []*fixtures.Process
	runs    []int64
	pending int64 // a run whose claimer has yet to start its worker
	steps   []string
}

func (m *model) anyAlive() bool { return slices.ContainsFunc(m.workers, (*fixtures.Process).Alive) }

// began checks that a new run has no live worker beside it.
func (m *model) began(run Run) {
	require.False(m, m.anyAlive(), "a second worker, after %q", m.steps)
	require.Zero(m, m.pending, "a claim beside one that is starting, after %q", m.steps)
	m.runs = append(m.runs, run.ID)
}

func (m *model) newWorker() int {
	p := []func(fixtures.TB) *fixtures.Process{fixtures.Owner, fixtures.Owner, fixtures.Stubborn}[m.rand.IntN(3)](m.T)
	m.workers = append(m.workers, p)
	return p.PID
}

// allow accepts the errors with which the board refuses an operation.
func (m *model) allow(err error) {
	if _, held := errors.AsType[*HeldError](err); !held && !errors.Is(err, ErrStatus) && !errors.Is(err, ErrSuperseded) {
		require.NoError(m, err, "after %q", m.steps)
	}
}

func (m *model) dispatch() (started bool) {
	pass, err := m.Dispatch(m.ctx, DispatchOptions{Spawn: func(_ context.Context, run Run) (int, error) {
		m.began(run)
		return m.newWorker(), nil
	}})
	m.ok(err)
	return len(pass.Started) > 0
}

func (m *model) recordPending() {
	if m.pending != 0 {
		m.record(Run{Run: guard.Run{ID: m.pending}}, m.newWorker())
		m.pending = 0
	}
}

func (m *model) newClaimer() {
	m.claimer = m.owner()
	spawn, err := guard.NewSpawn(m.claimer.PID)
	m.ok(err)
	m.self = spawn.Identity
}

func pick[T any](m *model, from ...T) T { return from[m.rand.IntN(len(from))] }

// onSomeRun acts for a run that has a worker on record.
func (m *model) onSomeRun(act func(int64) error) {
	if run := pick(m, m.runs...); run != m.pending {
		m.allow(act(run))
	}
}

// drainAndStart kills every process, and checks that the task then starts
// without any time having passed.
func (m *model) drainAndStart() {
	m.recordPending()
	for _, p := range append(m.workers, m.claimer) {
		p.Kill()
	}
	m.newClaimer()
	m.allow(m.Unblock(m.ctx, job))
	m.allow(m.Add(m.ctx, Task{Name: job}))
	require.True(m, m.dispatch(), "stranded, after %q", m.steps)
}

type move struct {
	name string
	run  func(*model)
}

var moves = []move{
	{"dispatch", func(m *model) { m.dispatch() }},
	{"claim", func(m *model) {
		run, err := m.Claim(m.ctx, job, pick(m, ReadyDoor, ReviewDoor))
		if m.allow(err); err == nil {
			m.began(run)
			m.pending = run.ID
		}
	}},
	{"record", (*model).recordPending},
	{"extra spawn", func(m *model) {
		m.onSomeRun(func(run int64) error { m.record(Run{Run: guard.Run{ID: run}}, m.newWorker()); return nil })
	}},
	{"finish", func(m *model) {
		m.onSomeRun(func(run int64) error {
			return m.Finish(m.ctx, run, pick(m, Succeeded, NeedsReview, Failed, Crashed), "")
		})
	}},
	{"heartbeat", func(m *model) { m.onSomeRun(func(run int64) error { return m.Heartbeat(m.ctx, run) }) }},
	{"oldest worker dies", func(m *model) {
		if i := slices.IndexFunc(m.workers, (*fixtures.Process).Alive); i >= 0 {
			m.workers[i].Kill()
		}
	}},
	{"newest worker dies", func(m *model) { m.workers[len(m.workers)-1].Kill() }},
	{"claimer dies", func(m *model) { m.claimer.Kill(); m.newClaimer() }},
	{"time passes", func(m *model) { m.elapse(pick(m, time.Minute, ttl, silence)) }},
	{"reclaim", func(m *model) { m.allow(m.Reclaim(m.ctx, job)) }},
	{"block", func(m *model) { m.allow(m.Block(m.ctx, job, "")) }},
	{"unblock", func(m *model) { m.allow(m.Unblock(m.ctx, job)) }},
	{"block and unblock", (*model).leak},
	{"complete", func(m *model) { m.allow(m.Complete(m.ctx, job)) }},
	{"request review", func(m *model) { m.allow(m.RequestReview(m.ctx, job)) }},
	{"add", func(m *model) { m.allow(m.Add(m.ctx, Task{Name: job})) }},
	{"set", func(m *model) { m.limit(pick(m, 0, time.Minute)) }},
	{"all die", (*model).drainAndStart},
}

func TestRandomHistories(t *testing.T) { runRandomHistories(t, *histories, emptyFixture) }

func runRandomHistories(t *testing.T, n int, open func(*testing.T) *fixture) {
	if testing.Short() {
		n = max(n/8, 1)
	}
	for seed := range n {
		t.Run("seed "+strconv.Itoa(seed), func(t *testing.T) {
			m := &model{fixture: open(t), rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			m.ok(m.Add(m.ctx, Task{Name: job}))
			m.opts.Grace = time.Millisecond
			m.newClaimer()
			m.dispatch()
			for range 40 {
				next := pick(m, moves...)
				m.steps = append(m.steps, next.name)
				next.run(m)
				// Any state that lets a second worker in is put to the test at once.
				if m.anyAlive() || m.pending != 0 {
					m.dispatch()
				}
			}
			m.drainAndStart()
		})
	}
}
