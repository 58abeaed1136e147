package judge

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func suiteOf(names ...string) *suite {
	s := &suite{Suite: &effects.Suite{Suite: &load.Suite{}}}
	for i, name := range names {
		s.Tests, s.tests = append(s.Tests, mutant.Test{Name: name}), append(s.tests, i)
	}
	return s
}

func runOn(workers int) *run {
	r := newRun(Job{Pool: &worker.Pool{Workers: make([]*worker.Worker, workers)}, Warn: func(string) {}})
	r.woven = &weave.Woven{}
	return r
}

func TestOnlyALimitMakesATimeout(t *testing.T) {
	crash := func(code int, fatal string, failures ...string) worker.Result {
		return worker.Result{Result: drain.Result{ExitCode: code}, Output: worker.Output{Fatal: fatal, Failures: failures}}
	}
	const asleep = "fatal error: all goroutines are asleep - deadlock!"
	for name, c := range map[string]struct {
		result worker.Result
		want   string
	}{
		"memory":                  {worker.Result{Result: drain.Result{OverMemory: true}}, "limit on memory"},
		"time":                    {worker.Result{OverTime: true}, "limit on time"},
		"steps":                   {worker.Result{Events: []byte{0: 3, 11: 0}}, "limit on steps"},
		"deadlock":                {crash(2, asleep), "blocked"},
		"go test's timeout":       {crash(2, "panic: test timed out after 1s"), "go test's limit"},
		"recursion":               {crash(2, "fatal error: stack overflow"), "run time's limit on memory"},
		"one huge allocation":     {crash(2, "fatal error: out of memory"), "run time's limit on memory"},
		"another fatal error":     {crash(2, "fatal error: concurrent map writes"), "^$"},
		"a test that prints that": {crash(1, asleep), "^$"},
		"a failure before it":     {crash(2, asleep, "TestA"), "^$"},
	} {
		assert.Regexp(t, c.want, runOn(1).limitMet(&trial{woven: true}, &c.result), name)
	}
}

func TestWhichFailuresMustRepeat(t *testing.T) {
	failedBy := func(name string) *worker.Result {
		return &worker.Result{Result: drain.Result{ExitCode: 1}, Output: worker.Output{Failures: []string{name}}}
	}
	for name, c := range map[string]struct {
		workers int
		prepare func(*suite)
		result  *worker.Result
		want    bool
	}{
		"by a test that it changes":      {2, func(*suite) {}, failedBy("TestDiffers/sub"), false},
		"by a test that it only reaches": {2, func(*suite) {}, failedBy("TestReaches"), false},
		"by a test that it leaves alone": {2, func(*suite) {}, failedBy("TestSame"), true},
		"by a test far from it":          {2, func(*suite) {}, failedBy("TestFar"), true},
		"beside another run":             {2, func(s *suite) { s.Shares = true }, failedBy("TestDiffers"), true},
		"with no other run":              {1, func(s *suite) { s.Shares = true }, failedBy("TestDiffers"), false},
		"in its turn":                    {2, func(s *suite) { s.Shares = true; s.serial.Store(true) }, failedBy("TestDiffers"), false},
		"in an unsteady suite":           {1, func(s *suite) { s.unsteady.Store(true) }, failedBy("TestDiffers"), true},
		"at a limit":                     {2, func(s *suite) { s.Shares = true }, &worker.Result{OverTime: true}, false},
	} {
		s := suiteOf("TestDiffers", "TestReaches", "TestSame", "TestFar")
		s.survey.Store(&survey{reachedBy: map[int][]reacher{0: {{0, weave.Differed}, {1, weave.Reached}, {2, weave.Same}}}})
		c.prepare(s)
		assert.Equal(t, c.want, runOn(c.workers).doubts(&trial{suite: s, woven: true}, &subject{}, c.result), name)
	}
	assert.True(t, runOn(1).doubts(&trial{}, &subject{}, failedBy("TestA")), "by a command")
}

func TestATrialRunsItsTestsAndNoOther(t *testing.T) {
	s := suiteOf("TestA", "TestAB", "TestB", "TestÄ", "ExampleA")
	for _, flag := range []string{"-short", "-skip=none", "-run=."} {
		r := runOn(1)
		flags, err := gotool.ParseFlags("", []string{flag})
		assert.NoError(t, err)
		r.Pool.Flags = flags
		for set := 1; set < 1<<len(s.tests); set++ {
			var want, got []int
			for _, test := range s.tests {
				if set>>test&1 != 0 {
					want = append(want, test)
				}
			}
			chosen := r.testOf(s, want)
			for test, named := range s.Tests {
				if regexp.MustCompile(chosen.Run).MatchString(named.Name) && (chosen.Skip == "" || !regexp.MustCompile(chosen.Skip).MatchString(named.Name)) {
					got = append(got, test)
				}
			}
			assert.Equal(t, want, got, flag)
			assert.False(t, flags.Has("run") && chosen.Run != "" || flags.Has("skip") && chosen.Skip != "", "it overrides %s", flag)
		}
	}
}

func TestASurvivorPassesEveryGroupThatMayNotice(t *testing.T) {
	reaching := func(reach weave.Reach, cost time.Duration) *group {
		return &group{reach: map[int]weave.Reach{0: reach}, cost: cost}
	}
	all, failed := &group{cost: 100}, &group{}
	differs, reaches, same, dear := reaching(weave.Differed, 10), reaching(weave.Reached, 20), reaching(weave.Same, 30), reaching(weave.Differed, 120)
	for name, c := range map[string]struct{ groups, want []*group }{
		"some reach it":          {[]*group{differs, same, reaches}, []*group{differs, reaches}},
		"only the suite does":    {[]*group{same}, []*group{all}},
		"one fails by itself":    {[]*group{differs, failed}, []*group{all}},
		"the whole costs less":   {[]*group{differs, dear}, []*group{all}},
		"the suite is one group": {nil, []*group{all}},
	} {
		assert.Equal(t, c.want, (&survey{all: all, groups: c.groups}).groupsFor(0), name)
	}
}

func TestAPartKeepsWhatComesBeforeItsTest(t *testing.T) {
	s := suiteOf("A", "B", "C", "D", "E", "F")
	s.brittle = map[int]bool{1: true}
	s.survey.Store(&survey{trims: map[int]trim{3: {skip: "D/slow"}}})
	g := &group{tests: []int{0, 1, 2, 3, 4}, always: []int{0, 1, 4}}
	assert.Equal(t, part{tests: []int{0, 1, 3}}, rung{s, g, 3, false}.part(false))
	assert.Equal(t, part{[]int{0, 3}, "D/slow"}, rung{s, g, 3, true}.part(true))
	assert.Equal(t, part{tests: g.always}, rung{s, g, quickTests, false}.part(false))
	assert.Equal(t, part{tests: g.tests}, rung{s, g, allTests, false}.part(false))
	assert.Equal(t, part{tests: s.tests}, rung{s, nil, allTests, false}.part(false))
}
