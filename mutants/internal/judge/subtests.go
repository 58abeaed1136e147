package judge

import (
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// This file holds the runs that leave out subtests. A pass of such a run counts for nothing. A failure
// counts only if go test could come to it before any missing subtest; see [weave.Events.FailedEarly].

// tryWithout runs tests without some of their subtests. If they fail in a way that may not count, it
// runs them again with all their subtests.
func (a *attempt) tryWithout(s *Suite, tests []int, without weave.Subtests) (outcome, error) {
	c, err := a.wovenControl(s, tests, without)
	if err != nil {
		return inconclusive, err
	}
	if usable, err := a.passesUnmutated(a.ctx, a.run, c); !usable {
		return inconclusive, err
	}
	result, err := a.runWithMutant(c, false)
	if result == inconclusive && err == nil && !a.doubts(s, tests) {
		if result, err = a.tryWoven(s, tests, false); result == killed {
			a.Killer.Without = without // the planner is to learn that its hint has led to the kill
		}
	}
	return result, err
}

// mayFailForLackOfSubtests reports whether a failed run of c has left out a subtest that go test would run first.
func (c *control) mayFailForLackOfSubtests(failed *runner.Result) bool {
	return c.spec.Without != "" && !failed.Recorded.FailedEarly
}

// subtestCosts holds, for some tests, the least time in which one of their subtests has run by itself.
type subtestCosts struct {
	mu    sync.Mutex
	least map[suiteTest]time.Duration
}

type suiteTest struct {
	suite *Suite
	test  int
}

// subtestAlone returns the control of the subtest that has failed in a run of c, if that passes
// by itself and is likely to take far less time than the failure did. Otherwise it returns nil.
func (f failure) subtestAlone(c *control, killers []int) (*control, error) {
	name, s := failedSubtest(f.first), c.suite
	if name == "" || len(killers) != 1 || !c.spec.Woven || f.watches || f.Flags.Has("run") || c.first.Recorded.Tests == nil {
		return nil, nil
	}
	key, start := suiteTest{s, killers[0]}, c.first.Wall-c.first.InTests()
	f.subtests.mu.Lock()
	least := max(f.subtests.least[key], start, 5*time.Millisecond)
	f.subtests.mu.Unlock()
	if min(f.first.Wall, start+c.first.Recorded.Tests[killers[0]].Elapsed) < 3*least {
		return nil, nil
	}
	spec := f.narrowed(c, killers).spec
	spec.Run, spec.Skip = runner.Exactly(name), ""
	alone := f.controls.of(s, killers, spec)
	usable, err := f.passesUnmutated(f.ctx, f.run, alone)
	if !usable {
		return nil, err
	}
	f.subtests.mu.Lock()
	defer f.subtests.mu.Unlock()
	if known, ok := f.subtests.least[key]; !ok || alone.first.Wall < known {
		f.subtests.least[key] = alone.first.Wall
	}
	return alone, nil
}

// failedSubtest returns the name of the first subtest that has failed and has no failed subtest, or "".
func failedSubtest(failed *runner.Result) (name string) {
	for i := 1; i < len(failed.Failures) && strings.HasPrefix(failed.Failures[i], failed.Failures[i-1]+"/"); i++ {
		name = failed.Failures[i]
	}
	return name
}
