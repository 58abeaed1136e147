package judge

import (
	"context"
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A fake is a suite and one mutant, whose runs start no process.
type fake struct {
	t      *testing.T
	suite  *Suite
	mutant *Mutant
	deps   effects.Dependencies
	config Config
	// respond returns the result of a request, which selects the given tests.
	respond func(req runner.Request, tests []int) *runner.Result

	runs     []fakeRun
	findings []Finding
	flaky    []string
}

type fakeRun struct {
	runner.Request
	tests  []int
	failed bool
}

func testName(test int) string { return fmt.Sprint("Test", test) }

// newFake returns a suite of n sequential tests that share nothing. All of them
// reach the mutant and pass.
func newFake(t *testing.T, n int) *fake {
	f := &fake{t: t, respond: func(runner.Request, []int) *runner.Result { return passing() }}
	f.deps = effects.Dependencies{Uses: make([][]effects.Resource, n), ChangedBy: map[effects.Resource][]int{}}
	f.deps.Plain = map[token.Pos]bool{shared.Variable: true}
	f.deps.MayUse, f.deps.MayChange = make([][]effects.Resource, n), make([][]effects.Resource, n)
	s := &Suite{
		Suite: &effects.Suite{Suite: &load.Suite{Package: "p"}}, Baseline: passing(),
		PassesWoven: true, TraceComplete: true,
		Trace:        weave.Events{Coverage: weave.Coverage{0: weave.Differed}},
		Dependencies: func() effects.Dependencies { return f.deps },
		CountsAllocs: func(int) bool { return false },
	}
	for test := range n {
		s.Tests = append(s.Tests, mutant.Test{Package: "p", Name: testName(test)})
		s.Enabled = append(s.Enabled, test)
		s.Trace.Tests = append(s.Trace.Tests, weave.TestTrace{
			Start: 2*test + 1, End: 2*test + 2, Fingerprint: 1, Coverage: weave.Coverage{0: weave.Differed},
		})
	}
	source := &generate.Mutant{Mutant: mutant.Mutant{ID: "m", Operator: "negate", Edits: []mutant.Edit{{File: "a.go"}}}}
	f.suite = s
	f.mutant = &Mutant{
		Mutant: runner.NewMutant(&load.Program{}, source, 0),
		Suites: []*Suite{s}, Switched: true, Traced: true, KeepsAccesses: true,
	}
	f.config = Config{
		Concurrent: true,
		Locate:     func(name string) mutant.Test { return mutant.Test{Name: name} },
		Tried:      func(*Mutant, Feedback) {},
		Done:       func(_ *Mutant, finding Finding) { f.findings = append(f.findings, finding) },
		Flaky:      func(test mutant.Test) { f.flaky = append(f.flaky, test.Name) },
		Warn:       func(string) {},
	}
	return f
}

// shared is the variable of [fake.share].
var shared = effects.Resource{Variable: 100}

// share lets the writers change a variable, which they and the readers use.
func (f *fake) share(writers []int, readers ...int) {
	for _, test := range slices.Concat(writers, readers) {
		f.deps.MayUse[test] = append(f.deps.MayUse[test], shared)
	}
	for _, test := range writers {
		f.deps.MayChange[test] = append(f.deps.MayChange[test], shared)
	}
}

// callUnknown lets the tests call code whose effects are unknown.
func (f *fake) callUnknown(tests ...int) { f.deps.Opaque, f.deps.Lasting = tests, tests }

// A fakeAdvisor gives the same advice for every mutant. Each test takes a second.
type fakeAdvisor struct {
	slow    []int
	watches bool
}

func (fakeAdvisor) Cost(_ *Suite, tests []int) time.Duration {
	return time.Duration(len(tests)) * time.Second
}
func (a fakeAdvisor) SlowTests(_ *Suite, _ *Mutant, tests []int) []int { return common(tests, a.slow) }
func (a fakeAdvisor) Watches(*Suite, *Mutant) bool                     { return a.watches }

func passing() *runner.Result {
	r := &runner.Result{Result: &worker.Result{Wall: time.Millisecond}, Recorded: weave.Events{Endless: -1}}
	r.Ends = map[string]worker.End{}
	return r
}

// failing returns a run in which the given tests failed.
func failing(tests ...int) *runner.Result {
	r := passing()
	r.ExitCode = 1
	for _, test := range tests {
		r.Failures = append(r.Failures, testName(test))
		r.Ends[testName(test)] = worker.Failed
	}
	return r
}

func (f *fake) run(_ context.Context, req runner.Request) (*runner.Result, error) {
	topLevel, _, _ := strings.Cut(req.Run, "/")
	run, skip := regexp.MustCompile(topLevel), regexp.MustCompile(req.Skip)
	var tests []int
	for test := range f.suite.Tests {
		if run.MatchString(testName(test)) && (req.Skip == "" || !skip.MatchString(testName(test))) {
			tests = append(tests, test)
		}
	}
	result := f.respond(req, tests)
	if req.Mode == weave.Trace && result.Recorded.Tests == nil {
		result.Recorded.Tests = f.suite.Trace.Tests
	}
	for _, test := range tests {
		if req.Verbose && !result.Failed() && result.Ends[testName(test)] == "" {
			result.Ends[testName(test)] = worker.Passed
		}
	}
	f.runs = append(f.runs, fakeRun{req, tests, result.Failed()})
	return result, nil
}

// judge judges the mutant as the engine does, and returns its final verdict.
func (f *fake) judge(hints ...[]int) mutant.Verdict {
	var list []Hint
	for _, tests := range hints {
		list = append(list, Hint{Suite: f.suite, Tests: tests})
	}
	j := New(f.config)
	for again := true; again; again = len(j.Withdrawn()) > 0 {
		require.NoError(f.t, j.Try(f.t.Context(), f.run, f.mutant, list))
		require.NoError(f.t, j.Confirm(f.t.Context(), f.run, true))
	}
	require.NotEmpty(f.t, f.findings)
	return f.findings[len(f.findings)-1].Verdict
}

// mutatedRuns returns the runs that had the mutant.
func (f *fake) mutatedRuns() []fakeRun {
	return slices.DeleteFunc(slices.Clone(f.runs), func(r fakeRun) bool { return r.Mutant == nil })
}

// hasTwoControls reports whether some run failed with the mutant between two passes
// of the same Spec without it.
func (f *fake) hasTwoControls() bool {
	for i, r := range f.runs {
		isControl := func(c fakeRun) bool { return c.Mutant == nil && c.Spec == r.Spec && !c.failed }
		if r.Mutant != nil && r.failed && slices.ContainsFunc(f.runs[:i], isControl) && slices.ContainsFunc(f.runs[i:], isControl) {
			return true
		}
	}
	return false
}
