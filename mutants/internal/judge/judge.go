// Package judge gives each mutant the verdict that go test would.
//
// It builds the woven source, traces the tests on it, and then tries each
// mutant that a test could notice. A failure becomes a kill only between two
// passes of the very same run without the mutant.
package judge

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Job is the mutants to judge, and how.
type Job struct {
	Program *load.Program
	Pool    *worker.Pool
	Mutants []*generate.Mutant
	// Sources has the text of every file that they edit.
	Sources map[string]string
	// Suites are those to run. Any that no mutant needs must still pass.
	Suites []*effects.Suite
	// Packages are import paths that must compile, tested or not.
	Packages []string
	// Skip lists tests that are left out of every run.
	Skip []mutant.Test
	// Tiers are the suites of mutants.toml.
	Tiers map[string]config.Suite

	// MustSwitch refuses to fall back on a build for each mutant when tests
	// fail on the woven source. MustCompile always builds each.
	MustSwitch, MustCompile bool
	// Limits that are zero follow from the unmutated runs.
	Limits worker.Limits
	// Deadline, if it is not zero, is when the mutants that are left are given up.
	Deadline time.Time
	Serial   func(*load.Suite) bool
	Reset    []string

	// Log asks for the Inputs of each Basis.
	Log bool
	// LastKiller returns a test to try first, or the zero Test.
	LastKiller func(*generate.Mutant) mutant.Test
	Warn       func(string)
	// Tried is called for each mutant that has been tried, and Done when its
	// verdict is final. Passed is called for each suite that passes unmutated.
	// They may be called from several goroutines at once.
	Tried  func()
	Done   func(*generate.Mutant, mutant.Verdict, Basis)
	Passed func(Basis)
}

// A Basis is what a verdict rests on.
type Basis struct {
	// Suites is the one that caught the mutant, or all that could have.
	Suites []*load.Suite
	Inputs []worker.Input
	// Everything says that any file may matter, as when a program was the judge.
	Everything bool
}

type run struct {
	Job
	woven      *weave.Woven
	wovenBuild *worker.Build
	plainBuild *worker.Build
	suites     []*suite
	// start is the seam where every trial runs, so that tests can script how it ends.
	start func(ctx context.Context, w *worker.Worker, t *trial, m *subject, alone bool, limits worker.Limits) (*worker.Result, error)

	// crowd is held for reading by every test, and for writing by one that
	// must run alone.
	crowd sync.RWMutex

	mu        sync.Mutex
	trials    map[trialKey]*trial
	coverings map[string][]mutant.Test
	tallies   map[tallyKey]tally
	// running has when each run began that has not ended.
	running map[*worker.Worker]time.Time
	// doubted has the trials with kills that are not final.
	doubted []*trial
}

// A subject is a mutant while it is judged.
type subject struct {
	*generate.Mutant
	index int
	// build is its own, for when it is not switched.
	build  *worker.Build
	inputs []worker.Input
	// spreads says that it could keep other packages from compiling.
	spreads bool
}

func (m *subject) dir() string { return path.Dir(m.Edits[0].File) }

func newRun(job Job) *run {
	r := &run{
		Job: job, plainBuild: job.Pool.Shared(nil), trials: map[trialKey]*trial{}, coverings: map[string][]mutant.Test{},
		tallies: map[tallyKey]tally{}, running: map[*worker.Worker]time.Time{},
	}
	r.start = r.executeWithin
	return r
}

// Run judges the mutants. An error means that the rest have no verdict.
func Run(ctx context.Context, job Job) error {
	r, limited := newRun(job), ctx
	if !job.Deadline.IsZero() {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, job.Deadline)
		defer cancel()
	}
	err := r.weave(limited)
	if err == nil {
		err = r.trace(limited)
	}
	if err == nil {
		err = r.judgeAll(limited)
	}
	if err != nil && (!errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil) {
		return err
	}
	return r.confirmAll(ctx)
}

func (r *run) judgeAll(ctx context.Context) error {
	order := r.order()
	return r.Pool.Each(ctx, len(order), func(ctx context.Context, w *worker.Worker, i int) error {
		if err := r.judge(ctx, w, order[i]); err != nil {
			return err
		}
		r.Tried()
		return r.confirm(ctx, w, r.due(false))
	})
}

// order puts first the mutants that need a build, since they take longest. Before
// a deadline it puts them last, for the same reason.
func (r *run) order() []int {
	order := make([]int, len(r.Mutants))
	rank := make([]int, len(r.Mutants))
	for i := range order {
		if order[i] = i; r.switched(i) == r.Deadline.IsZero() {
			rank[i] = 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return order
}

func (r *run) switched(mutant int) bool { return !r.MustCompile && r.woven.Switched(mutant) }

// Concerns reports whether a suite could notice a mutant. One that does not
// import the changed code may still build it.
func Concerns(program *load.Program, s *effects.Suite, m *generate.Mutant) bool {
	return s.Spawns || imports(program, s, m) || m.Named != nil && slices.ContainsFunc(m.Named.KilledBy, func(name string) bool { return find(s, name) >= 0 })
}

func imports(program *load.Program, s *effects.Suite, m *generate.Mutant) bool {
	return slices.ContainsFunc(m.Edits, func(e mutant.Edit) bool {
		f := program.Files[e.File]
		return f == nil || s.Files[f]
	})
}

// HasOwnJudge reports whether a mutant is judged by a command or by tiers, and
// not by the run's suites.
func HasOwnJudge(m *generate.Mutant) bool {
	return m.Named != nil && len(m.Named.Command)+len(m.Named.Suites) > 0
}
