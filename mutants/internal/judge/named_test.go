package judge

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestEachNamedKillerMustFail(t *testing.T) {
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
		"only by itself":  {"TestSlow", "built only Slow", "built Slow, built Writes+Slow, built all", true, mutant.Survived, nil},
		"quickly, too":    {"TestSlow", "built only Slow", "built Slow, built all, built all", false, mutant.Survived, nil},
		"it needs others": {"TestSlow", "built Slow, any built only Slow", "built Writes+Allocs+Slow, built all", false, mutant.Killed, nil},
		"it always fails": {"TestSlow", "any built only Slow, any built Writes+Allocs+Slow", "built all", false, mutant.Survived, []string{"TestSlow fails without the mutant too"}},
		"no such subtest": {"TestSlow/gone", "built Apart", "built all", false, mutant.Killed, []string{"TestSlow/gone does not exist in the packages that were tested"}},
		"there is none":   {"TestGone", "built Slow", "built all", false, mutant.Killed, []string{"TestGone does not exist in the packages that were tested"}},
	} {
		s := newScene()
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

func TestWhyANamedKillerDidNotFail(t *testing.T) {
	ended := func(ends map[string]worker.End) *worker.Result {
		return &worker.Result{Output: worker.Output{Ends: ends}}
	}
	as := func(end worker.End) *worker.Result { return ended(map[string]worker.End{"TestA/x": end}) }
	for want, results := range map[string][]*worker.Result{
		"":                                    {as(worker.Failed), as(worker.Running)},
		"passes with the mutant":              {nil, as(worker.Passed)},
		"is skipped":                          {as(worker.Skipped)},
		"does not get to run with the mutant": {ended(nil), ended(map[string]worker.End{"TestA": worker.Failed})},
	} {
		for _, result := range results {
			assert.Equal(t, want, whyNotFailed("TestA/x", as(worker.Passed), result))
		}
	}
	assert.Equal(t, "is skipped", whyNotFailed("TestA/x", as(worker.Skipped), nil))
	assert.NotEmpty(t, whyNotFailed("TestA", ended(nil), ended(map[string]worker.End{"TestA": worker.Passed})), "the process failed after it")
	assert.Empty(t, whyNotFailed("TestA", ended(nil), ended(nil)), "the process died as it started")
}

func TestANamedMutantEndsWithAnyRunThatCannotStart(t *testing.T) {
	for _, c := range []struct{ killedBy, fails string }{{"TestSlow", "built Slow"}, {"TestSlow", "built Apart"}, {"", "built Slow"}, {"", ""}} {
		for _, takes := range []time.Duration{0, time.Second} {
			everyRunMayBreak(t, func() (*scene, func() error) {
				s := newScene()
				s.suite = &suite{Suite: s.suite.Suite, tests: s.suite.tests, reach: s.suite.reach, whole: &worker.Result{Wall: takes}}
				s.suites, s.fails, s.Mutants[named].Named.KilledBy = []*suite{s.suite}, []string{c.fails}, strings.Fields(c.killedBy)
				return s, func() error { return s.judge(t.Context(), nil, named) }
			})
		}
	}
}

func TestAnUnmetKillerLeavesAVerdictThatRestsOnEverySuite(t *testing.T) {
	for killer, want := range map[string]int{"TestSlow": 1, "TestApart": 2} {
		s := newScene()
		s.fails, s.Mutants[named].Named.KilledBy = []string{"built Slow"}, []string{killer}
		s.suites = append(s.suites, &suite{Suite: &effects.Suite{Suite: &load.Suite{Package: "other"}, Traits: effects.Traits{Spawns: true}}, whole: &worker.Result{}})
		require.NoError(t, cmp.Or(s.judge(t.Context(), nil, named), s.confirmAll(t.Context())))
		assert.Len(t, s.done[0].Unmet, want-1)
		assert.Len(t, s.basis.Suites, want)
	}
}

func TestANamedKillerSparesALongSuite(t *testing.T) {
	for ran, prepare := range map[string]func(*scene){
		"built Slow":             func(*scene) {},
		"built Slow, built Slow": func(s *scene) { s.suite.ReadsVerbose = true },
		"built Slow, built all":  func(s *scene) { s.Pool.Flags, _ = gotool.ParseFlags("", []string{"-run=."}) },
	} {
		s := newScene()
		s.fails, s.suite.whole = []string{"built Slow", "built Writes"}, &worker.Result{Wall: time.Minute}
		prepare(s)
		m := s.subject(named)
		m.Named.KilledBy = []string{"TestSlow"}
		v, by, err := s.byNamedTests(t.Context(), nil, m, s.suites)
		require.NoError(t, err)
		assert.NotNil(t, by)
		assert.Equal(t, ran, strings.Join(s.ran, ", "))
		assert.Equal(t, mutant.Killed, v.Status)
		assert.Equal(t, []mutant.Test{s.suite.Tests[slow]}, v.KilledBy)
	}
}

func TestAMutantWithAJudgeOfItsOwn(t *testing.T) {
	var (
		command = mutant.Named{Command: []string{"make"}}
		tiers   = mutant.Named{Suites: []string{"unit", "soak"}}
		killer  = mutant.Named{Suites: []string{"unit"}, KilledBy: []string{"TestA"}}
		subtest = mutant.Named{Suites: []string{"unit"}, KilledBy: []string{"TestA/x"}}
	)
	const (
		missed = "control passes, mutant passes"
		killed = "control passes, mutant fails, mutant alone fails"
	)
	for _, c := range []struct {
		named mutant.Named
		runs  string
		// want is the status and what is unmet, or the error.
		want string
	}{
		{command, missed, "Survived"},
		{command, killed + ", control passes", "Killed"},
		{command, killed + ", control fails", "RuntimeError"},
		{command, "control fails, control alone passes, mutant passes", "Survived"},
		{command, "control fails, control alone fails", `the judge of , "make", fails without a mutant`},
		{command, "control breaks", errBroken.Error()},
		{command, "control passes, mutant breaks", errBroken.Error()},
		{command, "control passes, mutant is not built, mutant alone is not built", "CompileError"},
		{tiers, killed + ", control passes", "Killed"},
		{tiers, missed + ", " + killed + ", control passes", "Killed"},
		{tiers, missed + ", " + missed, "Survived"},
		{killer, killed + ", control runs, mutant exits, mutant alone exits, control passes", "Killed"},
		{killer, killed + ", control runs, mutant passes, control passes", "Killed, TestA passes with the mutant"},
		{killer, killed + ", control runs, mutant is not built, mutant alone is not built", "CompileError"},
		{killer, killed + ", control runs, mutant breaks", errBroken.Error()},
		{killer, killed + ", control breaks", errBroken.Error()},
		{subtest, killed + ", control skips, control passes", "Killed, TestA/x is skipped"},
	} {
		t.Run(c.runs, func(t *testing.T) {
			s := newScene()
			// No build is checked for an edit outside Go.
			s.Mutants = []*generate.Mutant{{Mutant: mutant.Mutant{Edits: []mutant.Edit{{File: "a.sql"}}, Named: &c.named}}}
			s.Tiers = map[string]config.Suite{"soak": {Run: "Soak"}}
			script(t, s.run, c.runs)
			if err := cmp.Or(s.judge(t.Context(), nil, 0), s.confirmAll(t.Context())); err != nil {
				assert.ErrorContains(t, err, c.want)
				return
			}
			require.Len(t, s.done, 1)
			assert.Equal(t, c.want, strings.Join(append([]string{string(s.done[0].Status)}, s.done[0].Unmet...), ", "))
			assert.Equal(t, s.done[0].Status != mutant.RuntimeError, s.basis.Everything)
		})
	}
}

func TestWhatAJudgeOfItsOwnRuns(t *testing.T) {
	s := newScene()
	s.Pool.Flags, _ = gotool.ParseFlags("", []string{"-tags=a", "-short"})
	s.Tiers = map[string]config.Suite{"soak": {Packages: []string{"./e2e"}, Run: "Soak", Flags: []string{"-x"}, Env: []string{"A=1"}}}
	var ran []worker.Command
	s.start = func(_ context.Context, _ *worker.Worker, t *trial, m *subject, _ bool, _ worker.Limits) (*worker.Result, error) {
		if m == nil {
			ran = append(ran, *t.command)
		}
		return &worker.Result{}, nil
	}
	for _, named := range []mutant.Named{{File: "sub/mutants.toml", Command: []string{"make"}}, {Suites: []string{"unit", "soak"}}, {Suites: []string{"unit"}, KilledBy: []string{"TestA/b c"}}} {
		m := s.subject(switched)
		m.Mutant = &generate.Mutant{Mutant: mutant.Mutant{Named: &named}}
		_, _, err := s.byOwnJudge(t.Context(), nil, m, nil)
		require.NoError(t, err)
	}
	root := s.Pool.Project.Root
	goTest := func(args string) []string { return strings.Fields("go test -vet=off -count=1 -tags=a " + args) }
	assert.Equal(t, []worker.Command{
		{Args: []string{"make"}, Dir: filepath.Join(root, "sub")},
		{Args: goTest("./... -test.short=true -failfast"), Dir: root},
		{Args: goTest("./e2e -test.short=true -x -run=Soak -failfast"), Dir: root, Env: []string{"A=1"}},
		{Args: goTest("./... -test.short=true -v -run=^TestA$/^b_c$"), Dir: root},
	}, ran)
}
