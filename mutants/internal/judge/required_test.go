package judge

import (
	"go/token"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// reachInTest1 makes test 1 reach the mutant, and no other.
func (f *fake) reachInTest1(reach weave.Reach) {
	for i := range f.suite.Trace.Tests {
		f.suite.Trace.Tests[i].Coverage = nil
	}
	f.suite.Trace.Coverage = weave.Coverage{0: reach}
	f.suite.Trace.Tests[1].Coverage = f.suite.Trace.Coverage
}

// makeSetup makes the first test change something that the second uses.
func (f *fake) makeSetup(first, second int) {
	resource := effects.Resource{Variable: token.Pos(first + 1)}
	f.deps.ChangedBy[resource] = []int{first}
	f.deps.Uses[second] = append(f.deps.Uses[second], resource)
}

func TestWhatASurvivorMustPass(t *testing.T) {
	all := []int{0, 1, 2}
	// In each case test 1 alone reaches the mutant, unless change says otherwise.
	for name, c := range map[string]struct {
		change func(*fake)
		tests  []int
		built  bool
	}{
		"its covering test":             {func(*fake) {}, []int{1}, false},
		"not reached":                   {func(f *fake) { f.reachInTest1(weave.Unreached) }, nil, false},
		"never differs":                 {func(f *fake) { f.reachInTest1(weave.Same) }, nil, false},
		"a shared variable":             {func(f *fake) { f.share([]int{0, 1}) }, []int{0, 1}, false},
		"readers after a change":        {func(f *fake) { f.share([]int{1}, 0, 2) }, []int{1, 2}, false},
		"no reader after a reader":      {func(f *fake) { f.share([]int{0}, 1, 2) }, []int{0, 1}, false},
		"tests after an opaque one":     {func(f *fake) { f.deps.Opaque = []int{1} }, []int{1, 2}, false},
		"an earlier opaque test":        {func(f *fake) { f.deps.Opaque = []int{0} }, []int{1}, false},
		"whose goroutine helps":         {func(f *fake) { f.deps.Opaque, f.suite.Trace.Tests[1].Helped = []int{0}, true }, []int{0, 1}, false},
		"unknown code before and in it": {func(f *fake) { f.callUnknown(0, 1) }, all, false},
		"a later opaque test":           {func(f *fake) { f.deps.Opaque = []int{2} }, []int{1}, false},
		"shuffled tests":                {func(f *fake) { f.deps.Opaque, f.suite.Shuffled = []int{2}, true }, []int{1, 2}, false},
		"reached by init":               {func(f *fake) { f.suite.Trace.Setup = f.suite.Trace.Coverage }, all, false},
		"reached by no known test":      {func(f *fake) { f.suite.Trace.Tests[1].Coverage = nil }, all, false},
		"a mutant from a rule":          {func(f *fake) { f.mutant.KeepsAccesses = false }, all, false},
		"its source is read": {func(f *fake) {
			f.reachInTest1(weave.Unreached)
			f.suite.Opened = map[string]bool{"a.go": true}
		}, all, false},
		"not switched":              {func(f *fake) { f.mutant.Switched = false }, all, true},
		"not switched nor reached":  {func(f *fake) { f.reachInTest1(weave.Unreached); f.mutant.Switched = false }, nil, false},
		"not traced":                {func(f *fake) { f.reachInTest1(weave.Unreached); f.mutant.Traced = false }, all, true},
		"named":                     {func(f *fake) { f.reachInTest1(weave.Unreached); f.mutant.Named = &mutant.Named{} }, all, true},
		"its test fails woven":      {func(f *fake) { f.suite.FailsWoven = []int{1} }, all, true},
		"another test fails woven":  {func(f *fake) { f.suite.FailsWoven = []int{0} }, []int{1}, false},
		"its setup fails woven":     {func(f *fake) { f.suite.FailsWoven = []int{0}; f.makeSetup(0, 1) }, all, true},
		"its dependent fails woven": {func(f *fake) { f.suite.FailsWoven = []int{2}; f.makeSetup(1, 2) }, all, true},
		"an incomplete trace":       {func(f *fake) { f.suite.FailsWoven, f.suite.TraceComplete = []int{0}, false }, all, true},
	} {
		f := newFake(t, 3)
		f.reachInTest1(weave.Differed)
		c.change(f)
		assert.True(t, f.judge().Status.Missed(), name)
		var tests []int
		for _, run := range f.mutatedRuns() {
			tests = append(tests, run.tests...)
			assert.Equal(t, c.built, !run.Woven, name)
			assert.Equal(t, f.suite.Opened != nil, run.SourceOnDisk, name)
		}
		assert.Equal(t, c.tests, tests, name)
	}
}

func TestWatchingAVariableSparesItsReaders(t *testing.T) {
	// Test 1 alone reaches the mutant. It hands on a variable, which test 2 reads.
	type seen = map[token.Pos][]int
	unchanged, changed := seen{shared.Variable: nil}, seen{shared.Variable: {1}}
	for name, c := range map[string]struct {
		watches             bool
		inTrace, withMutant seen
		want                [][]int
	}{
		"it stays as it is":          {true, unchanged, unchanged, [][]int{{1}}},
		"no run watches it":          {false, unchanged, unchanged, [][]int{{1, 2}}},
		"the mutant changes it":      {true, unchanged, changed, [][]int{{1}, {1, 2}}},
		"the mutant hides it":        {true, unchanged, nil, [][]int{{1}, {1, 2}}},
		"the mutant fails to set it": {true, changed, unchanged, [][]int{{1, 2}}},
		"the trace cannot see it":    {true, nil, unchanged, [][]int{{1, 2}}},
	} {
		f := newFake(t, 4)
		f.reachInTest1(weave.Differed)
		f.share([]int{1}, 2)
		f.suite.Trace.ChangedBy, f.config.Advisor = c.inTrace, fakeAdvisor{watches: c.watches}
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			result := passing()
			if req.Budget.Watches {
				result.Recorded.ChangedBy = c.withMutant
			}
			return result
		}
		assert.Equal(t, mutant.Survived, f.judge().Status, name)
		var got [][]int
		for _, run := range f.mutatedRuns() {
			got = append(got, run.tests)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestACrashWhileWatchingIsNoKill(t *testing.T) {
	f := newFake(t, 3)
	f.reachInTest1(weave.Differed)
	f.config.Advisor = fakeAdvisor{watches: true}
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		if !req.Budget.Watches {
			return passing()
		}
		crash := failing()
		crash.Recorded.Interrupted = true
		return crash
	}
	assert.Equal(t, mutant.Survived, f.judge().Status)
	assert.Empty(t, f.flaky)
}

func TestCleanupsAreSkippedOnlyIfNothingOutlastsTheRun(t *testing.T) {
	for name, change := range map[string]func(*Suite){
		"":                     func(*Suite) {},
		"it writes elsewhere":  func(s *Suite) { s.Baseline.Written = []string{"/data"} },
		"it talks to a server": func(s *Suite) { s.Baseline.DialsOut, s.Independent = true, true },
		"it is serial":         func(s *Suite) { s.Serial = true },
	} {
		f := newFake(t, 1)
		change(f.suite)
		f.judge()
		assert.Equal(t, name == "", f.mutatedRuns()[0].Budget.SkipsCleanups, name)
	}
}

func TestWhenAFailureInAPartCounts(t *testing.T) {
	// Test 1 fails with the mutant, but only in a run that leaves out another test.
	changedBy := func(f *fake, test int) { f.suite.Trace.ChangedBy = map[token.Pos][]int{shared.Variable: {test}} }
	likelyChangedBy := func(f *fake, test int) { f.deps.ChangedBy[shared] = []int{test} }
	fingerprints := func(f *fake, inPart ...uint32) {
		respond := f.respond
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			result := respond(req, tests)
			if req.Mode == weave.Trace {
				result.Recorded.Tests = slices.Clone(f.suite.Trace.Tests)
				result.Recorded.Tests[1].Fingerprint = inPart[0]
				inPart = inPart[min(1, len(inPart)-1):]
			}
			return result
		}
	}
	for name, c := range map[string]struct {
		change func(*fake)
		counts bool
	}{
		"the same fingerprint":                {func(*fake) {}, true},
		"another fingerprint":                 {func(f *fake) { fingerprints(f, 2, 2) }, false},
		"a random test that shares nothing":   {func(f *fake) { fingerprints(f, 2, 3) }, true},
		"a random test that may share state":  {func(f *fake) { fingerprints(f, 2, 3); f.callUnknown(0, 1) }, false},
		"a missing test changed a variable":   {func(f *fake) { f.share([]int{0}, 1); changedBy(f, 0) }, false},
		"the killer cannot notice the change": {func(f *fake) { f.share([]int{0}, 2); changedBy(f, 0) }, true},
		"a change that only the source shows": {func(f *fake) { f.share([]int{0}, 1); likelyChangedBy(f, 0) }, false},
		"a change that is merely possible":    {func(f *fake) { f.share([]int{0}, 1) }, true},
		"most traces of the part match":       {func(f *fake) { fingerprints(f, 2, 1, 1); f.callUnknown(0, 1) }, true},
		"one trace of the part matches":       {func(f *fake) { fingerprints(f, 2, 1, 2); f.callUnknown(0, 1) }, false},
		"a long test that shares nothing":     {func(f *fake) { f.suite.Trace.Tests[1].Fingerprint = 0 }, true},
		"a long test that may share state":    {func(f *fake) { f.suite.Trace.Tests[1].Fingerprint = 0; f.share([]int{0, 1, 2}) }, false},
		"a long test after a goroutine":       {func(f *fake) { f.suite.Trace.Tests[1].Fingerprint, f.deps.Opaque = 0, []int{0} }, true},
		"a test that counts allocations":      {func(f *fake) { f.suite.CountsAllocs = func(int) bool { return true } }, false},
		"a setup test that fails woven":       {func(f *fake) { f.suite.FailsWoven = []int{0}; f.makeSetup(0, 1) }, false},
	} {
		f := newFake(t, 3)
		f.reachInTest1(weave.Differed)
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant != nil && len(tests) < 3 {
				return failing(1)
			}
			return passing()
		}
		c.change(f)
		assert.Equal(t, c.counts, f.judge([]int{1}).Status.Caught(), name)
	}
}

