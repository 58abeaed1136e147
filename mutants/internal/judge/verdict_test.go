package judge

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestWhichRunsAVerdictTakes(t *testing.T) {
	var (
		plain      = func(*scene) {}
		unreached  = func(s *scene) { clear(s.suite.reach) }
		same       = func(s *scene) { s.suite.reach[switched] = weave.Same }
		compile    = func(s *scene) { s.MustCompile = true }
		unwoven    = func(s *scene) { s.suite.unwoven = true }
		brittle    = func(s *scene) { s.suite.brittle = map[int]bool{allocs: true} }
		excused    = func(s *scene) { s.suite.brittleReach = map[int]weave.Reach{} }
		inReach    = func(s *scene) { s.suite.brittleReach = map[int]weave.Reach{switched: weave.Same} }
		reads      = func(s *scene) { s.suite.opened = map[string]bool{"a.go": true} }
		spawns     = func(s *scene) { s.suite.Spawns = true }
		surveyed   = func(s *scene) { s.survey(slow) }
		grouped    = func(s *scene) { s.split() }
		mayDiffer  = func(s *scene) { s.suite.reach[switched] = weave.Reached }
		outOfReach = func(s *scene) { s.survey(slow).costs[apart] = quickBudget }
		hopeless   = func(s *scene) {
			s.tallies[s.subject(switched).tallyKey(rung{suite: s.suite, group: s.survey(slow).all, test: allTests})] = tally{tries: 99}
		}
		remembered = func(s *scene) {
			s.survey(slow, apart)
			s.LastKiller = func(*generate.Mutant) mutant.Test { return s.suite.Tests[apart] }
		}
	)
	type steps = []func(*scene)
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
		"may differ":               {switched, steps{mayDiffer}, "woven Slow", "woven all", mutant.Killed},
		"tests start programs":     {switched, steps{spawns}, "", "woven all", mutant.Survived},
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

		"a part has what comes before":  {switched, steps{remembered}, "woven Apart", "woven Writes+Allocs+Apart", mutant.Killed},
		"a part is not the whole":       {switched, steps{remembered}, "woven Slow", "woven Writes+Allocs+Apart, woven all", mutant.Killed},
		"a part that fails anyway":      {switched, steps{remembered}, "any woven Apart", "", mutant.RuntimeError},
		"a failure repeats in a part":   {switched, steps{outOfReach}, "woven Apart", "woven all, woven Writes+Allocs+Apart, woven Writes+Allocs+Apart", mutant.Killed},
		"or else in the whole":          {switched, steps{outOfReach}, "woven Apart, any woven Writes+Allocs+Apart", "woven all, woven all", mutant.Killed},
		"a whole that has never killed": {switched, steps{hopeless}, "woven Apart", "woven all, woven all", mutant.Killed},
		"a slow suite":                  {switched, steps{surveyed}, "", "woven all", mutant.Survived},
		"reached only by itself":        {switched, steps{surveyed, unreached}, "", "woven all", mutant.Survived},
		"its group":                     {switched, steps{grouped}, "", "woven Writes+Slow", mutant.Survived},
		"a build knows no groups":       {marked, steps{grouped}, "", "built all", mutant.Survived},
	} {
		s := newScene()
		for _, step := range c.prepare {
			step(s)
		}
		s.fails = strings.Split(c.fails, ", ")
		m := s.subject(c.mutant)
		if m.Generated() {
			m.build = nil // it must get one before it needs it
		}
		v, by, err := s.byTests(t.Context(), nil, m, s.suites)
		if upshotOf(false, err) == flaky {
			v.Status, err = mutant.RuntimeError, nil
		}
		require.NoError(t, err, name)
		assert.Equal(t, c.ran, strings.Join(s.ran, ", "), name)
		assert.Equal(t, c.want, v.Status, name)
		assert.Equal(t, c.want == mutant.Killed, by != nil, name)
		assert.Equal(t, strings.Contains(c.ran, "built") || strings.Contains(c.ran, "shown"), m.build != nil, name)
	}
}

func TestARunThatCannotStartIsNoVerdict(t *testing.T) {
	for _, m := range []int{switched, marked} {
		for _, runs := range []string{"mutant breaks", "mutant exits, mutant breaks"} {
			s := newScene()
			s.suite.opened = map[string]bool{"a.go": true}
			s.wholeTrial(s.suite, true).control = s.suite.whole
			script(t, s.run, runs)
			_, _, err := s.byTests(t.Context(), nil, s.subject(m), s.suites)
			assert.ErrorIs(t, err, errBroken, runs)
		}
	}
}

