package judge

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// script makes the runs with the mutant and the controls end as the two strings say.
// F is a failure of test 0, and a dot is a pass. The last letter repeats for ever.
func (f *fake) script(mutated, controls string) {
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		next := &controls
		if req.Mutant != nil {
			next = &mutated
		}
		letter := (*next)[0]
		if len(*next) > 1 {
			*next = (*next)[1:]
		}
		if letter == 'F' {
			return failing(0)
		}
		return passing()
	}
}

func TestAFailureMustRepeat(t *testing.T) {
	for name, c := range map[string]struct {
		mutated, controls string
		erratic           bool
		want              mutant.Status
		flakyMutant       bool
		flakyTest         bool
	}{
		"it repeats":                     {mutated: "F", controls: ".", want: mutant.Killed},
		"it happens once":                {mutated: "F.", controls: ".", want: mutant.Survived, flakyTest: true},
		"it happens sometimes":           {mutated: "F..F..F.", controls: ".", want: mutant.Survived, flakyMutant: true},
		"it happens mostly":              {mutated: "F.F", controls: ".", want: mutant.Killed, flakyMutant: true},
		"so does the control":            {mutated: "F.FF.", controls: "..F.", want: mutant.Survived, flakyTest: true},
		"twice, in code with map order":  {mutated: "FF..F.", controls: ".", erratic: true, want: mutant.Survived, flakyMutant: true},
		"the control fails from then on": {mutated: "F", controls: ".F", want: mutant.RuntimeError},
		"the first control fails":        {mutated: "F", controls: "F", want: mutant.RuntimeError},
		"twice, by a flaky test":         {mutated: "FFFF.", controls: ".F.", want: mutant.Survived, flakyTest: true},
		"always, by a flaky test":        {mutated: "F", controls: ".F.", want: mutant.Killed, flakyTest: true},
	} {
		f := newFake(t, 1)
		f.script(c.mutated, c.controls)
		f.mutant.Erratic = c.erratic
		v := f.judge()
		assert.Equal(t, c.want, v.Status, name)
		assert.Equal(t, c.flakyMutant, v.Flaky, name)
		assert.Equal(t, c.flakyTest, slices.Contains(f.flaky, "Test0"), name)
		assert.True(t, !v.Status.Caught() || f.hasTwoControls(), name)
	}
}

func TestARareFailureInCodeWithMapOrderIsNotPutDownToTheTest(t *testing.T) {
	rare := "F" + strings.Repeat(".", 20) + "F."
	for name, c := range map[string]struct {
		mutated, controls string
		erratic           bool
		flakyTest         bool
	}{
		"the failure returns":       {rare, ".", true, false},
		"the failure never returns": {"F.", ".", true, true},
		"a control fails too":       {rare, strings.Repeat(".", 15) + "F.", true, true},
		"a later control fails":     {rare, strings.Repeat(".", 40) + "F.", true, true},
		"no map is iterated":        {rare, ".", false, true},
	} {
		f := newFake(t, 1)
		f.script(c.mutated, c.controls)
		f.mutant.Erratic = c.erratic
		v := f.judge()
		assert.Equal(t, mutant.Survived, v.Status, name)
		assert.Equal(t, !c.flakyTest, strings.HasSuffix(v.Reason, "only sometimes, in 1 of 64 runs"), name)
		assert.Equal(t, c.flakyTest, slices.Contains(f.flaky, "Test0"), name)
	}
}

