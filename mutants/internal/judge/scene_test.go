package judge

import (
	"context"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

const scenery = `
-- a.go --
package a

type Row [1]bool

func Over(n, m int) bool {
	return n > m
}
-- a_test.go --
package a

import "testing"

var state int

func TestWrites(t *testing.T) { state++ }
func TestAllocs(t *testing.T) { testing.AllocsPerRun(1, func() {}) }
func TestSlow(t *testing.T)   { t.Log(state) }
func TestApart(t *testing.T)  {}
`

// The tests of the scenery.
const (
	writes = iota
	allocs
	slow
	apart
)

// The mutants of a scene.
const (
	switched = iota
	marked   // a trace shows whether tests come near it
	untraced
	named
)

// A scene is a run on a real program, in which the trace and each run's end are staged.
type scene struct {
	*run
	suite *suite
	// fails lists the tests that notice the mutant, as "woven Slow", or that fail
	// without it, as "any woven Slow". ran is what has been run with the mutant.
	fails, ran []string
	// done has the verdicts that are final, and basis what the last rests on.
	done  []mutant.Verdict
	basis Basis
}

// scenes returns a function that stages a suite which is quick, and reaches every mutant.
func scenes(t *testing.T) func() *scene {
	dir := modtest.New(t, scenery)
	program, err := load.Load(t.Context(), load.Request{Dir: dir, Root: dir, Env: os.Environ(), Arch: runtime.GOARCH, Patterns: []string{"./..."}})
	require.NoError(t, err)
	require.NoError(t, program.Check(program.Targets))
	all, err := generate.Generate(t.Context(), program.Targets, generate.Request{
		Operators: operators.All(), Takes: func(string) bool { return true }, Wants: func(string, int, int) bool { return true },
	})
	require.NoError(t, err)
	m := all[slices.IndexFunc(all, func(m *generate.Mutant) bool { return m.Operator == "boundary" })]
	list := []*generate.Mutant{
		switched: m,
		marked:   {Mutant: m.Mutant},
		untraced: {Mutant: mutant.Mutant{Edits: []mutant.Edit{{File: "a.go", Start: 21, End: 22, Text: "2"}}}},
		named:    {Mutant: mutant.Mutant{Edits: m.Edits, Named: &mutant.Named{}}},
	}
	woven := weave.Weave(program, list, weave.Options{Avoid: func(string, int, int) bool { return false }})
	pool, err := worker.NewPool(worker.Config{Project: &gotool.Project{Root: dir}, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })

	return func() *scene {
		loaded := *program.Suites[0]
		s := &scene{run: runOn(1), suite: &suite{Suite: &loaded, tests: []int{writes, allocs, slow, apart}, whole: &worker.Result{}}}
		s.suite.reach = map[int]weave.Reach{switched: weave.Differed, marked: weave.Reached, named: weave.Reached}
		s.suite.surveyed.Do(func() {})
		s.Program, s.Mutants, s.woven, s.suites, s.start = program, list, woven, []*suite{s.suite}, s.play
		s.Pool, s.Sources = pool, map[string]string{"a.go": program.Files["a.go"].Text}
		s.LastKiller = func(*generate.Mutant) mutant.Test { return mutant.Test{} }
		s.Done = func(_ *generate.Mutant, v mutant.Verdict, b Basis) { s.done, s.basis = append(s.done, v), b }
		return s
	}
}

func (s *scene) play(_ context.Context, _ *worker.Worker, t *trial, m *subject, _ bool, _ worker.Limits) (*worker.Result, error) {
	result, build := &worker.Result{Output: worker.Output{Ends: map[string]worker.End{}}}, "built "
	if t.shows {
		build = "shown "
	} else if t.woven {
		build = "woven "
	}
	var names []string
	for _, test := range t.suite.Tests {
		if !regexp.MustCompile(t.test.Run).MatchString(test.Name) || t.test.Skip != "" && regexp.MustCompile(t.test.Skip).MatchString(test.Name) {
			continue
		}
		name := strings.TrimPrefix(test.Name, "Test")
		names, result.Ends[test.Name] = append(names, name), worker.Passed
		if m != nil && slices.Contains(s.fails, build+name) || slices.Contains(s.fails, "any "+build+name) {
			result.ExitCode, result.Failures, result.Ends[test.Name] = 1, append(result.Failures, test.Name), worker.Failed
		}
	}
	if len(names) == len(t.suite.Tests) {
		names = []string{"all"}
	}
	if slices.Contains(s.fails, "any "+build+strings.Join(names, "+")) {
		result.ExitCode = 1
	}
	if m != nil {
		s.ran = append(s.ran, build+strings.Join(names, "+"))
	}
	return result, nil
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
