package judge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// patience is how long an unmutated run may take: go test's own default.
const patience = 10 * time.Minute

type task func(context.Context, *worker.Worker) error

func (r *run) do(ctx context.Context, tasks []task) error {
	return r.Pool.Each(ctx, len(tasks), func(ctx context.Context, w *worker.Worker, i int) error { return tasks[i](ctx, w) })
}

// trace runs each suite whole, which tells what is reached at all, and then
// each test by itself, which tells where to look for a killer first.
func (r *run) trace(ctx context.Context) error {
	mutated := map[string]bool{}
	for _, m := range r.Mutants {
		mutated[path.Dir(m.Edits[0].File)] = mutated[path.Dir(m.Edits[0].File)] || m.Named == nil
	}
	var wholes, early, late []task
	for _, loaded := range r.Suites {
		s := &suite{Suite: loaded, brittle: map[int]bool{}, opened: map[string]bool{}}
		for i, test := range s.Tests {
			if !slices.ContainsFunc(r.Skip, sameTest(test)) {
				s.tests = append(s.tests, i)
			}
		}
		s.serial.Store(r.Serial(loaded.Suite))
		r.suites = append(r.suites, s)
		wholes = append(wholes, func(ctx context.Context, w *worker.Worker) (err error) {
			s.whole, err = r.traceTests(ctx, w, s, s.tests, s.serial.Load())
			return err
		})
		// These will surely be needed, and keep the other workers busy.
		if mutated[s.Dir] && len(s.tests) > 1 && !s.Shares && !s.serial.Load() {
			early = append(early, r.surveyTasks(s)...)
		}
	}
	if err := r.do(ctx, append(wholes, early...)); err != nil {
		return err
	}
	var busy []*suite
	for _, s := range r.suites {
		if s.whole.Failed() {
			if err := r.explain(ctx, s); err != nil {
				return err
			}
		}
		s.reach = r.woven.Read(s.whole.Events).Reach
		for _, in := range s.whole.Inputs {
			if in.Opened {
				s.opened[r.Program.Name(r.Pool.Workers[0].Path(filepath.Join(r.Pool.Snapshot().Base, in.Name)))] = true
			}
		}
		r.Passed(Basis{Suites: loaded(s), Inputs: s.whole.Inputs})
		if !slices.ContainsFunc(slices.Collect(maps.Keys(s.reach)), func(i int) bool { return r.Mutants[i].Named == nil }) {
			continue
		}
		if err := r.pair(ctx, s); err != nil {
			return err
		}
		if busy = append(busy, s); s.alone == nil {
			late = append(late, r.surveyTasks(s)...)
		}
	}
	if err := r.do(ctx, late); err != nil {
		return err
	}
	var grouped []task
	for _, s := range busy {
		s.surveyed.Do(func() { s.survey.Store(r.digest(s)) })
		if v := s.survey.Load(); v != nil && !r.MustCompile {
			v.groups = v.split(s)
			grouped = append(grouped, r.groupTasks(s, v)...)
		}
	}
	err := r.do(ctx, grouped)
	for _, s := range busy {
		s.alone = nil
	}
	return err
}

func (r *run) traceTests(ctx context.Context, w *worker.Worker, s *suite, tests []int, alone bool) (*worker.Result, error) {
	t := r.testOf(s, tests)
	t.Orders, t.Log = weave.Trace, true
	return r.traceWithin(ctx, w, s, t, alone, patience)
}

func (r *run) traceWithin(ctx context.Context, w *worker.Worker, s *suite, t worker.Test, alone bool, limit time.Duration) (*worker.Result, error) {
	return r.start(ctx, w, &trial{suite: s, woven: true, test: t}, nil, alone, worker.Limits{Time: limit, Memory: r.Limits.Memory})
}

// explain finds out why a suite failed on the woven source. No other test is running.
func (r *run) explain(ctx context.Context, s *suite) error {
	w := r.Pool.Workers[0]
	plain, err := r.start(ctx, w, &trial{suite: s, test: r.testOf(s, s.tests)}, nil, true, worker.Limits{Time: patience, Memory: r.Limits.Memory})
	if err != nil {
		return err
	}
	if plain.Failed() {
		return fmt.Errorf("the tests of %s fail without a mutant%s", s.Package, r.describe(plain))
	}
	again, err := r.traceTests(ctx, w, s, s.tests, true)
	if err != nil {
		return err
	}
	if !again.Failed() {
		r.makeSerial(s, s.whole)
		s.whole = again
		return nil
	}
	if r.MustSwitch {
		return fmt.Errorf("the tests of %s pass, but not on the woven source, so use --engine auto%s", s.Package, r.describe(again))
	}
	// Most often one test counts allocations, and the others can still be used.
	s.whole, s.unwoven = plain, true
	s.whole.Events = again.Events
	for range 3 {
		before := len(s.brittle)
		for _, name := range again.Failures {
			if test := find(s.Suite, name); test >= 0 {
				s.brittle[test] = true
			}
		}
		if len(s.brittle) == before || len(s.runnable(s.tests, true)) == 0 || r.Pool.Flags.Has("skip") {
			break
		}
		if again, err = r.traceTests(ctx, w, s, s.runnable(s.tests, true), true); err != nil {
			return err
		}
		if s.unwoven = again.Failed(); !s.unwoven {
			s.whole.Events = append(s.whole.Events, again.Events...)
			break
		}
	}
	if !r.MustCompile && slices.ContainsFunc(r.Mutants, func(m *generate.Mutant) bool { return m.Switchable }) {
		err = r.traceBrittle(ctx, w, s)
		r.Warn(s.fallback())
	}
	return err
}

