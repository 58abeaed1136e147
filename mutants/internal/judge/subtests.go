package judge

import (
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// This file holds the runs that leave out subtests. None of them decides a verdict by itself.

// tryWithout runs tests without some of their subtests, and again with all of them if that fails. The first run
// counts for nothing. It only shows whether the second is likely to fail, or had better be shared with other mutants.
func (a *attempt) tryWithout(s *Suite, tests []int, without weave.Subtests) (outcome, error) {
	if !s.maySkipCleanups() {
		return inconclusive, nil // a subtest may undo what an earlier one has done
	}
	c, err := a.wovenControl(s, tests, without)
	if err != nil {
		return inconclusive, err
	}
	if usable, err := a.passesUnmutated(a.ctx, a.run, c); !usable {
		return inconclusive, err
	}
	req := a.request(c, a.mutant)
	req.Limits.Time = min(req.Limits.Time, 200*time.Millisecond+3*c.first.Wall)
	partly, err := a.start(req)
	if err != nil {
		return inconclusive, err
	}
	if !partly.Failed() {
		a.Passed = append(a.Passed, TimedRun{Hint{s, tests, without}, partly.Wall})
		return inconclusive, nil
	}
	result, err := a.tryWoven(s, tests, false)
	if result == killed {
		a.Killer.Without = without // the planner is to learn that its hint has led to the kill
	}
	return result, err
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

// subtestAlone returns the control of the subtest that has failed in a run of c, if that is likely to
// take far less time than the failure did. Otherwise it returns nil. The control may have failed.
//
// Such a repeat shows nothing of what the other subtests use. So the first failure must have
// brought all the evidence that it needs in order to count.
func (f failure) subtestAlone(c *control, killers []int) (*control, error) {
	name, s := failedSubtest(f.first), c.suite
	if name == "" || len(killers) != 1 || c.first.Recorded.Tests == nil || f.Flags.Has("run") || !s.maySkipCleanups() {
		return nil, nil
	}
	key, start := suiteTest{s, killers[0]}, c.first.Wall-c.first.InTests()
	f.subtests.mu.Lock()
	least := max(f.subtests.least[key], start, 5*time.Millisecond)
	f.subtests.mu.Unlock()
	if min(f.first.Wall, start+c.first.Recorded.Tests[killers[0]].Elapsed) < 3*least {
		return nil, nil
	}
	if stands, err := f.standsForFullRun(c, killers, f.first); !stands {
		return nil, err
	}
	spec := f.narrowed(c, killers).spec
	spec.Run, spec.Skip = runner.Exactly(name), ""
	alone := f.controls.of(s, killers, spec)
	// Even a control that has failed shows what the next one would cost, unless it was cut short.
	if _, err := f.passesUnmutated(f.ctx, f.run, alone); err != nil || alone.first.OverTime {
		return alone, err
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
