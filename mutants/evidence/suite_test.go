package evidence

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

type ends = map[string]worker.End

// scripted returns a runner of tests that do what their names say. It produces
// results, such as flaky ones, that real tests do not give on demand.
func scripted(names ...string) *suiteRunner {
	r := &suiteRunner{suite: &effects.Suite{Suite: &load.Suite{}}}
	for _, name := range names {
		r.suite.Tests = append(r.suite.Tests, mutant.Test{Name: name})
	}
	runs := 0
	r.start = func(spec runner.Spec) (*worker.Result, error) {
		runs++
		selected := func(name string) bool {
			return regexp.MustCompile(spec.Run).MatchString(name) && (spec.Skip == "" || !regexp.MustCompile(spec.Skip).MatchString(name))
		}
		result := &worker.Result{Output: worker.Output{Ends: ends{}}}
		if slices.Contains(names, "HasABrokenMain") {
			result.ExitCode = 1
		}
		for _, name := range names {
			if !selected(name) {
				continue
			}
			end := worker.Passed
			switch {
			case name == "Fails", name == "Panics", name == "FailsOnce" && runs == 1, name == "FailsAfterOthers" && len(result.Ends) > 0:
				end, result.ExitCode = worker.Failed, 1
			case name == "Exits", name == "Waits" && selected("Exits"):
				end, result.ExitCode = worker.Running, 1
			case name == "Skips":
				end = worker.Skipped
			case name == "Leaks":
				result.ExitCode = 1
			}
			result.Ends[name] = end
			if name == "Panics" || name == "Exits" {
				break
			}
		}
		return result, nil
	}
	return r
}

func TestEachGoesOn(t *testing.T) {
	r := scripted("Fails", "Panics", "Waits", "Exits", "Passes")
	got, err := r.each(testNames(r.suite.Suite))
	require.NoError(t, err)
	assert.Equal(t, ends{"Fails": worker.Failed, "Panics": worker.Failed, "Waits": worker.Passed, "Exits": worker.Failed, "Passes": worker.Passed}, got.ends)
	assert.False(t, got.broken)

	r = scripted("Fails", "Exits")
	got, err = r.each(testNames(r.suite.Suite))
	require.NoError(t, err)
	assert.Equal(t, ends{"Fails": worker.Failed, "Exits": worker.Failed}, got.ends)
	assert.False(t, got.broken)
}

// newBaseRun returns a run of tests that are all new and pass on the head.
func newBaseRun(tests string) baseRun {
	tr := baseRun{suiteRunner: scripted(strings.Fields(tests)...), source: delta.NewSuite(nil), head: &results{ends: ends{}}, altered: map[string]bool{}}
	for name := range strings.FieldsSeq(tests) {
		tr.head.ends[name], tr.altered[name] = worker.Passed, true
	}
	return tr
}

func onBase(t *testing.T, tr baseRun) (got []OnBase) {
	found, err := tr.run()
	require.NoError(t, err)
	for _, test := range found {
		got = append(got, test.OnBase)
	}
	return got
}

var reds = map[string][]OnBase{
	"Passes Fails":            {Pass, Fail},
	"Passes FailsOnce":        {Pass, Pass},
	"Passes FailsAfterOthers": {Pass, Fail},
	"Passes Leaks":            {Pass, Fail},
	"Passes Skips":            {Pass, Skip},
	"Passes HasABrokenMain":   {Skip, Skip},
}

func TestATestThatWasCutShortByAnotherIsNotBlamed(t *testing.T) {
	all := &results{ends: ends{}, output: map[string]string{}}
	run := &worker.Result{Output: worker.Output{Ends: ends{"Panics": worker.Failed, "Waits": worker.Running, "Waits/sub": worker.Running}}}
	run.ExitCode = 2
	assert.Equal(t, [][]string{{"Waits"}}, all.add([]string{"Panics", "Waits"}, run))
	assert.Equal(t, ends{"Panics": worker.Failed}, all.ends)
}

func TestOnlyWhatRepeatsIsRed(t *testing.T) {
	for tests, want := range reds {
		assert.Equal(t, want, onBase(t, newBaseRun(tests)), tests)
	}
}

func TestARunThatCannotStartMakesNoTestRed(t *testing.T) {
	broken := errors.New("it did not start")
	for tests := range reds {
		for n := 1; ; n++ {
			tr, runs := newBaseRun(tests), 0
			start := tr.start
			tr.start = func(spec runner.Spec) (*worker.Result, error) {
				runs++
				if runs == n {
					return nil, broken
				}
				return start(spec)
			}
			_, err := tr.run()
			if runs < n {
				break
			}
			require.ErrorIs(t, err, broken, "run %d of %s", n, tests)
		}
	}
}