func TestARepeatInTheSameProcessCountsOnlyIfItFollowsTheSwitch(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fake, *runner.Result)
		counts bool
	}{
		"it follows the switch":      {func(*fake, *runner.Result) {}, true},
		"it does not":                {func(_ *fake, r *runner.Result) { r.Recorded.FollowsSwitch = false }, false},
		"it takes too many steps":    {func(_ *fake, r *runner.Result) { r.Recorded.OverSteps = true }, false},
		"the mutant binds a port":    {func(_ *fake, r *runner.Result) { r.BindsPort = true }, false},
		"the machine is out of disk": {func(_ *fake, r *runner.Result) { r.OutOfResources = true }, false},
		"the test is flaky":          {func(f *fake, _ *runner.Result) { f.suite.FailedByChance = failing(0) }, false},
	} {
		f := newFake(t, 1)
		first := failing(0)
		first.Recorded.Repeated, first.Recorded.FollowsSwitch = true, true
		c.change(f, first)
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Budget.Repeats && len(f.mutatedRuns()) == 0 {
				return first
			}
			result := passing()
			result.Recorded.Tests = f.suite.Trace.Tests
			return result
		}
		assert.Equal(t, c.counts, f.judge().Status.Caught(), name)
	}
}

func TestAFailureDuringALookAtTheVariablesIsNoRepeat(t *testing.T) {
	f := newFake(t, 2)
	f.deps.Uses[1], f.deps.ChangedBy[effects.Files] = []effects.Resource{effects.Files}, []int{0}
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		if req.Mutant == nil || len(f.mutatedRuns()) > 0 && !req.Budget.Watches {
			return passing()
		}
		result := failing(1)
		result.UsesNoFile, result.Recorded.Interrupted = true, req.Budget.Watches
		return result
	}
	assert.Equal(t, mutant.Survived, f.judge([]int{1}).Status)
}

func TestATestThatFailedBeforeItsTraceIsFlakyFromTheStart(t *testing.T) {
	f := newFake(t, 1)
	f.suite.FailedByChance = failing(0)
	f.script("FFFF.", ".")
	assert.Equal(t, mutant.Survived, f.judge().Status)
	assert.Equal(t, []string{"Test0"}, f.flaky)
}

func TestAStallBeforeAFailureIsNoTimeout(t *testing.T) {
	f := newFake(t, 2)
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		switch {
		case req.Mutant != nil && len(f.mutatedRuns()) == 0:
			stalled := passing()
			stalled.OverTime, stalled.Wall = true, 2*time.Second
			return stalled
		case req.Mutant != nil && slices.Contains(tests, 1):
			return failing(1)
		}
		return passing()
	}
	v := f.judge()
	assert.Equal(t, mutant.Killed, v.Status)
	assert.Equal(t, f.suite.Tests[1:], v.KilledBy)
}

func TestAMutantMaySpinForAsLongAsItsTestsWait(t *testing.T) {
	const wait = 80 * time.Millisecond
	f := newFake(t, 1)
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		result := passing()
		result.Wall, result.CPU = wait, time.Millisecond
		result.Recorded.Tests = []weave.TestTrace{{Start: 1, End: 2, Elapsed: wait}}
		// The test wakes late. Only the first run with the mutant is held up for longer than that.
		if req.Mutant != nil && (req.Budget.Elapsed < 4*wait || len(f.mutatedRuns()) == 0) {
			result.ExitCode, result.Recorded.OverSteps, result.Recorded.Endless = 2, true, 0
		}
		return result
	}
	assert.Equal(t, mutant.Survived, f.judge().Status)
}

func TestARerunFindsAMutantThatIsKilledSometimes(t *testing.T) {
	for _, switched := range []bool{false, true} {
		for rerun, found := range map[time.Duration]bool{0: false, time.Second: true} {
			f := newFake(t, 1)
			f.script("...F..F.", ".")
			f.mutant.Switched, f.mutant.Rerun = switched, rerun
			assert.Equal(t, found, f.judge().Flaky)
		}
	}
}

