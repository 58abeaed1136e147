package judge

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// untraced forgets what the scene had staged of its suite, and has TestSlow reach the mutants.
func (s *scene) untraced() *scene {
	s.Suites, s.suites, s.reaches = []*effects.Suite{s.suite.Suite}, nil, []string{"trace Slow"}
	s.Serial = func(*load.Suite) bool { return false }
	s.Passed = func(b Basis) { s.basis = b }
	return s
}

// known words what a trace has found of the suite, and of the switched mutant in it.
func (s *scene) known() string {
	var words []string
	say := func(so bool, word string) {
		if so {
			words = append(words, word)
		}
	}
	suite := s.suites[0]
	say(suite.serial.Load(), "serial")
	say(suite.unsteady.Load(), "unsteady")
	say(suite.unwoven, "unwoven")
	for _, test := range suite.tests {
		say(suite.brittle[test], "brittle "+suite.Tests[test].Name)
	}
	say(!suite.speaksFor(s.subject(switched)), "needs a build")
	say(suite.reach[switched] == weave.Differed, "reached")
	for _, by := range suite.reachers(switched) {
		say(true, "by "+suite.Tests[by.test].Name)
	}
	if v := suite.survey.Load(); v != nil && v.groups != nil {
		for _, g := range v.groupsFor(switched) {
			say(g != v.all, "in "+suite.pattern(g.tests))
		}
	}
	return strings.Join(words, ", ")
}

func TestWhatATraceFinds(t *testing.T) {
	flag := func(arg string) func(*scene) {
		return func(s *scene) { s.Pool.Flags, _ = gotool.ParseFlags("", []string{arg}) }
	}
	reaches := func(tests ...string) func(*scene) { return func(s *scene) { s.reaches = tests } }
	var (
		two       = func(s *scene) { s.Pool.Workers = s.Pool.Workers[:2] }
		shares    = func(s *scene) { s.suite.Shares = true }
		serial    = func(s *scene) { s.Serial = func(*load.Suite) bool { return true } }
		slowTests = func(s *scene) { s.takes = map[string]time.Duration{"Slow": time.Second, "Apart": time.Second} }
		verbose   = func(s *scene) { s.suite.ReadsVerbose = true }
		compile   = func(s *scene) { s.MustCompile = true }
		skip      = func(s *scene) { s.Skip = []mutant.Test{s.suite.Tests[slow], {Package: "other", Name: "TestApart"}} }
	)
	const (
		each      = ", trace Writes, trace Allocs, trace Slow, trace Apart"
		explained = "trace all, built all alone, trace all alone"
		usual     = "reached, by TestSlow"
	)
	type steps = []func(*scene)
	for name, c := range map[string]struct {
		prepare                  steps
		fails, ran, known, warns string
	}{
		"all is well":           {nil, "", "trace all" + each, usual, ""},
		"nothing is reached":    {steps{reaches(), two, shares}, "", "trace all", "", ""},
		"a test is skipped":     {steps{skip}, "", "trace Writes+Allocs+Apart, trace Writes, trace Allocs, trace Apart", "", ""},
		"the user picks tests":  {steps{flag("-run=.")}, "", "trace all", "reached", ""},
		"it is called serial":   {steps{serial, two}, "", "trace all alone" + each, "serial, " + usual, ""},
		"it runs beside itself": {steps{two}, "", "trace all, woven all, woven all" + each, usual, ""},
		"it cannot":             {steps{two, shares}, "crowded woven Slow", "trace all, woven all, woven all, woven all alone" + each, "serial, unsteady, " + usual, "TestSlow failed and then passed alone"},
		"nor beside another":    {nil, "crowded trace Apart", explained + each, "serial, unsteady, " + usual, "TestApart failed and then passed alone"},

		"groups":                     {steps{slowTests, two}, "", "trace all, trace Writes+Slow" + each, usual + ", in ^(?:TestWrites|TestSlow)$", ""},
		"a group fails by itself":    {steps{slowTests}, "any trace Writes+Slow", "trace all, trace Writes+Slow" + each, usual, ""},
		"a group may act on -v":      {steps{slowTests, verbose}, "", "trace all, trace Writes+Slow, trace Allocs, trace Apart" + each, usual + ", in ^(?:TestWrites|TestSlow)$", ""},
		"builds are tried on it all": {steps{slowTests, compile}, "", "trace all" + each, usual, ""},

		"weaving fails the suite": {nil, "any trace all", explained + each, "unwoven, needs a build, " + usual, "the tests fail on the woven source"},
		"and the user skips some": {steps{flag("-skip=x")}, "any trace Apart", explained + each, "unwoven, brittle TestApart, needs a build, " + usual, "the tests fail on the woven source"},
		"it fails a test":         {nil, "any trace Apart", explained + ", trace Writes+Allocs+Slow alone" + each, "brittle TestApart, needs a build, " + usual, "fails TestApart, so mutants that the other tests miss"},
		"it fails the first":      {nil, "any trace Writes", explained + ", trace Allocs+Slow+Apart alone" + each, "brittle TestWrites, needs a build, " + usual, "fails TestWrites, so"},
		"and so hides another": {steps{func(s *scene) { s.reaches, s.hidden = []string{"trace Apart"}, "Apart" }}, "any trace Slow", explained + ", trace Writes+Allocs+Apart alone" + each,
			"brittle TestSlow, needs a build, reached, by TestApart", "fails TestSlow, so"},
		"and the rest too": {nil, "any trace Apart, any trace Writes+Allocs+Slow", explained + ", trace Writes+Allocs+Slow alone" + each,
			"unwoven, brittle TestApart, needs a build, " + usual, "the tests fail on the woven source"},
		"it fails a count": {nil, "any trace Allocs", explained + ", trace Writes+Slow+Apart alone, lenient Writes+Allocs" + each, "brittle TestAllocs, " + usual, "mutants in its reach"},
		"which reaches it later": {steps{reaches("lenient Allocs")}, "any trace Allocs", explained + ", trace Writes+Slow+Apart alone, lenient Writes+Allocs" + each,
			"brittle TestAllocs, needs a build, reached", "mutants in its reach"},
		"which fails even so": {nil, "any trace Allocs, any lenient Allocs", explained + ", trace Writes+Slow+Apart alone, lenient Writes+Allocs" + each,
			"brittle TestAllocs, needs a build, " + usual, "so mutants that the other tests miss"},
		"nothing is switched anyway": {steps{compile}, "any trace Allocs", explained + ", trace Writes+Slow+Apart alone" + each, "brittle TestAllocs, needs a build, " + usual, ""},
	} {
		s := newScene().untraced()
		for _, step := range c.prepare {
			step(s)
		}
		s.fails = strings.Split(c.fails, ", ")
		require.NoError(t, s.trace(t.Context()), name)
		assert.ElementsMatch(t, strings.Split(c.ran, ", "), s.unmutated, name)
		assert.Equal(t, c.known, s.known(), name)
		assert.False(t, s.suites[0].whole.Failed(), name)
		assert.Equal(t, loaded(s.suite), s.basis.Suites, name)
		assert.Equal(t, c.warns != "", len(s.warnings) == 1, name)
		assert.Contains(t, strings.Join(s.warnings, ""), c.warns, name)
	}
}

