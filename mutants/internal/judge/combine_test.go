package judge

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A modelMutant passes the quick test 0. The slow test 1 reaches it too.
type modelMutant struct {
	failsSlow bool
	// canceledBy is a mutant with which it passes. bypassedBy are those with which test 1 does not reach it.
	canceledBy int
	bypassedBy []int
	// divertedBy are those with which test 1 passes other values to its function, and then passes.
	divertedBy []int
	// clashesWith holds the mutants with which it fails the quick test.
	clashesWith []int
	// random is set if test 1 passes other values to its function in each run.
	random bool
}

// mutantIn returns a mutant of the named function, with the given index.
func (f *fake) mutantIn(function string, index int) *Mutant {
	m := *f.mutant
	source := mutant.Mutant{Operator: "negate", Func: function, Edits: m.Edits}
	m.Mutant, m.Functions = runner.NewMutant(&load.Program{}, &generate.Mutant{Mutant: source}, index), []int{index}
	return &m
}

// judgeTogether returns the status of each mutant, and the number of slow runs that had any of them.
func judgeTogether(t *testing.T, model []modelMutant) (statuses []mutant.Status, slowRuns int) {
	f := newFake(t, 2)
	f.share([]int{0, 1})
	f.respond = func(req runner.Request, tests []int) *runner.Result {
		result := passing()
		calls := map[int]uint32{}
		for i, m := range model {
			if m.random {
				calls[i] = uint32(1 + len(f.runs))
			}
		}
		result.Recorded.Tests = []weave.TestTrace{{Start: 1, Coverage: weave.Coverage{}}, {Start: 3, End: 4, Coverage: weave.Coverage{}, Calls: calls}}
		if req.Mutant == nil || !slices.Contains(tests, 1) {
			return result
		}
		on := append([]int{req.Mutant.Index}, req.Others...)
		for _, i := range on {
			if slices.ContainsFunc(model[i].clashesWith, func(other int) bool { return slices.Contains(on, other) }) {
				early := failing(0)
				early.Wall = 0
				return early
			}
		}
		slowRuns++
		for _, i := range on {
			anyIsOn := func(others []int) bool {
				return slices.ContainsFunc(others, func(other int) bool { return other != i && slices.Contains(on, other) })
			}
			result.Recorded.Tests[0].Coverage[i] = weave.Reached
			if anyIsOn(model[i].bypassedBy) {
				continue
			}
			if anyIsOn(model[i].divertedBy) {
				calls[i]++
			} else if model[i].failsSlow && !anyIsOn([]int{model[i].canceledBy}) {
				return failing(1)
			}
			result.Recorded.Tests[1].Coverage[i] = weave.Reached
		}
		return result
	}
	statuses = make([]mutant.Status, len(model))
	f.config.Done = func(m *Mutant, finding Finding) { statuses[m.Index] = finding.Status }
	f.config.Advisor = fakeAdvisor{slow: []int{1}}
	f.config.CanCombine, f.config.MaxCombined = func(int, int) bool { return true }, 16
	j := New(f.config)
	for i := range model {
		f.suite.Trace.Coverage[i], f.suite.Trace.Tests[0].Coverage[i], f.suite.Trace.Tests[1].Coverage[i] = weave.Reached, weave.Reached, weave.Reached
		require.NoError(t, j.Try(t.Context(), f.run, f.mutantIn(fmt.Sprint("F", i/2), i), nil))
		require.NoError(t, j.Combine(t.Context(), f.run, false))
	}
	require.NoError(t, j.Combine(t.Context(), f.run, true))
	require.NoError(t, j.Confirm(t.Context(), f.run, true))
	return statuses, slowRuns
}

func TestMutantsThatHideEachOtherKeepTheirStatus(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		model := make([]modelMutant, 1+r.IntN(40))
		rarity := 1 + r.IntN(12)
		var want []mutant.Status
		for i := range model {
			some := func() []int { return r.Perm(len(model))[:r.IntN(1+len(model)/4)] }
			model[i] = modelMutant{failsSlow: r.IntN(rarity) == 0, canceledBy: r.IntN(len(model)), bypassedBy: some(), divertedBy: some()}
			want = append(want, map[bool]mutant.Status{true: mutant.Killed, false: mutant.Survived}[model[i].failsSlow])
		}
		got, _ := judgeTogether(t, model)
		require.Equal(t, want, got, "%+v", model)
	}
}

