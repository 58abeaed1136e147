package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// diagnose finds out why the first trace of a suite failed. The tests may be broken,
// another suite may have been in the way, or weaving may have changed what a test sees.
func (p *Profiler) diagnose(ctx context.Context, run runner.Func, s *judge.Suite) error {
	alone := func(req runner.Request) (*runner.Result, error) {
		req.Exclusive = true
		return run(ctx, req)
	}
	req := p.trace(s, s.Enabled)
	req.Woven = false
	plain, err := alone(req)
	if err != nil {
		return err
	}
	if plain.Failed() {
		return fmt.Errorf("the tests of %s fail without a mutant%s%s", s.Package, plain.Describe(), howToSkip(s, plain))
	}
	woven, err := alone(p.trace(s, s.Enabled))
	if err != nil {
		return err
	}
	s.Trace = woven.Recorded
	if !woven.Failed() {
		if !woven.Shares() {
			s.FailedByChance = s.Baseline // no other run can have been in the way
		} else if !s.Serial {
			p.Warn(judge.SerialWarning(s, s.Baseline))
			s.Serial = true
		}
		s.Baseline = woven
		return nil
	}
	if p.MustSwitch {
		return fmt.Errorf("the tests of %s pass, but not on the woven source, so use --engine auto%s",
			s.Package, woven.Describe())
	}
	s.Baseline, s.PassesWoven, s.TraceComplete = plain, false, false
	if err := p.findFailsWoven(s, woven, alone); err != nil {
		return err
	}
	if s.PassesWoven && !slices.ContainsFunc(s.FailsWoven, func(test int) bool { return !s.CountsAllocs(test) }) {
		// With their assertions skipped, these tests run to the end and show all that they reach.
		req := p.trace(s, s.Enabled)
		req.Mode = weave.SkipAssertions
		complete, err := run(ctx, req)
		if err != nil {
			return err
		}
		if !complete.Failed() {
			s.Trace, s.TraceComplete = complete.Recorded, true
		}
	}
	if len(p.Sources) > 0 {
		p.Warn(fallbackWarning(s))
	}
	return nil
}

// howToSkip returns a line that says how to go on without the tests that failed, or "".
func howToSkip(s *judge.Suite, failed *runner.Result) string {
	var names []string
	for _, name := range failed.Failures {
		for _, test := range s.TestsNamed(name) {
			names = append(names, s.Tests[test].Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return "\nto go on without the tests that fail, add " + runner.SkipFlag(slices.Compact(names)...)
}

// findFailsWoven leaves out the tests that fail on the woven build, until the others
// pass. Most often there is one such test, and it counts allocations.
func (p *Profiler) findFailsWoven(
	s *judge.Suite, failed *runner.Result, run func(runner.Request) (*runner.Result, error),
) (err error) {
	for range 3 {
		before := len(s.FailsWoven)
		for _, name := range failed.Failures {
			s.FailsWoven = append(s.FailsWoven, s.TestsNamed(name)...)
		}
		slices.Sort(s.FailsWoven)
		s.FailsWoven = slices.Compact(s.FailsWoven)
		others := s.Switchable(s.Enabled)
		if len(s.FailsWoven) == before || len(others) == 0 {
			break
		}
		if failed, err = run(p.trace(s, others)); err != nil {
			return err
		}
		if !failed.Failed() {
			s.PassesWoven = true
			// A test that panicked has kept the later tests out of the first trace.
			for mutant, reach := range failed.Recorded.Coverage {
				s.Trace.Coverage[mutant] = max(s.Trace.Coverage[mutant], reach)
			}
			return nil
		}
	}
	s.FailsWoven = nil
	return nil
}

func fallbackWarning(s *judge.Suite) string {
	if !s.PassesWoven {
		return s.Package + ": the tests fail on the woven source, so they get the compile engine, which is slower"
	}
	var names []string
	for _, test := range s.FailsWoven {
		names = append(names, s.Tests[test].Name)
	}
	which := "that the other tests miss"
	if s.TraceComplete {
		which = "in its reach " + which
	}
	return fmt.Sprintf("%s: the woven source fails %s, so mutants %s get the compile engine, which is slower",
		s.Package, strings.Join(names, ", "), which)
}