func TestARerunLeavesOutSlowSetupTestsInCodeWithMapOrder(t *testing.T) {
	// Test 1 fails with the mutant in every run but the first, or else only without its slow setup test.
	for _, needsSetup := range []bool{false, true} {
		f, runs := newFake(t, 2), 0
		f.reachInTest1(weave.Differed)
		f.makeSetup(0, 1)
		f.suite.Baseline.Wall, f.suite.Trace.Tests[0].Elapsed = 3*time.Second, 3*time.Second
		f.mutant.Erratic, f.mutant.Rerun = true, 100*time.Millisecond
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant == nil {
				return passing()
			}
			if runs++; runs == 1 || needsSetup && len(tests) == 2 {
				return passing()
			}
			return failing(1)
		}
		assert.Equal(t, !needsSetup, f.judge().Status.Caught())
		isPart := func(run fakeRun) bool { return len(run.tests) < 2 }
		assert.Len(t, slices.DeleteFunc(f.mutatedRuns(), isPart), 1)
	}
}

func TestAPartThatWaitsForAMissingTestIsGivenUpSoon(t *testing.T) {
	f := newFake(t, 2)
	f.judge([]int{1})
	require.Equal(t, []int{1}, f.runs[0].tests)
	assert.Nil(t, f.runs[0].Mutant)
	assert.Less(t, f.runs[0].Limits.Time, 3*time.Second)
}

func TestFullRunsDecideIfAPartFailsSometimes(t *testing.T) {
	for _, fullRunFails := range []bool{false, true} {
		f, runs := newFake(t, 3), map[bool]int{}
		f.reachInTest1(weave.Differed)
		f.suite.Trace.Tests[1].Fingerprint = 0
		f.callUnknown(0, 1) // no failure in a part counts
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			full := len(tests) == 3
			if req.Mutant != nil {
				runs[full]++
			}
			if req.Mutant != nil && (!full && runs[full]%4 == 1 || full && fullRunFails && runs[full]%4 == 3) {
				return failing(1)
			}
			return passing()
		}
		assert.Equal(t, fullRunFails, f.judge([]int{1}).Flaky)
	}
}

func TestNoOtherPartFollowsATimeoutThatDoesNotCount(t *testing.T) {
	for counts, want := range map[bool][][]int{true: {{1}, {1}}, false: {{1}, {0, 1, 2}, {1}}} {
		f := newFake(t, 3)
		if !counts {
			f.suite.Trace.Tests[1].Fingerprint = 0
			f.callUnknown(0, 1)
		}
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			result := passing()
			if req.Mutant != nil {
				result.OverTime, result.Wall = true, req.Limits.Time
				result.Recorded.Tests = []weave.TestTrace{1: {Start: 1}}
			}
			return result
		}
		assert.Equal(t, mutant.Timeout, f.judge([]int{1}, []int{2}).Status)
		var got [][]int
		for _, run := range f.mutatedRuns() {
			got = append(got, run.tests)
		}
		assert.Equal(t, want, got)
	}
}

func TestASuiteThatSharesNothingBecomesSerialOnlyIfItPassesOnlyAlone(t *testing.T) {
	for _, onlyAlone := range []bool{false, true} {
		f, controls := newFake(t, 1), 0
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Mutant != nil {
				return passing()
			}
			if controls++; controls == 1 || onlyAlone && !req.Exclusive && !req.Serial {
				return failing(0)
			}
			return passing()
		}
		assert.Equal(t, mutant.Survived, f.judge().Status)
		assert.Equal(t, []string{"Test0"}, f.flaky)
		assert.Equal(t, onlyAlone, f.runs[len(f.runs)-1].Serial)
	}
}

func TestAFailureThatOnlyNeighborsCauseIsNoKill(t *testing.T) {
	f := newFake(t, 1)
	f.suite.SharesOutside = true
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		if req.Mutant != nil && !req.Exclusive && !req.Serial {
			return failing(0)
		}
		return passing()
	}
	assert.Equal(t, mutant.Survived, f.judge().Status)
	assert.True(t, f.runs[len(f.runs)-1].Serial, "the mutant is tried again, and the suite is serial by then")
}

