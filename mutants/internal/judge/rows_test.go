package judge

import (
	"go/token"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// withRows returns a suite of one test that has two slow rows. Only the second reaches the mutant.
// mutated returns the result of a run with the mutant.
func withRows(t *testing.T, mutated func(skips bool) *runner.Result) *fake {
	f := newFake(t, 1)
	f.config.Advisor = fakeAdvisor{}
	f.respond = func(req runner.Request, _ []int) *runner.Result {
		result := passing()
		if req.Mutant != nil {
			result = mutated(req.Rows != nil)
			result.Wall, result.Recorded.SkippedRows = time.Minute, req.Rows != nil
		} else if req.Rows != nil {
			result.Recorded.Tests = []weave.TestTrace{{Elapsed: 2 * time.Second, Coverage: weave.Coverage{}}}
			result.Recorded.Rows = weave.RowTrace{
				Pure:     []weave.Row{{Key: 1, Elapsed: time.Second}, {Key: 2, First: 1, Elapsed: time.Second}},
				Reaching: map[int]*big.Int{0: big.NewInt(0b10)},
			}
		}
		return result
	}
	return f
}

// judgeAgain judges the mutant once its first runs have led to a table of rows. It returns
// the keys that each run with the mutant has skipped.
func (f *fake) judgeAgain() (mutant.Status, [][]weave.RowKey) {
	f.judge()
	f.runs = nil
	status := f.judge().Status
	var skipped [][]weave.RowKey
	for _, run := range f.mutatedRuns() {
		skipped = append(skipped, append(run.Rows, weave.TestRows{})[0].Skip)
	}
	return status, skipped
}

func TestAFailureIsRepeatedWithAllRows(t *testing.T) {
	f := withRows(t, func(bool) *runner.Result { return failing(0) })
	status, skipped := f.judgeAgain()
	assert.Equal(t, mutant.Killed, status)
	assert.Equal(t, [][]weave.RowKey{{1}, nil}, skipped)
}

func TestAFailureThatNeedsSkippedRowsEndsTheSkipping(t *testing.T) {
	f := withRows(t, func(skips bool) *runner.Result {
		if skips {
			return failing(0)
		}
		return passing()
	})
	status, _ := f.judgeAgain()
	assert.Equal(t, mutant.Survived, status)
	_, skipped := f.judgeAgain()
	assert.Equal(t, [][]weave.RowKey{nil}, skipped)
}

func TestWhichTestsSkipRows(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fake)
		skips  bool
	}{
		"a plain test":        {func(*fake) {}, true},
		"a watched variable":  {func(f *fake) { f.share([]int{0}); f.suite.Trace.ChangedBy = map[token.Pos][]int{shared.Variable: nil} }, true},
		"a hidden variable":   {func(f *fake) { f.share([]int{0}) }, false},
		"unknown code":        {func(f *fake) { f.callUnknown(0) }, false},
		"a timer":             {func(f *fake) { f.deps.MayUse[0] = []effects.Resource{effects.Progress} }, false},
		"counted allocations": {func(f *fake) { f.suite.CountsAllocs = func(int) bool { return true } }, false},
		"a mutant of a rule":  {func(f *fake) { f.mutant.KeepsAccesses = false }, false},
		"a mutant at init":    {func(f *fake) { f.suite.Trace.Setup = weave.Coverage{0: weave.Reached} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := withRows(t, func(bool) *runner.Result { return passing() })
			c.change(f)
			status, skipped := f.judgeAgain()
			assert.Equal(t, mutant.Survived, status)
			assert.Equal(t, c.skips, slices.Concat(skipped...) != nil)
		})
	}
}
