package mutant_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func generated(id string, status mutant.Status) mutant.Outcome {
	return mutant.Outcome{Mutant: mutant.Mutant{ID: id, Operator: "boundary"}, Verdict: mutant.Verdict{Status: status}}
}

func named(n mutant.Named, status mutant.Status, unmet ...string) mutant.Outcome {
	return mutant.Outcome{
		Mutant:  mutant.Mutant{ID: "bug", Operator: mutant.NamedOperator, Named: &n},
		Verdict: mutant.Verdict{Status: status, Unmet: unmet},
	}
}

func revert(status mutant.Status) mutant.Outcome {
	o := generated("undo", status)
	o.Operator = mutant.RevertOperator
	return o
}

func judge(g mutant.Gate, outcomes ...mutant.Outcome) mutant.Decision {
	return g.Decide(&mutant.Result{Outcomes: outcomes})
}

func TestMinScoreIsExact(t *testing.T) {
	for _, c := range []struct {
		caught, total int
		least         float64
		want          mutant.Ruling
	}{
		{29, 50, 58, mutant.Passed},
		{29, 50, 57.9, mutant.Passed},
		{29, 50, 58.000001, mutant.Failed},
		{579, 1000, 57.9, mutant.Passed},
		{1, 1000, 0.1, mutant.Passed}, // the float is above a tenth
		{578, 1000, 57.9, mutant.Failed},
		{2, 3, 66.67, mutant.Failed},
		{0, 1, 1, mutant.Failed},
		{0, 5, 0, mutant.Passed},
		{5, 5, 100, mutant.Passed},
		{0, 0, 100, mutant.Passed},
		{5, 5, math.NaN(), mutant.Failed},
	} {
		outcomes := slices.Concat(
			slices.Repeat([]mutant.Outcome{generated("a", mutant.Killed)}, c.caught),
			slices.Repeat([]mutant.Outcome{generated("b", mutant.Survived)}, c.total-c.caught))
		assert.Equal(t, c.want, judge(mutant.Gate{MinScore: c.least}, outcomes...).Ruling, "%+v", c)
	}
}

func TestScoreCountsOnlyGeneratedVerdicts(t *testing.T) {
	r := mutant.Result{Outcomes: []mutant.Outcome{
		named(mutant.Named{}, mutant.Killed), revert(mutant.Survived),
		generated("a", mutant.Killed), generated("b", mutant.Timeout), generated("c", mutant.Survived),
		generated("d", mutant.NoCoverage), generated("e", mutant.Ignored), generated("f", mutant.CompileError),
		generated("g", mutant.RuntimeError), generated("h", mutant.Pending),
	}}
	caught, total := r.Score()
	assert.Equal(t, []int{2, 4}, []int{caught, total})
}

func TestOneOutcome(t *testing.T) {
	bug, gap := mutant.Named{}, mutant.Named{Survives: true}
	for i, c := range []struct {
		outcome mutant.Outcome
		want    mutant.Ruling
		cause   string
	}{
		{named(bug, mutant.Killed), mutant.Passed, ""},
		{named(bug, mutant.Timeout), mutant.Passed, ""},
		{named(bug, mutant.Ignored), mutant.Passed, ""},
		{named(bug, mutant.Ignored, "TestA did not run"), mutant.Passed, ""},
		{named(bug, mutant.Survived), mutant.Failed, "1 named mutant survived"},
		{named(bug, mutant.NoCoverage), mutant.Failed, "1 named mutant is reached by no test"},
		{named(bug, mutant.CompileError), mutant.Failed, "1 named mutant does not build"},
		{named(bug, mutant.Killed, "TestA passes"), mutant.Failed, "1 named mutant got past a killed_by test"},
		{named(mutant.Named{Stale: "no match"}, mutant.CompileError), mutant.Failed, "1 named mutant is stale"},
		{named(gap, mutant.Survived), mutant.Passed, ""},
		{named(gap, mutant.NoCoverage), mutant.Passed, ""},
		{named(gap, mutant.Ignored), mutant.Passed, ""},
		{named(gap, mutant.Killed), mutant.Failed, "1 known gap is now caught"},
		{named(gap, mutant.Timeout), mutant.Failed, "1 known gap is now caught"},
		{named(gap, mutant.CompileError), mutant.Failed, "1 named mutant does not build"},
		{named(gap, mutant.RuntimeError), mutant.NoVerdict, "1 mutant could not be judged"},
		{named(bug, mutant.Pending), mutant.NoVerdict, "1 mutant was not tried"},
		{generated("a", mutant.Survived), mutant.Passed, ""},
		{generated("a", mutant.CompileError), mutant.Passed, ""},
		{generated("a", mutant.RuntimeError), mutant.NoVerdict, "1 mutant could not be judged"},
		{generated("a", ""), mutant.NoVerdict, "1 mutant was not tried"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			want := mutant.Decision{Ruling: c.want}
			if c.cause != "" {
				want.Causes = []string{c.cause}
			}
			assert.Equal(t, want, judge(mutant.Gate{}, c.outcome))
			assert.Equal(t, c.want == mutant.Passed, c.outcome.Passes())
		})
	}
}

