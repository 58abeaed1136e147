package cli

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func resultOf(statuses ...mutant.Status) *mutant.Result {
	r := survivors([]string{"a", "b", "c", "d", "e"}[:len(statuses)])
	for i, status := range statuses {
		r.Outcomes[i].Status = status
	}
	return r
}

func TestAuditWithdrawsAVerdictThatDiffers(t *testing.T) {
	r := resultOf(mutant.Killed, mutant.Killed, mutant.NoCoverage, mutant.Survived, mutant.Ignored)
	reference := func(_ context.Context, opts options) (*mutant.Result, error) {
		assert.Equal(t, mutants.CompileEngine, opts.Engine)
		assert.True(t, opts.NoCache)
		assert.ElementsMatch(t, []string{"a", "b", "c", "d"}, opts.IDs)
		return resultOf(mutant.Timeout, mutant.Survived, mutant.Survived, mutant.Killed), nil
	}
	require.NoError(t, audit(t.Context(), []moduleRun{{result: r}}, 9, reference))
	assert.Equal(t, 2, r.Audited)
	assert.Contains(t, r.Outcomes[1].Reason, "this run says Killed, and --engine compile --no-cache says Survived")
	assert.Equal(t, mutant.Decision{Ruling: mutant.NoVerdict, Causes: []string{"2 mutants could not be judged"}}, mutant.Gate{}.Decide(r))
}

func TestAnAuditThatFailsIsNoPass(t *testing.T) {
	r := resultOf(mutant.Killed, mutant.Killed)
	failing := func(_ context.Context, opts options) (*mutant.Result, error) {
		assert.Len(t, opts.IDs, 1)
		return nil, errors.New("no space left")
	}
	require.NoError(t, audit(t.Context(), []moduleRun{{result: r}}, 0, failing))
	assert.Equal(t, mutant.Passed, mutant.Gate{}.Decide(r).Ruling)
	require.NoError(t, audit(t.Context(), []moduleRun{{result: r}}, 1, failing))
	assert.Equal(t, mutant.NoVerdict, mutant.Gate{}.Decide(r).Ruling)
}

func TestALogShowsProgressBeforeAnyMutantIsTried(t *testing.T) {
	ticks, lines := make(chan time.Time), make(chan string)
	opts := options{Warn: func(line string) { lines <- line }}
	defer logProgress(&opts, ticks)()
	ticks <- time.Time{}
	assert.Contains(t, <-lines, "without mutants")
	opts.Progress(2, 5)
	ticks <- time.Time{}
	assert.Equal(t, "2 of 5 mutants tried", <-lines)
}

func TestGlobsAreRelativeToEachModule(t *testing.T) {
	globs := []string{"mocks", "api/gen/...", "/api/x.go", "web/gen", "**/*_string.go"}
	assert.Equal(t, []string{"mocks", "./gen/...", "./x.go", "**/*_string.go"}, globsWithin("api", globs))
	assert.Equal(t, []string{"**"}, globsWithin("tools/lint", []string{"./tools/..."}))
}

func TestMissesAreNamedOnceForEachFunction(t *testing.T) {
	var said []string
	opts := options{Warn: func(message string) { said = append(said, message) }}
	ticks := make(chan time.Time)
	stop := showMisses(&opts, ticks)
	for i, function := range []string{"F", "F", "G"} {
		m := mutant.Mutant{ID: "id", Func: function, Before: "a", After: "b", Edits: []mutant.Edit{{File: "a.go"}}}
		opts.Missed(mutant.Outcome{Mutant: m}, i+1)
	}
	ticks <- time.Time{}
	stop()
	assert.Equal(t, []string{"missed a.go:1  F  id  a → b", "missed a.go:3  G  id  a → b"}, said)
}

func TestAnInterruptedRunKeepsItsVerdicts(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	runs, err := project{modules: []options{{}}}.each(ctx, func(context.Context, options) (*mutant.Result, error) {
		interrupt()
		return resultOf(mutant.Survived, mutant.Pending), ctx.Err()
	})
	require.NoError(t, err)
	assert.Len(t, runs[0].result.Outcomes, 2)
	assert.Equal(t, "the run was interrupted", runs[0].result.Error)
}
