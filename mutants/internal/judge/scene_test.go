package judge

import (
	"context"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A scene is a run on a real program, in which the trace and each run's end are staged.
type scene struct {
	*run
	suite *suite
	// fails lists the tests that notice the mutant, as "woven Slow", or that fail
	// without it, as "any woven Slow", or do so unless they have the machine to
	// themselves, as "crowded woven Slow". With "only Slow" no other may be in the run. ran is what has been run with the
	// mutant, and unmutated what has been without.
	fails, ran, unmutated []string
	// reaches lists the tests that reach the mutants when traced, as "trace Slow",
	// and takes has the time of those that take any.
	reaches []string
	takes   map[string]time.Duration
	// hidden is a test that reaches nothing after one that has failed.
	hidden   string
	warnings []string
	playing  sync.Mutex
	// done has the verdicts that are final, and basis what the last rests on.
	done  []mutant.Verdict
	basis Basis
}

// newScene stages a suite which is quick, and reaches every mutant. Scenes
// share their pool, so one ends where the next begins.
func newScene() *scene {
	loaded := *effects.New(set.program).Suite(set.program.Suites[0])
	loaded.Suite = new(*loaded.Suite)
	s := &scene{run: runOn(1), suite: &suite{Suite: &loaded, tests: []int{writes, allocs, slow, apart}, whole: &worker.Result{}}}
	s.suite.reach = map[int]weave.Reach{switched: weave.Differed, marked: weave.Reached, named: weave.Reached}
	s.suite.surveyed.Do(func() {})
	s.Program, s.Mutants, s.woven, s.suites, s.start = set.program, mutantsLike(set.mutant), set.woven, []*suite{s.suite}, s.play
	set.pool.Workers, set.pool.Flags = set.pool.Workers[:1], gotool.Flags{}
	s.Pool, s.Sources = set.pool, map[string]string{"a.go": set.program.Files["a.go"].Text}
	s.LastKiller = func(*generate.Mutant) mutant.Test { return mutant.Test{} }
	s.Warn = func(message string) { s.warnings = append(s.warnings, message) }
	s.Done = func(_ *generate.Mutant, v mutant.Verdict, b Basis) { s.done, s.basis = append(s.done, v), b }
	return s
}

// reachesAll is the trace of a run that reaches both hosts, and differs at the first.
var reachesAll, _ = binary.Append(nil, binary.LittleEndian, []uint32{rt.Reached, 0, 0, rt.Differed, 0, 1, rt.Reached, 1, 0})

func (s *scene) play(_ context.Context, _ *worker.Worker, t *trial, m *subject, alone bool, _ worker.Limits) (*worker.Result, error) {
	s.playing.Lock()
	defer s.playing.Unlock()
	result, build := &worker.Result{Output: worker.Output{Ends: map[string]worker.End{}}}, buildOf(t)
	failsAnyway := func(what string) bool {
		return slices.Contains(s.fails, "any "+build+what) || !alone && slices.Contains(s.fails, "crowded "+build+what)
	}
	var names []string
	for _, test := range t.suite.Tests {
		if top, _, _ := strings.Cut(t.test.Run, "/"); !regexp.MustCompile(top).MatchString(test.Name) || t.test.Skip != "" && regexp.MustCompile(t.test.Skip).MatchString(test.Name) {
			continue
		}
		name := strings.TrimPrefix(test.Name, "Test")
		names, result.Ends[test.Name] = append(names, name), worker.Passed
		if result.Wall += s.takes[name]; slices.Contains(s.reaches, build+name) && (name != s.hidden || !result.Failed()) {
			result.Events = slices.Clip(reachesAll)
		}
		if m != nil && slices.Contains(s.fails, build+name) || failsAnyway(name) {
			result.ExitCode, result.Failures, result.Ends[test.Name] = 1, append(result.Failures, test.Name), worker.Failed
		}
	}
	if len(names) == len(t.suite.Tests) {
		names = []string{"all"}
	}
	what := strings.Join(names, "+")
	if failsAnyway(what) || failsAnyway("only "+what) {
		result.ExitCode = 1
	} else if m != nil && slices.Contains(s.fails, build+"only "+what) {
		result.ExitCode, result.Failures, result.Ends["Test"+what] = 1, []string{"Test" + what}, worker.Failed
	}
	if !t.test.Verbose {
		result.Ends = nil
	}
	switch {
	case m != nil:
		s.ran = append(s.ran, build+what)
	case alone:
		s.unmutated = append(s.unmutated, build+what+" alone")
	default:
		s.unmutated = append(s.unmutated, build+what)
	}
	return result, nil
}

func buildOf(t *trial) string {
	switch {
	case t.shows:
		return "shown "
	case !t.woven:
		return "built "
	case slices.Equal(t.test.Orders, weave.Trace):
		return "trace "
	case slices.Equal(t.test.Orders, weave.Lenient):
		return "lenient "
	}
	return "woven "
}

// everyRunMayBreak stages a scene once for each of its runs, with that one failing to start.
func everyRunMayBreak(t *testing.T, stage func() (s *scene, act func() error)) {
	for n := int64(1); ; n++ {
		s, act := stage()
		var runs atomic.Int64
		s.start = func(ctx context.Context, w *worker.Worker, t *trial, m *subject, alone bool, limits worker.Limits) (*worker.Result, error) {
			if runs.Add(1) == n {
				return nil, errBroken
			}
			return s.play(ctx, w, t, m, alone, limits)
		}
		err := act()
		if runs.Load() < n {
			require.NoError(t, err)
			return
		}
		require.ErrorIs(t, err, errBroken, "run %d, after %q", n, s.ran)
	}
}

// survey makes TestSlow and TestApart take a second each, and has the given
// tests reach every mutant.
func (s *scene) survey(by ...int) *survey {
	v := &survey{reachedBy: map[int][]reacher{}, start: time.Millisecond, costs: []time.Duration{writes: 0, allocs: 0, slow: time.Second, apart: time.Second}}
	for _, test := range by {
		for m := range s.Mutants {
			v.reachedBy[m] = append(v.reachedBy[m], reacher{test, weave.Differed})
		}
	}
	v.all, s.suite.whole = v.newGroup(s.suite, s.suite.tests), &worker.Result{Result: drain.Result{CPU: 2 * time.Second}}
	s.suite.survey.Store(v)
	return v
}

// split surveys the suite, and has the group of TestSlow reach every mutant.
func (s *scene) split() *survey {
	v := s.survey(slow)
	v.groups = v.split(s.suite)
	for _, g := range v.groups {
		if g.reach = (map[int]weave.Reach{}); has(g.tests, slow) {
			g.reach = s.suite.reach
		}
	}
	return v
}

func (s *scene) subject(m int) *subject {
	return &subject{Mutant: s.Mutants[m], index: m, build: &worker.Build{}}
}
