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

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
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
	// fails lists the tests that notice the mutant, as "woven Slow", and ran
	// what has been run with it.
	fails, ran []string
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

	return func() *scene {
		loaded := *program.Suites[0]
		s := &scene{run: runOn(1), suite: &suite{Suite: &loaded, tests: []int{writes, allocs, slow, apart}, whole: &worker.Result{}}}
		s.suite.reach = map[int]weave.Reach{switched: weave.Differed, marked: weave.Reached, named: weave.Reached}
		s.suite.surveyed.Do(func() {})
		s.Program, s.Mutants, s.woven, s.suites, s.start = program, list, woven, []*suite{s.suite}, s.play
		s.LastKiller = func(*generate.Mutant) mutant.Test { return mutant.Test{} }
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
		if m != nil && slices.Contains(s.fails, build+name) {
			result.ExitCode, result.Failures, result.Ends[test.Name] = 1, append(result.Failures, test.Name), worker.Failed
		}
	}
	if len(names) == len(t.suite.Tests) {
		names = []string{"all"}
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

func (s *scene) subject(m int) *subject {
	return &subject{Mutant: s.Mutants[m], index: m, build: &worker.Build{}}
}

func TestWhichRunsAVerdictTakes(t *testing.T) {
	var (
		plain     = func(*scene) {}
		unreached = func(s *scene) { clear(s.suite.reach) }
		same      = func(s *scene) { s.suite.reach[switched] = weave.Same }
		compile   = func(s *scene) { s.MustCompile = true }
		unwoven   = func(s *scene) { s.suite.unwoven = true }
		brittle   = func(s *scene) { s.suite.brittle = map[int]bool{allocs: true} }
		excused   = func(s *scene) { s.suite.brittleReach = map[int]weave.Reach{} }
		inReach   = func(s *scene) { s.suite.brittleReach = map[int]weave.Reach{switched: weave.Same} }
		reads     = func(s *scene) { s.suite.opened = map[string]bool{"a.go": true} }
		spawns    = func(s *scene) { s.suite.Spawns = true }
		surveyed  = func(s *scene) { s.survey(slow) }
		grouped   = func(s *scene) {
			v := s.survey(slow)
			v.groups = v.split(s.suite)
			for _, g := range v.groups {
				if g.reach = (map[int]weave.Reach{}); has(g.tests, slow) {
					g.reach = s.suite.reach
				}
			}
		}
		remembered = func(s *scene) {
			s.survey(slow, apart)
			s.LastKiller = func(*generate.Mutant) mutant.Test { return s.suite.Tests[apart] }
		}
	)
	type steps = []func(*scene)
	stage := scenes(t)
	for name, c := range map[string]struct {
		mutant     int
		prepare    steps
		fails, ran string
		want       mutant.Status
	}{
		"killed":                   {switched, steps{plain}, "woven Slow", "woven all", mutant.Killed},
		"missed":                   {switched, steps{plain}, "", "woven all", mutant.Survived},
		"unreached":                {switched, steps{unreached}, "", "", mutant.NoCoverage},
		"never differs":            {switched, steps{same}, "", "", mutant.Survived},
		"the compile engine":       {switched, steps{compile, unreached}, "built Slow", "built all", mutant.Killed},
		"needs a build":            {marked, steps{plain}, "built Slow", "built all", mutant.Killed},
		"needs one, unreached":     {marked, steps{unreached}, "", "", mutant.NoCoverage},
		"cannot be traced":         {untraced, steps{unreached}, "", "built all", mutant.Survived},
		"named, unreached":         {named, steps{unreached}, "built Slow", "built all", mutant.Killed},
		"weaving fails the suite":  {switched, steps{unwoven}, "built Slow", "built all", mutant.Killed},
		"and so its trace is void": {marked, steps{unwoven, unreached}, "", "built all", mutant.Survived},

		"weaving fails a test":      {switched, steps{brittle}, "built Allocs", "woven Writes+Slow+Apart, built all", mutant.Killed},
		"but another kills":         {switched, steps{brittle}, "woven Slow", "woven Writes+Slow+Apart", mutant.Killed},
		"but it is out of reach":    {switched, steps{brittle, excused}, "", "woven Writes+Slow+Apart", mutant.Survived},
		"and it is in reach":        {switched, steps{brittle, inReach}, "", "woven Writes+Slow+Apart, built all", mutant.Survived},
		"weaving adds allocations":  {switched, steps{plain}, "woven Allocs", "woven all, woven Writes+Slow+Apart, built all", mutant.Survived},
		"the mutant adds them":      {switched, steps{plain}, "woven Allocs, built Allocs", "woven all, woven Writes+Slow+Apart, built all", mutant.Killed},
		"another test notices, too": {switched, steps{plain}, "woven Allocs, woven Slow", "woven all, woven Writes+Slow+Apart", mutant.Killed},

		"a test reads the source":   {switched, steps{reads, unreached}, "shown Slow", "shown all", mutant.Killed},
		"after the others":          {switched, steps{reads}, "", "woven all, shown all", mutant.Survived},
		"unless they kill":          {switched, steps{reads}, "woven Slow", "woven all", mutant.Killed},
		"it may build the source":   {switched, steps{reads, spawns, unreached}, "built Slow", "built all", mutant.Killed},
		"it reads a mutant's build": {marked, steps{reads, unreached}, "built Slow", "built all", mutant.Killed},

		"a part has what comes before": {switched, steps{remembered}, "woven Apart", "woven Writes+Allocs+Apart", mutant.Killed},
		"a part is not the whole":      {switched, steps{remembered}, "woven Slow", "woven Writes+Allocs+Apart, woven all", mutant.Killed},
		"a slow suite":                 {switched, steps{surveyed}, "", "woven all", mutant.Survived},
		"reached only by itself":       {switched, steps{surveyed, unreached}, "", "woven all", mutant.Survived},
		"its group":                    {switched, steps{grouped}, "", "woven Writes+Slow", mutant.Survived},
		"a build knows no groups":      {marked, steps{grouped}, "", "built all", mutant.Survived},
	} {
		s := stage()
		for _, step := range c.prepare {
			step(s)
		}
		s.fails = strings.Split(c.fails, ", ")
		v, by, err := s.byTests(t.Context(), nil, s.subject(c.mutant), s.suites)
		require.NoError(t, err, name)
		assert.Equal(t, c.ran, strings.Join(s.ran, ", "), name)
		assert.Equal(t, c.want, v.Status, name)
		assert.Equal(t, c.want == mutant.Killed, by != nil, name)
	}
}

func TestAKillInAQuietCrashNamesItsTest(t *testing.T) {
	r, quiet := runOn(1), wovenTrial()
	r.start = func(_ context.Context, _ *worker.Worker, loud *trial, _ *subject, _ bool, _ worker.Limits) (*worker.Result, error) {
		assert.True(t, loud.test.Verbose && loud.woven)
		return &worker.Result{Output: worker.Output{Ends: map[string]worker.End{"TestA": worker.Running}}}, nil
	}
	v, err := r.caught(t.Context(), nil, quiet, &subject{}, new(endings["exits"]))
	require.NoError(t, err)
	assert.Equal(t, mutant.Verdict{Status: mutant.Killed, Reason: "exit status 3", KilledBy: quiet.suite.Tests}, v)
}

func TestEachNamedKillerMustFail(t *testing.T) {
	stage := scenes(t)
	for name, c := range map[string]struct {
		killedBy, fails, ran string
		slow                 bool
		want                 mutant.Status
		unmet                []string
	}{
		"it does":         {"TestSlow", "built Slow", "built Slow, built all", false, mutant.Killed, nil},
		"in a slow suite": {"TestSlow", "built Slow", "built Slow, built Writes+Slow", true, mutant.Killed, nil},
		"another does":    {"TestSlow", "built Apart", "built Slow, built all", false, mutant.Killed, []string{"TestSlow passes with the mutant"}},
		"one of two does": {"TestSlow TestApart", "built Apart", "built Slow, built Apart, built all", false, mutant.Killed, []string{"TestSlow passes with the mutant"}},
		"none does":       {"TestSlow", "", "built Slow, built all", false, mutant.Survived, []string{"TestSlow passes with the mutant"}},
		"there is none":   {"TestGone", "built Slow", "built all", false, mutant.Killed, []string{"TestGone does not exist in the packages that were tested"}},
	} {
		s := stage()
		if s.fails = strings.Split(c.fails, ", "); c.slow {
			s.survey()
		}
		m := s.subject(named)
		m.Named.KilledBy = strings.Fields(c.killedBy)
		v, by, err := s.byNamedTests(t.Context(), nil, m, s.suites)
		require.NoError(t, err, name)
		assert.Equal(t, c.ran, strings.Join(s.ran, ", "), name)
		assert.Equal(t, c.want, v.Status, name)
		assert.Equal(t, c.want == mutant.Killed, by != nil, name)
		assert.Equal(t, c.unmet, v.Unmet, name)
	}
}

func TestWhichEditsCanBreakAnotherPackage(t *testing.T) {
	f := scenes(t)().Program.Files["a.go"]
	for text, want := range map[string]bool{"n > m": true, "package a": true, "Over": false, "[1]bool": false, "{\n": false, "m\n}": false} {
		at := strings.Index(f.Text, text)
		assert.Equal(t, want, inBodyOrImports(f, mutant.Edit{Start: at, End: at + len(text)}), text)
	}
}