func TestNoMutantIsTriedOnTestsThatFail(t *testing.T) {
	for fails, want := range map[string]string{
		"any trace Slow, any built Slow": "the tests of example.com/m fail without a mutant (TestSlow)",
		"any trace Slow":                 "pass, but not on the woven source",
		"any woven all":                  "are flaky: they passed, and then failed without a mutant (exit status 1)",
	} {
		s := newScene().untraced()
		s.fails, s.MustSwitch, s.Pool.Workers = strings.Split(fails, ", "), true, s.Pool.Workers[:2]
		assert.ErrorContains(t, s.trace(t.Context()), want)
	}
	assert.Contains(t, runOn(1).describe(&worker.Result{Result: drain.Result{OverMemory: true}}), "--memory")
	assert.Contains(t, runOn(1).describe(&worker.Result{OverTime: true, Wall: time.Minute}), "did not end in 1m0s")
}

// A run that was passed over would look like one that reaches nothing.
func TestATraceEndsWithAnyRunThatCannotStart(t *testing.T) {
	for _, fails := range []string{"", "any trace Allocs", "crowded woven Slow"} {
		everyRunMayBreak(t, func() (*scene, func() error) {
			s := newScene().untraced()
			s.fails, s.suite.Shares, s.Pool.Workers = []string{fails}, true, s.Pool.Workers[:2]
			s.takes = map[string]time.Duration{"Slow": time.Second, "Apart": time.Second}
			return s, func() error { return s.trace(t.Context()) }
		})
	}
}

func TestEverySuiteIsTracedWhateverTheOneBeforeReaches(t *testing.T) {
	s := newScene().untraced()
	s.Suites = append([]*effects.Suite{{Suite: &load.Suite{Package: "first", Dir: "first"}}}, s.Suites...)
	require.NoError(t, s.trace(t.Context()))
	assert.Equal(t, weave.Differed, s.suites[1].reach[switched])
	assert.Equal(t, []mutant.Test{s.suite.Tests[slow]}, s.covering(switched, s.suites))
}

func TestATraceNotesWhichSourceTheTestsRead(t *testing.T) {
	s := newScene().untraced()
	from := func(file string) string { return s.Pool.Snapshot().Rel(filepath.Join(s.Pool.Project.Root, file)) }
	inputs := []worker.Input{{Name: from("a.go"), Opened: true}, {Name: from("a_test.go")}}
	s.start = func(_ context.Context, _ *worker.Worker, t *trial, _ *subject, _ bool, _ worker.Limits) (*worker.Result, error) {
		if !t.test.Log {
			return &worker.Result{}, nil
		}
		return &worker.Result{Accesses: worker.Accesses{Inputs: inputs}}, nil
	}
	require.NoError(t, s.trace(t.Context()))
	assert.Equal(t, map[string]bool{"a.go": true}, s.suites[0].opened)
	assert.Equal(t, inputs, s.basis.Inputs)
}

func TestOnlyTheSlowestSubtestsAreTrimmed(t *testing.T) {
	v := &survey{costs: []time.Duration{10 * time.Second, time.Second}, trims: map[int]trim{}}
	v.trim(0, &worker.Result{Wall: 10 * time.Second, Output: worker.Output{Took: map[string]time.Duration{
		"A": 10 * time.Second, "A/b": 4 * time.Second, "A/b/c.": 3 * time.Second, "A/d": 2 * time.Second, "A/e": time.Second / 2,
	}}})
	v.trim(1, &worker.Result{Wall: time.Second, Output: worker.Output{Took: map[string]time.Duration{"B": time.Second}}})
	assert.Equal(t, map[int]trim{0: {`^A$/^b$/^c\.$|^A$/^d$`, 5 * time.Second}}, v.trims)
}