func TestAFailureThatLoadCausesIsNoKill(t *testing.T) {
	for name, c := range map[string]struct {
		mutantFails bool
		want        mutant.Status
	}{"by load alone": {false, mutant.Survived}, "by the mutant too": {true, mutant.Killed}} {
		f := newFake(t, 1)
		// The machine is crowded from the first run with the mutant until the verdict.
		// The test measures time, and so fails unless it runs alone.
		crowded, locked := false, false
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			crowded = crowded || req.Mutant != nil
			alone := locked || req.Exclusive || !crowded
			locked = req.Exclusive && req.KeepLock
			result := passing()
			if !alone || req.Mutant != nil && c.mutantFails {
				result = failing(0)
			}
			result.Crowded = !alone
			return result
		}
		j := New(f.config)
		err := j.Try(t.Context(), f.run, f.mutant, nil)
		require.NoError(t, err, name)
		crowded = false
		require.NoError(t, j.Confirm(t.Context(), f.run, true), name)
		if len(j.Withdrawn()) > 0 {
			err = j.Try(t.Context(), f.run, f.mutant, nil)
			crowded = false
			require.NoError(t, errors.Join(err, j.Confirm(t.Context(), f.run, true)), name)
		}
		assert.Equal(t, c.want, f.findings[len(f.findings)-1].Status, name)
		assert.False(t, f.runs[len(f.runs)-1].Serial, name)
	}
}

func TestTwoMutantsThatCollideAreNotKilled(t *testing.T) {
	port, file := worker.Accesses{BindsPort: true}, worker.Accesses{Written: []string{"/var/app.lock"}}
	for name, c := range map[string]struct {
		uses                worker.Accesses
		private, failsAlone bool
		want                mutant.Status
		exclusive           bool
	}{
		"on a port":              {uses: port, want: mutant.Survived, exclusive: true},
		"on a file":              {uses: file, want: mutant.Survived, exclusive: true},
		"it fails alone too":     {uses: port, failsAlone: true, want: mutant.Killed, exclusive: true},
		"its network is its own": {uses: port, private: true, failsAlone: true, want: mutant.Killed},
		"it shares nothing":      {failsAlone: true, want: mutant.Killed},
	} {
		f := newFake(t, 2)
		f.suite.PrivateNetwork = c.private
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			result := passing()
			if req.Mutant != nil && (c.failsAlone || !req.Exclusive) {
				result = failing(0)
			}
			if req.Mutant != nil && req.Log {
				result.Accesses = c.uses
			}
			return result
		}
		v := f.judge()
		assert.Equal(t, c.want, v.Status, name)
		assert.False(t, v.Flaky, name)
		assert.Empty(t, f.flaky, name)
		assert.Equal(t, c.exclusive, slices.ContainsFunc(f.runs, func(r fakeRun) bool { return r.Exclusive }), name)
	}
}

func TestTheLimitOnOneTestOnlyEndsTheFirstRunEarly(t *testing.T) {
	for name, c := range map[string]struct {
		takes time.Duration
		want  mutant.Status
	}{"blocked": {time.Hour, mutant.Timeout}, "slow only beside the other test": {5 * time.Second, mutant.Survived}} {
		f := newFake(t, 2)
		f.suite.Trace.Tests[0].Elapsed = time.Minute
		f.suite.Baseline.Wall, f.suite.Baseline.Recorded = time.Minute, f.suite.Trace
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			result, limit := passing(), req.Limits.Time
			if req.TestLimit != nil {
				limit = req.TestLimit([]int{1})
			}
			if req.Mutant != nil && c.takes > limit && (len(tests) == 2 || c.want == mutant.Timeout) {
				result.OverTime, result.Wall = true, limit
				result.Recorded.Tests = []weave.TestTrace{{Start: 1, End: 2}, {Start: 3}}
			}
			return result
		}
		assert.Equal(t, c.want, f.judge().Status, name)
		runs := f.mutatedRuns()
		assert.Equal(t, 2*time.Second, runs[0].TestLimit([]int{1}), name)
		assert.Equal(t, []int{1}, runs[1].tests, name)
	}
}

