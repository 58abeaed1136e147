package history_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/history"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestChangedTests(t *testing.T) {
	const tests = "-- p/a_test.go --\npackage p\nfunc TestA() {}\nfunc TestB() {}\n"
	root, cache := modtest.New(t, tests), t.TempDir()
	changed := func() []history.Test { return history.Open(cache, false, root).ChangedTests() }
	assert.Empty(t, changed(), "no run is recorded")
	require.NoError(t, history.Open(cache, false, root).Save(&mutant.Result{}))
	assert.Empty(t, changed())

	modtest.Write(t, root, tests+"var table = 1\n")
	assert.Equal(t, []history.Test{{Dir: "p", Name: "TestA"}, {Dir: "p", Name: "TestB"}}, changed())
	modtest.Write(t, root, tests+"var table = 1\nfunc TestC() {}\n")
	assert.Equal(t, []history.Test{{Dir: "p", Name: "TestC"}}, changed())
	assert.Empty(t, history.Open(cache, true, root).ChangedTests())
}

func TestARunKeepsTheVerdictsOfUnchangedFiles(t *testing.T) {
	root, cache := modtest.New(t, "-- a.go --\na\n-- b.go --\nb\n-- c.go --\nc\n"), t.TempDir()
	save := func(status mutant.Status, names ...string) (last []string) {
		run := &mutant.Result{Sources: map[string]string{}}
		for _, name := range names {
			run.Sources[name+".go"] = name + "\n"
			m := mutant.Mutant{ID: name, Edits: []mutant.Edit{{File: name + ".go", End: 1}}}
			run.Outcomes = append(run.Outcomes, mutant.Outcome{Mutant: m, Verdict: mutant.Verdict{Status: status}})
		}
		require.NoError(t, history.Open(cache, false, root).Save(run))
		for _, o := range history.Open(cache, false, root).Last.Outcomes {
			last = append(last, o.ID+" "+string(o.Status))
		}
		return last
	}
	save(mutant.Survived, "a", "b", "c")
	modtest.Write(t, root, "-- c.go --\nchanged\n")
	assert.Equal(t, []string{"a Killed", "b Survived"}, save(mutant.Killed, "a"))
	assert.Equal(t, []string{"a Killed", "b Survived"}, save(mutant.Pending, "a", "b"))
}
