// Package profile runs the tests without a mutant. It returns facts for package
// judge, and costs for package plan.
package profile

import (
	"context"
	"go/ast"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Profiler measures suites. Its functions may be called concurrently.
type Profiler struct {
	Each  runner.EachFunc
	Flags gotool.Flags
	// Skip lists tests that are left out of every run.
	Skip []mutant.Test
	// Serial reports whether the user has said that a suite's runs must not overlap.
	Serial func(*load.Suite) bool
	// Independent reports whether the user has said that they cannot affect each other.
	Independent func(*load.Suite) bool
	// Memory limits each run, unless it is zero.
	Memory int64
	// Concurrent is set if runs with mutants will overlap.
	Concurrent bool
	// Processors is the number of runs that can compute at the same time.
	Processors int
	// HasPrivateNetworks reports whether a run can have a network of its own.
	HasPrivateNetworks func() bool
	// Woven is the source that the suites are built from. If it is nil, no process is reused.
	Woven *weave.Woven
	// MustSwitch makes it an error if a suite passes only on the plain build.
	MustSwitch bool
	// Generated reports whether the mutant with the given index is a generated one.
	Generated func(mutant int) bool
	// Sources lists the files of the mutants that a trace could settle without a run.
	// If it is empty, every mutant gets its own build anyway.
	Sources []string
	// SourceName returns the name of the project's file that a test has read.
	SourceName func(worker.Input) string

	// Passed is called for each suite that passes.
	Passed func(*judge.Suite)
	Warn   func(message string)
}

// Measure returns the facts of the suites, in the same order. It is an error if a
// suite fails without a mutant.
func (p *Profiler) Measure(ctx context.Context, suites []*effects.Suite) ([]*judge.Suite, error) {
	all := make([]*judge.Suite, len(suites))
	for i, suite := range suites {
		all[i] = p.newSuite(suite)
	}
	// A large suite is likely to be slow, and should not be the last to start.
	slowFirst := slices.SortedStableFunc(slices.Values(all), func(a, b *judge.Suite) int { return size(b) - size(a) })
	early := make([]*earlyRun, len(suites))
	for i := range early {
		early[i] = newEarlyRun()
	}
	// A worker gets to the early runs only once no suite is left to trace.
	err := p.Each(ctx, 2*len(suites), func(ctx context.Context, run runner.Func, i int) error {
		if i >= len(suites) {
			early[i-len(suites)].serve(ctx, run)
			return nil
		}
		defer early[i].stopOffers()
		return p.measure(ctx, run, slowFirst[i], early[i])
	})
	for i := 0; i < len(all) && err == nil; i++ {
		err = p.checkConcurrent(ctx, all[i])
	}
	return all, err
}

// measure finds the facts of one suite.
func (p *Profiler) measure(ctx context.Context, run runner.Func, s *judge.Suite, early *earlyRun) (err error) {
	if s.Baseline, err = p.firstTrace(ctx, run, s, early); err != nil {
		return err
	}
	s.Trace, s.PassesWoven, s.TraceComplete = s.Baseline.Recorded, true, true
	if s.Baseline.Failed() {
		if err := p.diagnose(ctx, run, s); err != nil {
			return err
		}
	}
	s.SharesOutside = s.Shares(s.Baseline)
	p.Passed(s)
	if err := p.tryPrivateNetwork(ctx, early.reusingResult(run), s); err != nil {
		return err
	}
	if err := p.timeUntraced(ctx, early.reusingResult(run), s); err != nil {
		return err
	}
	p.findReusable(s)
	return p.findOpened(ctx, run, s)
}

// firstTrace traces the whole suite, and watches its variables unless that crashes it.
func (p *Profiler) firstTrace(
	ctx context.Context, run runner.Func, s *judge.Suite, early *earlyRun,
) (*runner.Result, error) {
	watching := p.trace(s, s.Enabled)
	watching.Mode = weave.TraceAndWatch
	first := watching
	first.Progress = p.offerEarlyRun(s, early)
	result, err := run(ctx, first)
	if err != nil {
		return nil, err
	}
	early.wait(result)
	if shared := early.mayHaveShared(result); shared || early.taken != nil && result.Failed() {
		// Only a trace that runs by itself shows what go test would see.
		disturbed := result
		early.taken = nil
		if result, err = run(ctx, watching); err != nil {
			return nil, err
		}
		if !shared && !result.Failed() && !disturbed.Recorded.Interrupted {
			s.FailedByChance = disturbed
		}
	}
	if result.Recorded.Interrupted {
		return run(ctx, p.trace(s, s.Enabled))
	}
	return result, nil
}

// secondRunLimit returns the limit on the time of a suite's second run, given its first trace.
func secondRunLimit(trace *runner.Result) time.Duration { return 2*time.Second + 3*trace.Wall }

// size returns the length of a suite's test files.
func size(s *judge.Suite) (bytes int) {
	for f := range s.Files {
		if f.IsTest() {
			bytes += len(f.Text)
		}
	}
	return bytes
}

func hasTestMain(s *effects.Suite) bool {
	for f := range s.Files {
		if slices.ContainsFunc(f.Syntax.Decls, func(d ast.Decl) bool { return syntax.RunsTests(d) }) {
			return true
		}
	}
	return false
}

func (p *Profiler) newSuite(suite *effects.Suite) *judge.Suite {
	s := &judge.Suite{
		Suite:        suite,
		NoTestMain:   !hasTestMain(suite),
		Shuffled:     p.Flags.Has("shuffle"),
		Dependencies: suite.Dependencies,
		CountsAllocs: suite.CountsAllocs,
		Serial:       p.Serial(suite.Suite),
		Independent:  p.Independent(suite.Suite),
	}
	for i, test := range suite.Tests {
		isTest := func(t mutant.Test) bool { return t.Package == test.Package && t.Name == test.Name }
		if !slices.ContainsFunc(p.Skip, isTest) {
			s.Enabled = append(s.Enabled, i)
		}
	}
	return s
}

// request returns the request for a run of tests on the woven build.
func (p *Profiler) request(s *judge.Suite, tests []int) runner.Request {
	req := runner.Request{
		Spec:   runner.Select(s.Suite, p.Flags, tests),
		Limits: worker.Limits{Time: runner.DefaultTimeout, Memory: p.Memory},
		Serial: s.Serial, PrivateNetwork: s.PrivateNetwork, Log: true,
	}
	req.Woven = true
	return req
}

// trace returns the request for a traced run of tests.
func (p *Profiler) trace(s *judge.Suite, tests []int) runner.Request {
	req := p.request(s, tests)
	req.Mode = weave.Trace
	if s.Spawns {
		req.Watch.Files = p.Sources
	}
	return req
}

// findOpened finds the source files that the suite reads as text. Those files must
// have the mutant in them, even if the mutated code never runs.
func (p *Profiler) findOpened(ctx context.Context, run runner.Func, s *judge.Suite) error {
	s.Opened = map[string]bool{}
	for _, in := range s.Baseline.Inputs {
		if in.Opened && !in.Env {
			s.Opened[p.SourceName(in)] = true
		}
	}
	read := s.Baseline.Read
	if s.Baseline.Spawned && !s.Spawns {
		read = p.Sources // nobody expected a child process, so it was not watched
	} else if len(read) > 0 && s.PassesWoven {
		// A child process has read these files. If that was only the go command, it
		// built the woven source, and so its programs obey the switch.
		req := p.request(s, s.Switchable(s.Enabled))
		req.SourceOnDisk, req.Watch = true, worker.Watch{Files: read, ExceptByGo: true}
		result, err := run(ctx, req)
		if err != nil {
			return err
		}
		if !result.Failed() {
			read = result.Read
		}
	}
	for _, file := range read {
		s.Opened[file] = true
	}
	return nil
}
