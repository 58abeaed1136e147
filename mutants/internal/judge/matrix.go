package judge

import (
	"context"
	"errors"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Column is one top-level test in the kill matrix. The test always runs by itself,
// in a process of its own, so that its result does not depend on any other test.
type Column struct {
	suite *Suite
	// tests has two elements if the external test package has a test with the same name.
	tests []int
	spec  runner.Spec
	// coverage is what the test reaches when it runs by itself, or nil if that is
	// unknown. It can be more than in a full run, where another test may fill a cache first.
	coverage weave.Coverage
	// switchable is set if the test behaves on the woven build as on the plain one.
	switchable bool

	mu       sync.Mutex
	excluded bool
	// failed holds the controls of the runs that failed with a mutant.
	failed map[*control]bool
}

// Test returns the column's test.
func (c *Column) Test() mutant.Test { return c.suite.Tests[c.tests[0]] }

// Excluded reports whether the test has failed or was skipped without a mutant.
// All its cells are then void, including those that [Judge.Row] has already returned.
func (c *Column) Excluded() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.excluded
}

func (c *Column) exclude() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.excluded = true
}

// Columns returns a column for each enabled test of s.
func (j *Judge) Columns(s *Suite) []*Column {
	var columns []*Column
	for _, test := range s.Enabled {
		if tests := s.TestsNamed(s.Tests[test].Name); tests[0] == test {
			spec := runner.Select(s.Suite, j.Flags, tests)
			columns = append(columns, &Column{suite: s, tests: tests, spec: spec, failed: map[*control]bool{}})
		}
	}
	return columns
}

// Prepare runs the test of c without a mutant. It finds out whether the test passes
// by itself, and what it reaches. It must be called before [Judge.Row].
func (j *Judge) Prepare(ctx context.Context, run runner.Func, c *Column) error {
	s := c.suite
	req := j.request(&control{spec: c.spec, suite: s}, nil)
	if s.PassesWoven && !j.Reference {
		failsWoven := has(s.FailsWoven, c.tests[0])
		trace := req
		trace.Woven, trace.Mode = true, weave.Trace
		if failsWoven {
			trace.Mode = weave.SkipAssertions
		}
		result, err := run(ctx, trace)
		if err != nil {
			return err
		}
		if !result.Failed() {
			c.coverage = result.Recorded.Coverage
			c.switchable = !failsWoven && !s.CountsAllocs(c.tests[0])
		}
	}
	// Only a verbose run tells a test that passes from one that is skipped.
	req.Woven, req.Verbose, req.Log = c.switchable, true, j.Log
	result, err := run(ctx, req)
	if err != nil {
		return err
	}
	c.excluded = result.Failed() || result.Ends[c.Test().Name] != worker.Passed
	return nil
}

// Row runs with m each of the columns' tests that may notice it. The verdict is the
// one that m already has. Row takes no hints, and does not call Done.
func (j *Judge) Row(
	ctx context.Context, run runner.Func, m *Mutant, verdict mutant.Verdict, columns []*Column,
) (killers, unknown []*Column, err error) {
	a := &attempt{Judge: j, ctx: ctx, run: run, mutant: m}
	for _, c := range columns {
		if c.Excluded() || c.cannotNotice(m) {
			continue
		}
		result := inconclusive
		if !verdict.Flaky {
			result, err = a.cell(c, verdict.Status)
		}
		if _, noVerdict := errors.AsType[*noVerdictError](err); err != nil && !noVerdict {
			return nil, nil, err
		}
		switch result {
		case killed:
			killers = append(killers, c)
		case inconclusive:
			unknown = append(unknown, c)
		case passed:
		}
	}
	return killers, unknown, nil
}

// cannotNotice reports whether the trace proves that the test runs the same with m as without.
func (c *Column) cannotNotice(m *Mutant) bool {
	return c.coverage != nil && m.Generated() && m.Traced && !c.suite.Reads(m) && c.coverage[m.Index] < weave.Reached
}

// cell runs the test of a column with the mutant, which has the given status.
// It repeats a failure only if there is a reason to doubt it.
func (a *attempt) cell(column *Column, status mutant.Status) (outcome, error) {
	m, s, spec := a.mutant, column.suite, column.spec
	spec.FailFast = !s.NestsTests
	spec.Woven = column.switchable && m.Generated() && m.Switched
	spec.SourceOnDisk = spec.Woven && s.Reads(m)
	c := a.controls.of(s, column.tests, spec)
	if usable, err := a.passesUnmutated(a.ctx, a.run, c); !usable {
		column.exclude()
		return inconclusive, err
	}
	result, err := a.start(a.request(c, m))
	if err != nil {
		return inconclusive, err
	}
	if !result.Failed() {
		return passed, nil
	}
	column.mu.Lock()
	column.failed[c] = true
	column.mu.Unlock()
	if status.Missed() || m.Erratic || s.SharesOutside || result.OverTime || machineMayBeToBlame(c, result) {
		f := failure{attempt: a, first: result}
		if last, err := f.failsAgain(c, f.repeatsNeeded(c)); last == nil {
			return inconclusive, err
		}
	}
	return killed, nil
}

// Recheck runs the controls of the column's failures once more, and excludes the
// test if one of them fails. It must be called after the last call of [Judge.Row].
func (j *Judge) Recheck(ctx context.Context, run runner.Func, column *Column) error {
	for c := range column.failed {
		result, err := run(ctx, j.request(c, nil))
		if err != nil {
			return err
		}
		if result.Failed() {
			column.exclude()
		}
	}
	return nil
}