func TestWhenAFailureCountsWithoutASetupTest(t *testing.T) {
	// By its source, test 0 changes what test 1 uses. Test 1 fails with the mutant if test 0 is left out.
	variable := effects.Resource{Variable: 1}
	type seen = map[token.Pos][]int
	for name, c := range map[string]struct {
		resource          effects.Resource
		inTrace, inRepeat seen
		assigns, reaches  bool
		usesNoFile        bool
		opaque            bool
		counts            bool
	}{
		"the variable stays as it is":           {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: nil}, reaches: true, counts: true},
		"only the killer changes it":            {resource: variable, inTrace: seen{1: {1}}, inRepeat: seen{1: {1}}, counts: true},
		"the setup test changes it":             {resource: variable, inTrace: seen{1: {0}}, inRepeat: seen{1: nil}},
		"the trace cannot see it":               {resource: variable, inRepeat: seen{1: nil}},
		"the repeat cannot see it":              {resource: variable, inTrace: seen{1: nil}},
		"it changes only with the mutant":       {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: {1}}},
		"the mutant may assign another value":   {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: nil}, assigns: true, reaches: true},
		"the same value is assigned without it": {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: nil}, assigns: true, counts: true},
		"it assigns what another test changes":  {resource: variable, inTrace: seen{1: {1}}, inRepeat: seen{1: {1}}, assigns: true},
		"its goroutine may have changed it":     {resource: variable, inTrace: seen{1: {1}}, inRepeat: seen{1: {1}}, opaque: true},
		"its goroutine may assign unseen":       {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: nil}, opaque: true, assigns: true},
		"its goroutine has changed nothing":     {resource: variable, inTrace: seen{1: nil}, inRepeat: seen{1: nil}, opaque: true, counts: true},
		"the killer uses no file":               {resource: effects.Files, usesNoFile: true, counts: true},
		"the killer uses a file":                {resource: effects.Files},
	} {
		f := newFake(t, 2)
		f.deps.Uses[1] = []effects.Resource{c.resource}
		f.share([]int{0, 1})
		f.deps.ChangedBy[c.resource] = []int{0}
		if c.assigns {
			f.deps.AssignedBy = f.deps.ChangedBy
		}
		if c.opaque {
			f.deps.Opaque = []int{0}
		}
		if !c.reaches {
			f.reachInTest1(weave.Differed)
		}
		f.suite.Trace.ChangedBy = c.inTrace
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant == nil || len(tests) == 2 {
				return passing()
			}
			result := failing(1)
			result.UsesNoFile = req.Log && c.usesNoFile
			if req.Budget.Watches {
				result.Recorded.ChangedBy = c.inRepeat
			}
			return result
		}
		assert.Equal(t, c.counts, f.judge([]int{1}).Status.Caught(), name)
	}
}