func TestWhatAnotherMutantLeftBehindIsNoKill(t *testing.T) {
	f := newFake(t, 1)
	f.suite.Serial = true
	// Whenever the lock is free, another worker's survivor may leave a file behind.
	locked := false
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		leftBehind := !locked
		locked = req.KeepLock
		if req.Mutant != nil && leftBehind {
			return failing(0)
		}
		return passing()
	}
	assert.Equal(t, mutant.Survived, f.judge().Status)
}

func TestAFailureOfTheMachineNeedsAControlBeforeItsRepeat(t *testing.T) {
	for name, damage := range map[string]func(*runner.Result){
		"a stall":         func(r *runner.Result) { r.OverTime, r.Wall = true, 2*time.Second },
		"a full disk":     func(r *runner.Result) { r.OutOfResources = true },
		"the OOM killer":  func(r *runner.Result) { r.Signal = syscall.SIGKILL },
		"a plain failure": nil,
	} {
		f := newFake(t, 1)
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Mutant == nil {
				return passing()
			}
			result := failing(0)
			if damage != nil {
				damage(result)
			}
			return result
		}
		require.True(t, f.judge().Status.Caught(), name)
		first := slices.IndexFunc(f.runs, func(r fakeRun) bool { return r.failed })
		assert.Equal(t, damage != nil, f.runs[first+1].Mutant == nil, name)
	}
}

func TestASlowMutantOnABusyMachineSurvives(t *testing.T) {
	f := newFake(t, 1)
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		// The mutant needs a second of CPU time, and gets a quarter of a processor.
		if req.Mutant == nil || req.Limits.Time > 4*time.Second {
			return passing()
		}
		result := failing()
		result.OverTime, result.Wall, result.CPU = true, req.Limits.Time, req.Limits.Time/4
		return result
	}
	assert.Equal(t, mutant.Verdict{Status: mutant.Survived, Reason: "it differed and no test noticed"}, f.judge())
	assert.Empty(t, f.flaky)
}

func TestHowAFailedRunIsReported(t *testing.T) {
	fatal := func(text string) func(*runner.Result) {
		return func(r *runner.Result) { r.ExitCode, r.Fatal = 2, text }
	}
	for _, c := range []struct {
		change func(*runner.Result)
		status mutant.Status
		reason string
	}{
		{func(*runner.Result) {}, mutant.Killed, "exit status 1"},
		{func(r *runner.Result) { r.Cause = "a_test.go:3: wrong" }, mutant.Killed, "wrong"},
		{func(r *runner.Result) { r.OverMemory = true }, mutant.Timeout, "memory"},
		{func(r *runner.Result) { r.OverTime = true }, mutant.Timeout, "time"},
		{func(r *runner.Result) { r.Recorded.OverSteps = true }, mutant.Timeout, "steps"},
		{fatal("fatal error: all goroutines are asleep"), mutant.Timeout, "blocked"},
		{fatal("panic: test timed out after 1s"), mutant.Timeout, "go test's limit"},
		{fatal("fatal error: stack overflow"), mutant.Timeout, "memory"},
		{fatal("fatal error: concurrent map writes"), mutant.Killed, "exit status 2"},
	} {
		f := newFake(t, 2)
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Mutant == nil {
				return passing()
			}
			result := failing()
			if req.Verbose {
				result.Ends = map[string]worker.End{"Test0": worker.Passed, "Test1": worker.Running}
			}
			c.change(result)
			return result
		}
		v := f.judge()
		assert.Equal(t, c.status, v.Status, c.reason)
		assert.Contains(t, v.Reason, c.reason)
		if c.status == mutant.Killed {
			assert.Equal(t, []mutant.Test{f.suite.Tests[1]}, v.KilledBy, "a verbose run shows which test ended the process")
		}
	}
}