// traceBrittle finds which mutants the brittle tests could notice, if those count
// allocations. A run that fails may have stopped short of some.
func (r *run) traceBrittle(ctx context.Context, w *worker.Worker, s *suite) error {
	if s.unwoven || slices.ContainsFunc(s.tests, func(test int) bool { return s.brittle[test] && s.Effects(test)&effects.CountsAllocs == 0 }) {
		return nil
	}
	t := r.testOf(s, slices.DeleteFunc(slices.Clone(s.tests), func(test int) bool { return !s.brittle[test] && !s.Dependencies().Writes[test] }))
	t.Orders = weave.Lenient
	result, err := r.traceWithin(ctx, w, s, t, false, timeLimit(s.whole))
	if err == nil && !result.Failed() {
		s.brittleReach, s.whole.Events = r.woven.Read(result.Events).Reach, append(s.whole.Events, result.Events...)
	}
	return err
}

func (s *suite) fallback() string {
	if s.unwoven {
		return s.Package + ": the tests fail on the woven source, so they get the compile engine, which is slower"
	}
	var names []string
	for _, test := range slices.Sorted(maps.Keys(s.brittle)) {
		names = append(names, s.Tests[test].Name)
	}
	which := "that the other tests miss"
	if s.brittleReach != nil {
		which = "in its reach " + which
	}
	return fmt.Sprintf("%s: the woven source fails %s, so mutants %s get the compile engine, which is slower", s.Package, strings.Join(names, ", "), which)
}

// pair runs a suite beside itself, as its mutants will be.
func (r *run) pair(ctx context.Context, s *suite) error {
	if len(r.Pool.Workers) < 2 || len(r.Mutants) < 2 || s.serial.Load() || !s.Shares && s.whole.Wall > 50*time.Millisecond {
		return nil
	}
	t := r.wholeTrial(s, !s.unwoven)
	// Short runs may miss each other.
	for start, tries := time.Now(), 0; tries == 0 || s.Shares && tries < 5 && time.Since(start) < 100*time.Millisecond; tries++ {
		var results [2]*worker.Result
		err := r.Pool.Each(ctx, len(results), func(ctx context.Context, w *worker.Worker, i int) (err error) {
			results[i], err = r.execute(ctx, w, t, nil, false)
			return err
		})
		if err != nil {
			return err
		}
		if !results[0].Failed() && !results[1].Failed() {
			continue
		}
		alone, err := r.execute(ctx, r.Pool.Workers[0], t, nil, true)
		if err != nil {
			return err
		}
		if alone.Failed() {
			return fmt.Errorf("the tests of %s are flaky: they passed, and then failed without a mutant%s", s.Package, r.describe(alone))
		}
		r.makeSerial(s, results[slices.IndexFunc(results[:], (*worker.Result).Failed)])
		break
	}
	return nil
}

// makeSerial is for a suite whose run has failed, and then passed alone.
func (r *run) makeSerial(s *suite, failed *worker.Result) {
	if s.unsteady.Store(true); !s.serial.Swap(true) {
		what := cmp.Or(strings.Join(failed.Failures, ", "), "the tests")
		r.Warn(fmt.Sprintf("%s: %s failed and then passed alone, so its mutants run one at a time; MUTATE_WORKER tells a test which port or database is its own", s.Package, what))
	}
}

// describe ends a sentence about a run that failed.
func (r *run) describe(result *worker.Result) string {
	switch {
	case result.OverMemory:
		return ": they need more memory than --memory allows"
	case result.OverTime:
		return fmt.Sprintf(": they did not end in %v", result.Wall.Round(time.Second))
	case len(result.Failures) > 0:
		return fmt.Sprintf(" (%s):\n%s", strings.Join(result.Failures[:min(len(result.Failures), 5)], ", "), strings.TrimSpace(result.Text))
	}
	return fmt.Sprintf(" (exit status %d):\n%s", result.ExitCode, strings.TrimSpace(result.Text))
}
