package judge

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestWhenANamedMutantNeedsItsOwnBuild(t *testing.T) {
	overSteps := func() *runner.Result {
		r := failing(1)
		r.Recorded.OverSteps = true
		return r
	}
	fails := func() *runner.Result { return failing(1) }
	for name, c := range map[string]struct {
		change     func(*fake)
		woven, own func() *runner.Result
		status     mutant.Status
		built      bool
	}{
		"its killer fails":        {func(*fake) {}, fails, nil, mutant.Killed, false},
		"with a setup test":       {func(f *fake) { f.makeSetup(0, 1) }, fails, nil, mutant.Killed, false},
		"only its own build":      {func(*fake) {}, passing, fails, mutant.Killed, true},
		"its killer passes":       {func(*fake) {}, passing, passing, mutant.Pending, true},
		"it is only slow":         {func(*fake) {}, overSteps, passing, mutant.Pending, true},
		"allocations are counted": {func(f *fake) { f.suite.CountsAllocs = func(int) bool { return true } }, fails, passing, mutant.Pending, true},
		"its source is read":      {func(f *fake) { f.suite.Opened = map[string]bool{"a.go": true} }, fails, passing, mutant.Pending, true},
		"weaving fails the suite": {func(f *fake) { f.suite.PassesWoven = false }, fails, passing, mutant.Pending, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, 3)
			f.mutant.Operator, f.mutant.Named = mutant.NamedOperator, &mutant.Named{KilledBy: []string{testName(1)}}
			f.mutant.KillersOnly = true
			f.respond = func(req runner.Request, _ []int) *runner.Result {
				switch {
				case req.Mutant == nil:
					return passing()
				case req.Woven:
					return c.woven()
				}
				return c.own()
			}
			c.change(f)
			assert.Equal(t, c.status, f.judge().Status)
			assert.Equal(t, c.built, slices.ContainsFunc(f.runs, func(r fakeRun) bool { return !r.Woven }))
		})
	}
}

func TestTheRunsOfANamedKill(t *testing.T) {
	for name, c := range map[string]struct {
		shares, crowded, brokenAlone bool
		// runs has an m for each run with the mutant, and a c for each control.
		runs   string
		status mutant.Status
	}{
		"the control lies between":    {runs: "mcm", status: mutant.Killed},
		"under load":                  {crowded: true, runs: "mcm", status: mutant.Killed},
		"a run may leave something":   {shares: true, runs: "cmcmc", status: mutant.Killed},
		"the killer fails without it": {brokenAlone: true, status: mutant.Pending},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, 3)
			f.mutant.Operator, f.mutant.Named = mutant.NamedOperator, &mutant.Named{KilledBy: []string{testName(1)}}
			f.mutant.KillersOnly, f.suite.SharesOutside = true, c.shares
			runs := ""
			f.respond = func(req runner.Request, _ []int) *runner.Result {
				result, kind := failing(1), "m"
				if req.Mutant == nil {
					kind = "c"
				}
				if req.Mutant == nil && !c.brokenAlone {
					result = passing()
				}
				runs, result.Crowded = runs+kind, c.crowded
				return result
			}
			assert.Equal(t, c.status, f.judge().Status)
			if c.runs != "" {
				assert.Equal(t, c.runs, runs)
			}
		})
	}
}