func TestKilledBy(t *testing.T) {
	for name, c := range map[string]struct {
		killedBy string
		// fails reports whether test 1 fails in a run of the given tests.
		fails  func(req runner.Request, tests []int) bool
		status mutant.Status
		unmet  string
	}{
		"it fails":  {"Test1", func(req runner.Request, _ []int) bool { return req.Mutant != nil }, mutant.Killed, ""},
		"it passes": {"Test1", func(runner.Request, []int) bool { return false }, mutant.Survived, "passes with"},
		"another test fails": {"Test0", func(req runner.Request, _ []int) bool { return req.Mutant != nil },
			mutant.Killed, "passes with"},
		"it does not exist": {"Test7", func(runner.Request, []int) bool { return false }, mutant.Survived, "does not exist"},
		"it needs an earlier test": {"Test1", func(req runner.Request, tests []int) bool { return req.Mutant != nil || len(tests) == 1 },
			mutant.Killed, ""},
		"it fails only without its setup test": {"Test1", func(req runner.Request, tests []int) bool { return req.Mutant != nil && len(tests) == 1 },
			mutant.Survived, "only by itself"},
		"it fails only under -v": {"Test1", func(req runner.Request, _ []int) bool { return req.Mutant != nil && req.Verbose },
			mutant.Survived, "only under -v"},
	} {
		f := newFake(t, 3)
		f.mutant.Named, f.mutant.Switched = &mutant.Named{KilledBy: []string{c.killedBy}}, false
		f.makeSetup(0, 1)
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if slices.Contains(tests, 1) && c.fails(req, tests) {
				return failing(1)
			}
			return passing()
		}
		v := f.judge()
		assert.Equal(t, c.status, v.Status, name)
		assert.Equal(t, c.unmet == "", v.Unmet == nil, name)
		assert.Contains(t, strings.Join(v.Unmet, ""), c.unmet, name)
		assert.True(t, !v.Status.Caught() || f.hasTwoControls(), name)
	}
}

func TestAKillInASlowSuiteIsConfirmedByItsKillerAlone(t *testing.T) {
	for wall, want := range map[time.Duration][]int{time.Millisecond: {0, 1}, time.Minute: {1}} {
		f := newFake(t, 2)
		f.suite.Baseline.Wall = wall
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant != nil && slices.Contains(tests, 1) {
				return failing(1)
			}
			return passing()
		}
		assert.Equal(t, mutant.Killed, f.judge().Status)
		assert.True(t, f.hasTwoControls())
		assert.Equal(t, want, f.runs[len(f.runs)-1].tests)
	}
}

func TestAChanceFailureGetsNoCreditForAnother(t *testing.T) {
	// Test 0 fails once by chance. Test 2 fails with the mutant, unless its setup test has run.
	for _, inPart := range []bool{false, true} {
		f := newFake(t, 3)
		f.suite.Trace.Tests[2].Fingerprint = 0
		f.share([]int{0, 1, 2})
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			switch {
			case req.Mutant != nil && len(f.mutatedRuns()) == 0:
				return failing(0)
			case req.Mutant != nil && slices.Contains(tests, 2) && inPart != slices.Contains(tests, 1):
				return failing(2)
			}
			return passing()
		}
		if inPart {
			assert.Equal(t, mutant.Survived, f.judge([]int{0, 2}).Status)
		} else {
			assert.Equal(t, f.suite.Tests[2:], f.judge().KilledBy)
		}
	}
}

func TestRunsOfASharingSuiteOverlapAgainOnceAFailureHasReturned(t *testing.T) {
	f := newFake(t, 1)
	f.suite.SharesOutside = true
	f.script("F...F.F..F.F", ".")
	assert.True(t, f.judge().Flaky)
	var exclusive []bool
	for _, r := range f.mutatedRuns()[2:8] { // the first two are the failure and its repeat
		exclusive = append(exclusive, r.Exclusive)
	}
	assert.Equal(t, []bool{true, true, true, false, false, false}, exclusive)
}