func TestNoVerdictOutranksFailure(t *testing.T) {
	survivor := named(mutant.Named{}, mutant.Survived)
	assert.Equal(t,
		mutant.Decision{Ruling: mutant.NoVerdict, Causes: []string{"1 mutant was not tried", "3 named mutants survived"}},
		judge(mutant.Gate{}, survivor, survivor, survivor, generated("a", mutant.Pending)))
}

func TestBaseline(t *testing.T) {
	r := &mutant.Result{Outcomes: []mutant.Outcome{
		generated("old", mutant.Survived), generated("new", mutant.NoCoverage),
		generated("dead", mutant.Killed), named(mutant.Named{Survives: true}, mutant.Survived),
	}}

	gate := mutant.Gate{Baseline: map[string]bool{"old": true, "bug": true}}
	d := gate.Decide(r)
	assert.False(t, r.Outcomes[0].Accepted, "Decide changes nothing")
	gate.Accept(r)
	assert.Equal(t, mutant.Decision{Ruling: mutant.Failed, Causes: []string{"1 survivor is not in the baseline"}}, d)
	assert.True(t, r.Outcomes[0].Accepted)
	assert.False(t, r.Outcomes[1].Accepted)
	assert.False(t, r.Outcomes[3].Accepted)

	both := map[string]bool{"old": true, "new": true}
	assert.Equal(t, mutant.Passed, mutant.Gate{Baseline: both}.Decide(r).Ruling)
	assert.Equal(t, mutant.Failed, mutant.Gate{Baseline: both, MinScore: 50}.Decide(r).Ruling, "a baseline raises no score")
	assert.Equal(t, mutant.Failed, mutant.Gate{Baseline: map[string]bool{}}.Judge(r).Ruling, "an empty baseline admits none")
	assert.False(t, r.Outcomes[0].Accepted, "an earlier baseline leaves no trace")
	assert.Equal(t, mutant.Failed, judge(mutant.Gate{Baseline: map[string]bool{"bug": true}}, named(mutant.Named{}, mutant.Survived)).Ruling,
		"a baseline excuses no named mutant")
}

func TestCompare(t *testing.T) {
	at := func(file string, start, end int, id string) mutant.Mutant {
		return mutant.Mutant{ID: id, Edits: []mutant.Edit{{File: file, Start: start, End: end}}}
	}
	sorted := []mutant.Mutant{{ID: "zy"}, {ID: "zz"}, at("a.go", 1, 9, "z"), at("a.go", 2, 3, "y"), at("a.go", 2, 4, "w"), at("a.go", 2, 4, "x"), at("b.go", 0, 0, "v")}
	for i := 1; i < len(sorted); i++ {
		assert.Negative(t, mutant.Compare(sorted[i-1], sorted[i]))
		assert.Positive(t, mutant.Compare(sorted[i], sorted[i-1]))
	}
}

func TestRevertsNeverFail(t *testing.T) {
	strict := mutant.Gate{MinScore: 100, Baseline: map[string]bool{}}
	assert.Equal(t, mutant.Passed, judge(strict, revert(mutant.Survived), revert(mutant.NoCoverage), revert(mutant.CompileError)).Ruling)
	assert.Equal(t, mutant.Failed, judge(strict, generated("a", mutant.Survived)).Ruling)
}

func TestARunThatEndedWithAnErrorHasNoVerdict(t *testing.T) {
	r := &mutant.Result{Outcomes: []mutant.Outcome{generated("a", mutant.Killed)}, Error: "the tests of ./b fail"}
	assert.Equal(t, mutant.Decision{Ruling: mutant.NoVerdict, Causes: []string{"the run did not finish"}}, mutant.Gate{}.Decide(r))
}

func TestMutantsThatAreKilledOnlySometimes(t *testing.T) {
	strict := mutant.Gate{Baseline: map[string]bool{}}
	for _, status := range []mutant.Status{mutant.Killed, mutant.Survived} {
		o, bug, gap := generated("a", status), named(mutant.Named{}, status), named(mutant.Named{Survives: true}, status)
		o.Flaky, bug.Flaky, gap.Flaky = true, true, true
		assert.Equal(t, mutant.Passed, judge(strict, o, gap).Ruling)
		assert.Equal(t, mutant.Decision{Ruling: mutant.Failed, Causes: []string{"1 named mutant is killed only sometimes"}}, judge(strict, bug))
	}
}