func TestAJudgeThatCannotBuildKillsNothing(t *testing.T) {
	r, command := runOn(1), &trial{command: &worker.Command{}, control: &worker.Result{}}
	script(t, r, "mutant is not built, mutant alone is not built, mutant is not built")
	_, by, err := r.attempt(t.Context(), nil, &subject{}, command, true)
	assert.Nil(t, by)
	assert.IsType(t, &worker.BuildError{}, err)

	tests := wovenTrial()
	_, by, err = r.attempt(t.Context(), nil, &subject{}, tests, true)
	require.NoError(t, err)
	assert.Same(t, tests, by, "a test may print anything")
}

func TestAVerdictRestsOnEverySuiteThatCouldChangeIt(t *testing.T) {
	for fails, want := range map[string]struct {
		status mutant.Status
		suites []string
	}{
		"":               {mutant.Survived, []string{"own", "reaches", "reads", "spawns"}},
		"woven Slow":     {mutant.Killed, []string{"own"}},
		"any woven Slow": {mutant.RuntimeError, []string{"own", "reaches", "reads", "spawns"}},
	} {
		s := newScene()
		s.fails, s.suite.Package = []string{fails}, "own"
		s.suite.Tests = slices.Clone(s.suite.Tests)
		s.suite.Tests[slow].Package, s.suite.whole.Inputs = "own", []worker.Input{{Name: "own"}}
		other := func(name string) *suite {
			s.suites = append(s.suites, &suite{Suite: &effects.Suite{Suite: &load.Suite{Package: name}}, whole: &worker.Result{Accesses: worker.Accesses{Inputs: []worker.Input{{Name: name}}}}})
			return s.suites[len(s.suites)-1]
		}
		other("far")
		other("reads").opened = map[string]bool{"a.go": true}
		other("spawns").Spawns = true
		other("reaches").reach = map[int]weave.Reach{switched: weave.Same}

		require.NoError(t, s.judge(t.Context(), nil, switched))
		require.NoError(t, s.confirm(t.Context(), nil, s.due(true)))
		require.Len(t, s.done, 1)
		assert.Equal(t, want.status, s.done[0].Status)
		var suites, inputs []string
		for i, suite := range s.basis.Suites {
			suites, inputs = append(suites, suite.Package), append(inputs, s.basis.Inputs[i].Name)
		}
		assert.Equal(t, want.suites, suites)
		assert.Equal(t, want.suites, inputs)
	}
}

func TestAKillInCompanyIsTriedAgainOnceThatMatters(t *testing.T) {
	s := newScene()
	s.fails = []string{"woven Slow"}
	require.NoError(t, s.judge(t.Context(), nil, switched))
	require.Empty(t, s.done)

	s.fails = nil
	s.makeSerial(s.suite, s.suite.whole)
	require.NoError(t, s.confirm(t.Context(), nil, s.due(true)))
	require.Len(t, s.done, 1)
	assert.Equal(t, mutant.Survived, s.done[0].Status)
}

func TestEveryMutantGetsOneFinalVerdict(t *testing.T) {
	var s *scene
	var tried int
	everyRunMayBreak(t, func() (*scene, func() error) {
		s, tried = newScene(), 0
		s.Mutants, s.Tried, s.fails = s.Mutants[:named], func() { tried++ }, []string{"woven Slow", "built Slow"}
		return s, func() error {
			if err := s.judgeAll(t.Context()); err != nil {
				return err
			}
			s.makeSerial(s.suite, s.suite.whole) // so each is tried, and held, again
			return s.confirmAll(t.Context())
		}
	})
	assert.Equal(t, len(s.Mutants), tried)
	assert.Len(t, s.done, len(s.Mutants))
	assert.Subset(t, s.ran, []string{"woven all", "built all"})
}

func TestAMutantEndsWithAnyRunThatCannotStart(t *testing.T) {
	for _, fails := range []string{"woven Allocs", "woven Apart"} {
		everyRunMayBreak(t, func() (*scene, func() error) {
			s := newScene()
			s.fails, s.survey(slow).costs[apart] = []string{fails}, quickBudget
			return s, func() error { return s.judge(t.Context(), nil, switched) }
		})
	}
}

func TestWhatIsSaidOfAMutantThatIsMissed(t *testing.T) {
	for _, c := range []struct {
		mutant         int
		reach          weave.Reach
		unwoven, apart bool
		want           string
	}{
		{switched, weave.Differed, false, false, "Survived: it differed and no test noticed"},
		{switched, weave.Same, false, false, "Survived: no test made it differ from the original: no test has n == m"},
		{switched, weave.Same, true, false, "Survived: the tests pass with it"},
		{switched, weave.Reached, false, false, "Survived: the tests pass with it"},
		{untraced, weave.Unreached, false, false, "Survived: the tests pass with it"},
		{untraced, weave.Unreached, false, true, "NoCoverage: no test reaches it"},
	} {
		s := newScene()
		if s.suite.reach[c.mutant], s.suite.unwoven = c.reach, c.unwoven; c.apart {
			s.suite.Files = nil
		}
		v := s.missed(s.subject(c.mutant), append(s.suites, suiteOf()))
		assert.Equal(t, c.want, string(v.Status)+": "+v.Reason)
	}
}