func TestAKillByAnAllocationCountNeedsThePlainBuild(t *testing.T) {
	for _, failsPlain := range []bool{false, true} {
		f := newFake(t, 1)
		f.suite.CountsAllocs = func(int) bool { return true }
		f.respond = func(req runner.Request, _ []int) *runner.Result {
			if req.Mutant != nil && (req.Woven || failsPlain) {
				return failing(0)
			}
			return passing()
		}
		assert.Equal(t, failsPlain, f.judge().Status.Caught())
	}
}

func TestSetupTestsAreTransitiveAndIncludeTheSameName(t *testing.T) {
	f := newFake(t, 6)
	f.makeSetup(0, 2)
	f.makeSetup(2, 3)
	f.makeSetup(4, 3)
	f.deps.SameName = map[int][]int{3: {5}, 5: {3}}
	assert.Equal(t, []int{0, 2, 3, 5}, f.suite.WithSetup([]int{3}))
	f.suite.Trace.Tests[3].End = 100
	assert.Equal(t, []int{0, 2, 3, 4, 5}, f.suite.WithSetup([]int{3}), "a parallel test ends after later tests")
}

func TestACrashBeforeAnyTestCountsInAPart(t *testing.T) {
	// The mutant ends the process without naming a test, but only in a part of the suite.
	for name, c := range map[string]struct{ noTestMain, testBegan, counts bool }{
		"during initialization": {true, false, true},
		"perhaps in TestMain":   {false, false, false},
		"after a test":          {true, true, false},
	} {
		f := newFake(t, 2)
		f.suite.NoTestMain = c.noTestMain
		f.share([]int{0, 1})
		f.respond = func(req runner.Request, tests []int) *runner.Result {
			if req.Mutant == nil || len(tests) == 2 {
				return passing()
			}
			crash := failing()
			if c.testBegan && req.Verbose {
				crash.Ends[testName(1)] = worker.Passed
			}
			return crash
		}
		assert.Equal(t, c.counts, f.judge([]int{1}).Status.Caught(), name)
	}
}