func TestSurvivorsShareASlowTest(t *testing.T) {
	for _, random := range []bool{false, true} {
		statuses, slowRuns := judgeTogether(t, slices.Repeat([]modelMutant{{random: random}}, 200))
		assert.Equal(t, slices.Repeat([]mutant.Status{mutant.Survived}, 200), statuses)
		assert.Less(t, slowRuns, 200/5)
	}
}

func TestSurvivorsThatClashStillShareASlowTest(t *testing.T) {
	model := make([]modelMutant, 200)
	for i := 2; i < len(model); i += 4 {
		model[i].clashesWith = []int{i - 2}
	}
	statuses, slowRuns := judgeTogether(t, model)
	assert.Equal(t, slices.Repeat([]mutant.Status{mutant.Survived}, 200), statuses)
	assert.Less(t, slowRuns, 200*2/5)
}

func TestAFewKillsAmongSurvivorsAreFoundInFewRuns(t *testing.T) {
	model := make([]modelMutant, 200)
	for i := 7; i < len(model); i += 40 {
		model[i] = modelMutant{failsSlow: true, canceledBy: i}
	}
	statuses, slowRuns := judgeTogether(t, model)
	assert.Len(t, slices.DeleteFunc(statuses, mutant.Status.Missed), 5)
	assert.Less(t, slowRuns, 200/2)
}

func TestWhichMutantsOfAFunctionShareARun(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p
		func f(n int) { a(); switch n { case 1: b(); c(); case 2: d() }; switch n { case 3: e() }
			_ = []T{{g(), h()}, {i()}}; _ = T{j(), k()} }`, 0)
	require.NoError(t, err)
	at := map[string]*waiter{}
	ast.PreorderStack(file, nil, func(n ast.Node, parents []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			source := &generate.Mutant{Changes: []generate.Change{{Path: syntax.PathTo(parents, n)}}}
			source.Edits = []mutant.Edit{{File: "a.go"}}
			m := &Mutant{Mutant: runner.Mutant{Mutant: source}}
			at[types.ExprString(call.Fun)] = &waiter{attempt: &attempt{mutant: m}, slowCovering: []int{0}}
		}
		return true
	})
	j := New(Config{CanCombine: func(int, int) bool { return true }})
	for pair, want := range map[string]bool{"ba": false, "bc": false, "bd": true, "be": false, "gh": false, "gi": true, "jk": false} {
		assert.Equal(t, want, j.canJoin(at[pair[:1]], at[pair[1:]]), pair)
	}
}

func TestMutantsShareOnlyTheSlowTestsThatTheyNeed(t *testing.T) {
	const tests, mutants = 3, 90
	f := newFake(t, tests)
	f.respond = func(runner.Request, []int) *runner.Result {
		result := passing()
		result.Recorded.Tests = f.suite.Trace.Tests
		return result
	}
	f.config.Advisor = fakeAdvisor{slow: f.suite.Enabled}
	f.config.CanCombine, f.config.MaxCombined = func(int, int) bool { return true }, 16
	for test := range tests {
		f.suite.Trace.Tests[test].Coverage = weave.Coverage{}
	}
	j := New(f.config)
	for i := range mutants {
		f.suite.Trace.Coverage[i], f.suite.Trace.Tests[i%tests].Coverage[i] = weave.Reached, weave.Reached
		require.NoError(t, j.Try(t.Context(), f.run, f.mutantIn(fmt.Sprint("F", i), i), nil))
	}
	require.NoError(t, j.Combine(t.Context(), f.run, true))
	assert.Len(t, f.findings, mutants)
	assert.Less(t, len(f.mutatedRuns()), mutants/2)
	for _, run := range f.mutatedRuns() {
		for _, i := range append(run.Others, run.Mutant.Index) {
			assert.Equal(t, []int{i % tests}, run.tests)
		}
	}
}