func TestTheLastKillersSuiteComesFirstAndNoOtherIsLost(t *testing.T) {
	s := newScene()
	for _, name := range []string{"b", "c", "d"} {
		s.suites = append(s.suites, &suite{Suite: &effects.Suite{Suite: &load.Suite{Package: name}, Traits: effects.Traits{Spawns: true}}})
	}
	s.LastKiller = func(*generate.Mutant) mutant.Test { return mutant.Test{Package: "c", Name: "TestC"} }
	assert.Equal(t, []*suite{s.suites[2], s.suite, s.suites[1], s.suites[3]}, s.concerned(s.subject(switched)))
}

func TestWhichSuitesAMutantConcerns(t *testing.T) {
	s := newScene()
	far := &effects.Suite{Suite: &load.Suite{Tests: []mutant.Test{{Name: "TestFar"}}}}
	in := func(file string, killers ...string) *generate.Mutant {
		return &generate.Mutant{Mutant: mutant.Mutant{Edits: []mutant.Edit{{File: file}}, Named: &mutant.Named{KilledBy: killers}}}
	}
	assert.True(t, Concerns(s.Program, s.suite.Suite, in("a.go")))
	assert.False(t, Concerns(s.Program, far, in("a.go", "TestSlow")))
	assert.True(t, Concerns(s.Program, far, in("a.go", "TestSlow", "TestFar/sub")))
	assert.True(t, Concerns(s.Program, far, in("a.sql")))
}

func TestOnlyTheSameRunIsAControl(t *testing.T) {
	all := []int{writes, allocs, slow, apart}
	for name, c := range map[string]struct {
		woven, unwoven bool
		part           part
		want           bool
	}{
		"the whole":          {true, false, part{tests: all}, true},
		"the whole, built":   {false, true, part{tests: all}, true},
		"on another build":   {true, true, part{tests: all}, false},
		"fewer tests":        {true, false, part{tests: all[1:]}, false},
		"without a sub-test": {false, false, part{all, "^TestSlow$/^x$"}, false},
	} {
		s := newScene()
		s.suite.whole.Wall, s.suite.unwoven = time.Minute, c.unwoven
		trial := s.trialOf(s.suite, c.woven, c.part)
		assert.Equal(t, c.want, trial.control != nil, name)
		assert.Equal(t, c.part.skip != "", trial.test.Skip == "^TestSlow$/^x$", name)
	}
}

func TestGroupsHoldEachTestOnce(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*suite)
		want    [][]int
	}{
		"all run":           {func(*suite) {}, [][]int{{writes, slow}, {apart}, {allocs}}},
		"one is skipped":    {func(s *suite) { s.tests = s.tests[1:] }, [][]int{{slow}, {apart}, {allocs}}},
		"one group is left": {func(s *suite) { s.tests = []int{writes, slow} }, nil},
		"weaving fails one": {func(s *suite) { s.brittle = map[int]bool{allocs: true} }, nil},
	} {
		s := newScene()
		c.prepare(s.suite)
		var got [][]int
		for _, g := range s.split().groups {
			got = append(got, g.tests)
		}
		assert.Equal(t, c.want, got, name)
	}

	s := newScene()
	v := &survey{costs: []time.Duration{writes: time.Second, allocs: 2, slow: time.Second, apart: 1}}
	assert.Equal(t, []int{writes, allocs, apart}, v.newGroup(s.suite, s.suite.tests).always, "the quick ones, and any that writes")
}

func TestALimitMakesATimeoutAndNoKiller(t *testing.T) {
	v, err := runOn(1).caught(t.Context(), nil, wovenTrial(), &subject{}, new(endings["spins"]))
	require.NoError(t, err)
	assert.Equal(t, mutant.Timeout, v.Status)
	assert.Empty(t, v.KilledBy)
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

func TestWhichEditsCanBreakAnotherPackage(t *testing.T) {
	f := newScene().Program.Files["a.go"]
	for text, want := range map[string]bool{"n > m": true, "package a": true, "Over": false, "[1]bool": false, "{\n": false, "m\n}": false} {
		at := strings.Index(f.Text, text)
		assert.Equal(t, want, inBodyOrImports(f, mutant.Edit{Start: at, End: at + len(text)}), text)
	}
}