func TestACrashRepeatsInTheTestThatWasRunning(t *testing.T) {
	f := newFake(t, 2)
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		if req.Mutant == nil {
			return passing()
		}
		crash := failing()
		if len(tests) == 2 {
			crash.Recorded.Tests = []weave.TestTrace{{Start: 1, End: 2}, {Start: 3}}
		}
		return crash
	}
	assert.Equal(t, f.suite.Tests[1:], f.judge().KilledBy)
	assert.Equal(t, []int{1}, f.mutatedRuns()[1].tests)
}

func TestAfterADoubtfulFailureOnlyAPartWithMoreSetupIsTried(t *testing.T) {
	// Test 0 hands on a variable that test 2 uses. A hint may leave it out, but then no failure counts.
	f := newFake(t, 4)
	f.makeSetup(0, 2)
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		if req.Mutant != nil && slices.Contains(tests, 2) {
			return failing(2)
		}
		return passing()
	}
	assert.Equal(t, mutant.Killed, f.judge([]int{2}, []int{1, 2}, []int{0, 2}).Status)
	for _, run := range f.mutatedRuns() {
		assert.NotContains(t, run.tests, 1)
	}
}

func TestWhenTheTraceMayBlameALaterTestForAGoroutine(t *testing.T) {
	// Test 1 may leave a goroutine.
	for name, c := range map[string]struct {
		inSource, inTrace []int
		want              bool
	}{
		"the source points to test 1":         {[]int{1}, []int{2}, true},
		"the source points to both":           {[]int{1, 2}, []int{2}, true},
		"the source points to neither":        {nil, []int{2}, true},
		"the source points to the later test": {[]int{2}, []int{2}, false},
		"the trace blames an earlier test":    {[]int{1}, []int{0}, false},
	} {
		f := newFake(t, 3)
		f.deps.Opaque, f.deps.ChangedBy[shared] = []int{1}, c.inSource
		f.suite.Trace.ChangedBy = map[token.Pos][]int{shared.Variable: c.inTrace}
		assert.Equal(t, c.want, f.suite.mayChangeLate(1, shared), name)
	}
}