func TestWhichFailuresOnTheBaseProveNothing(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*baseRun)
		want    []OnBase
	}{
		"it fails on the head too":   {func(tr *baseRun) { tr.head.ends["Fails"] = worker.Failed }, []OnBase{Pass}},
		"it did not run on the head": {func(tr *baseRun) { delete(tr.head.ends, "Fails") }, []OnBase{Pass}},
		"it does not build":          {func(tr *baseRun) { tr.unbuilt = map[string]string{"Fails": "undefined"} }, []OnBase{Build, Pass}},
		"its set-up does not build": {func(tr *baseRun) {
			tr.source = delta.NewSuite(map[string]string{"a_test.go": "package a\nfunc init() {}"})
			tr.source.Drop("a_test.go:2:1: undefined")
		}, []OnBase{Build, Pass}},
		"an old test is red too, and comes last": {func(tr *baseRun) { delete(tr.altered, "Fails") }, []OnBase{Pass, Fail}},
		"an old test that passes is not listed":  {func(tr *baseRun) { delete(tr.altered, "Passes") }, []OnBase{Fail}},
	} {
		tr := newBaseRun("Fails Passes")
		c.prepare(&tr)
		assert.Equal(t, c.want, onBase(t, tr), name)
	}
}

func TestOnlyTheChosenTestsRunAndTheUsersPatternStands(t *testing.T) {
	type patterns struct{ run, skip string }
	for _, c := range []struct {
		usersRun, hasMore bool
		tests             string
		want              patterns
	}{
		{false, false, "A B", patterns{}},
		{false, false, "A", patterns{run: "^(?:A)$"}},
		{false, true, "A B", patterns{run: "^(?:A|B)$"}},
		{true, true, "A B", patterns{}},
		{true, false, "A", patterns{skip: "^(?:B)$"}},
	} {
		r := scripted("A", "B")
		var got patterns
		if c.usersRun {
			r.flags, _ = gotool.ParseFlags("-run=.", nil)
		}
		r.hasMore = c.hasMore
		r.start = func(spec runner.Spec) (*worker.Result, error) {
			got = patterns{spec.Run, spec.Skip}
			return &worker.Result{}, nil
		}
		_, err := r.only(strings.Fields(c.tests))
		require.NoError(t, err)
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestSkippedOnTheHeadIsNotRed(t *testing.T) {
	tr := baseRun{suiteRunner: scripted("Fails"), source: delta.NewSuite(nil), head: &results{ends: ends{"Fails": worker.Skipped}}, altered: map[string]bool{"Fails": true}}
	found, err := tr.run()
	require.NoError(t, err)
	assert.Equal(t, []Test{{Name: "Fails", OnBase: Skip, Output: "it is skipped on the head"}}, found)
}

func TestOldFailureHidesNoNewSubtest(t *testing.T) {
	head := &results{ends: ends{"T": worker.Failed, "T/old": worker.Failed, "T/new": worker.Failed, "T/new/deep": worker.Failed, "T/ok": worker.Passed}}
	base := &results{ends: ends{"T": worker.Failed, "T/old": worker.Failed, "T/new": worker.Passed}}
	assert.Equal(t, []Test{{Name: "T", OnBase: Fail}, {Name: "T/new", OnBase: Pass}}, compareFailure("T", head, base, Absent))
	assert.Equal(t, []Test{{Name: "T", OnBase: Fail}}, compareFailure("T", head, head, Absent))
	assert.Equal(t, []Test{{Name: "T", OnBase: Absent}}, compareFailure("T", head, &results{}, Absent))
}

func TestAFailureIsOldOnlyIfTheSameThingFailedOnTheBase(t *testing.T) {
	head := &results{ends: ends{"T": worker.Failed, "T/sub": worker.Failed, "TOther": worker.Failed}}
	for _, c := range []struct {
		name string
		base results
		want OnBase
	}{
		{"T", results{ends: ends{"T": worker.Skipped}}, Skip},
		{"T", results{ends: ends{"T": worker.Passed}, broken: true}, Pass},
		{"T", results{ends: ends{}, broken: true}, Build},
		{"", results{ends: ends{}, broken: true}, Fail},
		{"", results{ends: ends{}}, Pass},
		{"", results{}, Build},
	} {
		assert.Equal(t, []Test{{Name: c.name, OnBase: c.want}}, compareFailure(c.name, head, &c.base, Build), "%+v", c)
	}
}
