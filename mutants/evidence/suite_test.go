package evidence

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

type ends = map[string]worker.End

// scripted returns a runner of tests that do what their names say. It lets the
// rules be tried on ends that no real test gives on demand.
func scripted(names ...string) *runner {
	r := &runner{suite: &load.Suite{}}
	for _, name := range names {
		r.suite.Tests = append(r.suite.Tests, mutant.Test{Name: name})
	}
	runs := 0
	r.start = func(run, _ string) (*worker.Result, error) {
		runs++
		result := &worker.Result{Output: worker.Output{Ends: ends{}}}
		for _, name := range names {
			if !regexp.MustCompile(run).MatchString(name) {
				continue
			}
			end := worker.Passed
			switch {
			case name == "Fails", name == "Panics", name == "FailsOnce" && runs == 1, name == "FailsAfterOthers" && len(result.Ends) > 0:
				end, result.ExitCode = worker.Failed, 1
			case name == "Exits", name == "Waits" && regexp.MustCompile(run).MatchString("Exits"):
				end, result.ExitCode = worker.Running, 1
			case name == "Leaks":
				result.ExitCode = 1
			}
			if result.Ends[name] = end; name == "Panics" || name == "Exits" {
				break
			}
		}
		return result, nil
	}
	return r
}

func TestEachGoesOn(t *testing.T) {
	r := scripted("Fails", "Panics", "Waits", "Exits", "Passes")
	got, err := r.each(testNames(r.suite))
	require.NoError(t, err)
	assert.Equal(t, ends{"Fails": worker.Failed, "Panics": worker.Failed, "Waits": worker.Passed, "Exits": worker.Failed, "Passes": worker.Passed}, got.ends)
	assert.False(t, got.broken)
}

func TestOnlyWhatRepeatsIsRed(t *testing.T) {
	for tests, want := range map[string][]OnBase{
		"Passes Fails":            {Pass, Fail},
		"Passes FailsOnce":        {Pass, Pass},
		"Passes FailsAfterOthers": {Pass, Fail},
		"Passes Leaks":            {Pass, Fail},
	} {
		tr := trial{runner: scripted(strings.Fields(tests)...), source: delta.NewSuite(nil), head: &results{ends: ends{}}, altered: map[string]bool{}}
		for name := range strings.FieldsSeq(tests) {
			tr.head.ends[name], tr.altered[name] = worker.Passed, true
		}
		found, err := tr.run()
		require.NoError(t, err)
		var got []OnBase
		for _, test := range found {
			got = append(got, test.OnBase)
		}
		assert.Equal(t, want, got, tests)
	}
}

func TestSkippedOnTheHeadIsNotRed(t *testing.T) {
	tr := trial{runner: scripted("Fails"), source: delta.NewSuite(nil), head: &results{ends: ends{"Fails": worker.Skipped}}, altered: map[string]bool{"Fails": true}}
	found, err := tr.run()
	require.NoError(t, err)
	assert.Equal(t, []Test{{Name: "Fails", OnBase: Skip, Output: "it is skipped on the head"}}, found)
}

func TestOldFailureHidesNoNewSubtest(t *testing.T) {
	head := &results{ends: ends{"T": worker.Failed, "T/old": worker.Failed, "T/new": worker.Failed, "T/new/deep": worker.Failed, "T/ok": worker.Passed}}
	base := &results{ends: ends{"T": worker.Failed, "T/old": worker.Failed, "T/new": worker.Passed}}
	assert.Equal(t, []Test{{Name: "T", OnBase: Fail}, {Name: "T/new", OnBase: Pass}}, compareFailure("T", head, base, Absent))
	assert.Equal(t, []Test{{Name: "T", OnBase: Fail}}, compareFailure("T", head, head, Absent))
	assert.Equal(t, []Test{{Name: "T", OnBase: Absent}}, compareFailure("T", head, &results{}, Absent))
}

func TestFirstLines(t *testing.T) {
	run := &worker.Result{Output: worker.Output{Ends: ends{"TestA/ok": worker.Passed, "TestA/bad": worker.Failed}, Text: `starting
=== RUN   TestA
=== RUN   TestA/ok
    a_test.go:5: chatter
--- PASS: TestA/ok (0.00s)
=== RUN   TestA/bad
    a_test.go:7: wrong
--- FAIL: TestA/bad (0.00s)
--- FAIL: TestA (0.00s)
=== RUN   TestB
--- FAIL: TestB (0.00s)
panic: boom

goroutine 7 [running]:
`}}
	assert.Equal(t, "a_test.go:7: wrong", firstLines(run, "TestA"))
	assert.Equal(t, "panic: boom", firstLines(run, "TestB"))
	assert.Equal(t, "starting", firstLines(run, ""))
}
