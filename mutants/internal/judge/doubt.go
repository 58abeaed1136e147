package judge

import (
	"fmt"
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// This file keeps the judge from making runs whose failure would not count.

// A doubt is a failure that has not counted. It holds the control of the run, and the tests that failed.
type doubt struct {
	*control
	failed []int
	// slow is set if the run ran out of time, and took longer than a full run does.
	slow bool
	// unrepeated is the run that failed, if the failure has not been repeated yet.
	unrepeated *runner.Result
}

// noteDoubt records that the failure of some tests in a run of c has not counted.
func (f failure) noteDoubt(c *control, failed []int, unrepeated *runner.Result) {
	slow := ranOutOfTime(f.first) && f.first.Wall > c.suite.Baseline.Wall
	f.doubted = append(f.doubted, doubt{c, failed, slow, unrepeated})
}

// verifyIfItMayCount is [failure.verify], but it puts off the repeat of a failure that would not count
// whatever the repeat showed. A later run usually catches the mutant, and then none is needed.
func (f failure) verifyIfItMayCount(c *control) (outcome, error) {
	killers := failedTests(c.suite, f.first)
	if len(killers) == 0 || c.isFullRun() {
		return f.verify(c)
	}
	// best stands for a repeat that has used no file and changed no variable.
	best := &runner.Result{Result: &worker.Result{}, Recorded: weave.Events{Untouched: true}}
	best.UsesNoFile = true
	switch mayCount, err := f.standsForFullRun(c, killers, best); {
	case err != nil:
		return inconclusive, err
	case mayCount:
		return f.verify(c)
	}
	f.parts.note(c, false)
	f.noteDoubt(c, killers, f.first)
	return inconclusive, nil
}

// repeatDoubted repeats the failures whose repeats were put off, for a mutant that has passed its required
// runs. That shows whether a test is flaky, or the mutant is killed only sometimes.
func (a *attempt) repeatDoubted() error {
	for _, d := range slices.Clone(a.doubted) {
		if d.unrepeated == nil {
			continue
		}
		f := failure{attempt: a, first: d.unrepeated, cannotCount: true}
		if _, err := f.verify(d.control); err != nil {
			return err
		}
	}
	return nil
}

// doubts reports whether a part of a suite would most likely fail in vain. That is so if it holds
// a test whose failure has not counted, and adds none of the setup tests that were missing then.
// After a slow failure it doubts every part, since another such failure would cost more than a full run.
func (a *attempt) doubts(s *Suite, tests []int) bool {
	isChosen := func(test int) bool { return has(tests, test) }
	return len(tests) < len(s.Enabled) && slices.ContainsFunc(a.doubted, func(d doubt) bool {
		isAdded := func(setup int) bool { return isChosen(setup) && !has(d.tests, setup) }
		return d.suite == s && (d.slow || slices.ContainsFunc(d.failed, isChosen) &&
			(!s.CanSelect() || !slices.ContainsFunc(s.WithSetup(d.failed), isAdded)))
	})
}

// hasFailedIn reports whether a part of s has failed with the mutant, although that has not counted.
func (a *attempt) hasFailedIn(s *Suite) bool {
	return slices.ContainsFunc(a.doubted, func(d doubt) bool { return d.suite == s })
}

// parts records how the failures in each part of a suite have turned out, for all mutants.
type parts struct {
	mu sync.Mutex
	// balance goes up for a failure that has counted, and down for one that has not.
	balance map[part]int
}

type part struct {
	suite *Suite
	tests string
}

// note records whether a failure in a run of c has counted.
func (p *parts) note(c *control, counted bool) {
	if c.isFullRun() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if key := (part{c.suite, fmt.Sprint(c.tests)}); counted {
		p.balance[key]++
	} else {
		p.balance[key]--
	}
}

// prefersFullRun reports whether a full run should take the place of some tests. That is so if most
// of their failures have not counted, and a full run costs less than four runs of those tests.
func (j *Judge) prefersFullRun(s *Suite, tests []int) bool {
	j.parts.mu.Lock()
	defer j.parts.mu.Unlock()
	return j.parts.balance[part{s, fmt.Sprint(tests)}] < -1 && j.Advisor != nil &&
		j.Advisor.Cost(s, s.Enabled) < 4*j.Advisor.Cost(s, tests)
}
