package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const commit = "0123456789abcdef"

func revert(status mutant.Status, start, end int) mutant.Outcome {
	return mutant.Outcome{
		Mutant:  mutant.Mutant{Operator: mutant.RevertOperator, Func: "F", Edits: []mutant.Edit{{File: "a.go", Start: start, End: end, Text: "old"}}},
		Verdict: mutant.Verdict{Status: status},
	}
}

func proven() *Report {
	return &Report{
		Head: commit, files: 2, failuresKnown: true, ofMutants: mutant.Decision{Ruling: mutant.Passed},
		Failures: []Test{{Name: "TestOld", OnBase: Fail}}, NewTests: []Test{{Name: "TestNew", OnBase: Fail}},
		Mutants: &mutant.Result{
			Sources:  map[string]string{"a.go": "new code\n"},
			Outcomes: []mutant.Outcome{revert(mutant.Killed, 0, 3), revert(mutant.CompileError, 0, 3), revert(mutant.Ignored, 0, 3)},
		},
		probes: &probesReport{Revision: commit, Results: []probeResult{{Verdict: "pass"}, {Verdict: "skip"}}},
	}
}

func TestDecide(t *testing.T) {
	for cause, spoil := range map[string]func(*Report){
		"1 failure is new":                         func(r *Report) { r.Failures[0].OnBase = Build },
		"no test is red on the base":               func(r *Report) { r.NewTests[0].OnBase = Build },
		"1 revert survived":                        func(r *Report) { r.Mutants.Outcomes[0].Status = mutant.NoCoverage },
		"1 probe found a gap":                      func(r *Report) { r.probes.Results[0].Verdict = "gap" },
		"1 probe could not be run":                 func(r *Report) { r.probes.Results[0].Verdict = "error" },
		"the probes report is of another revision": func(r *Report) { r.dirty = true },
		"1 file changed meanwhile":                 func(r *Report) { r.meanwhile = []string{"a.go"} },
	} {
		r := proven()
		r.decide(Options{RequireRed: true, RequireReverts: true})
		require.Equal(t, mutant.Passed, r.Decision.Ruling)
		spoil(r)
		r.decide(Options{RequireRed: true, RequireReverts: true})
		assert.Equal(t, mutant.Decision{Ruling: mutant.Failed, Causes: []string{cause}}, r.Decision)
	}
}

func TestRedAndRevertsAreRequiredOnlyIfAskedFor(t *testing.T) {
	r := proven()
	r.NewTests, r.Mutants.Outcomes[0].Status = nil, mutant.Survived
	r.decide(Options{})
	assert.Equal(t, mutant.Passed, r.Decision.Ruling)
	r.Mutants.Outcomes[0].Operator = "boundary"
	r.decide(Options{RequireReverts: true})
	assert.Equal(t, mutant.Passed, r.Decision.Ruling, "it is no revert")
	r.files = 1
	r.decide(Options{RequireRed: true})
	assert.Equal(t, mutant.Failed, r.Decision.Ruling)
	r.files = 0
	r.decide(Options{RequireRed: true})
	assert.Equal(t, mutant.Passed, r.Decision.Ruling, "no change needs no test")
}

func TestTheJSONPassesOnlyWhatPassed(t *testing.T) {
	for unfinished, want := range map[error]string{nil: `"passed":true,"causes":[]`, errors.New("disk full"): `"passed":false,"causes":["the run was cut short"]`} {
		r := proven()
		r.unfinished = unfinished
		r.decide(Options{})
		var out strings.Builder
		require.NoError(t, r.WriteJSON(&out))
		assert.Contains(t, out.String(), want)
	}
}

func TestAProbesReportIsOfOneRevision(t *testing.T) {
	for revision, want := range map[string]bool{commit[:7]: true, commit[:6]: false, "": false, "fedcba9": false, commit + "-dirty": false} {
		assert.Equal(t, want, (&probesReport{Revision: revision}).isOf(commit, false), revision)
	}
	assert.True(t, (&probesReport{Revision: commit + "-dirty"}).isOf(commit, true))
}

func TestTheHeadingSaysWhatWasNotProven(t *testing.T) {
	for want, edit := range map[string]func(*Report){
		"PASS":                         func(*Report) {},
		"PASS, but 1 revert survived":  func(r *Report) { r.Mutants.Outcomes[0].Status = mutant.Survived },
		"PASS, but nothing was proven": func(r *Report) { r.NewTests, r.Mutants.Outcomes[0].Named = nil, &mutant.Named{} },
		"FAIL, and nothing was proven": func(r *Report) { r.NewTests, r.Mutants.Outcomes, r.Failures[0].OnBase = nil, nil, Pass },
	} {
		r := proven()
		edit(r)
		r.decide(Options{})
		assert.Equal(t, want, r.heading())
	}
	for _, edit := range []func(*Report){func(r *Report) { r.NewTests = nil }, func(r *Report) { r.Mutants.Outcomes = nil }} {
		r := proven()
		edit(r)
		assert.Empty(t, r.caveat(), "a red test or a caught revert is proof")
	}
}

func TestAllPassIsSaidOnlyIfAllWereRun(t *testing.T) {
	r := proven()
	r.Failures, r.tested = nil, 2
	assert.Equal(t, "all pass", r.testsSection().line)
	r.untested = 1
	assert.Contains(t, r.testsSection().line, "2 packages pass; 1 unaffected package was not run")
}

func TestUnfinishedRunPassesNothing(t *testing.T) {
	r := proven()
	r.unfinished = errors.New("disk full")
	r.decide(Options{})
	assert.Equal(t, mutant.NoVerdict, r.Decision.Ruling)
	r.Failures[0].OnBase = Pass
	r.decide(Options{})
	assert.Equal(t, mutant.Failed, r.Decision.Ruling)
}

func TestWaivedHunksWaiveTheirDeclaration(t *testing.T) {
	for second, want := range map[mutant.Status]mutant.Status{mutant.Ignored: mutant.Ignored, mutant.Survived: mutant.Survived} {
		outcomes := []mutant.Outcome{revert(mutant.Survived, 0, 9), revert(mutant.Ignored, 1, 2), revert(second, 3, 4), revert(mutant.Survived, 9, 12)}
		waiveDeclarations(outcomes)
		assert.Equal(t, want, outcomes[0].Status)
	}
}

func TestNoOtherIgnoreWaivesADeclaration(t *testing.T) {
	whole, ignored := revert(mutant.Survived, 0, 9), revert(mutant.Ignored, 1, 2)
	generated, far, killed := revert(mutant.Ignored, 1, 2), revert(mutant.Ignored, 1, 2), revert(mutant.Killed, 0, 9)
	generated.Operator, far.Edits[0].File = "boundary", "b.go"
	survivor := generated
	survivor.Status = mutant.Survived
	for i, outcomes := range [][]mutant.Outcome{
		{whole, ignored}, {whole, ignored, generated}, {whole, ignored, far}, {killed, ignored, ignored}, {survivor, ignored, ignored},
	} {
		want := outcomes[0].Status
		waiveDeclarations(outcomes)
		assert.Equal(t, want, outcomes[0].Status, i)
	}
}

func markdown(t *testing.T, r *Report) string {
	var out strings.Builder
	r.decide(Options{})
	require.NoError(t, r.WriteMarkdown(&out))
	return out.String()
}

func TestMarkdownFitsAComment(t *testing.T) {
	r, long := proven(), strings.Repeat(strings.Repeat("`\x00é", 300)+"\n", 30)
	for i := range 300 {
		test := Test{Package: long, Name: fmt.Sprint(long, i), OnBase: Fail, Output: long}
		r.Failures, r.NewTests = append(r.Failures, test), append(r.NewTests, test)
		r.Mutants.Outcomes = append(r.Mutants.Outcomes, revert(mutant.Survived, 0, 3))
		r.waivers, r.meanwhile = append(r.waivers, delta.Waiver{File: long, What: long}), append(r.meanwhile, long)
		r.probes.Results = append(r.probes.Results, probeResult{Probe: fmt.Sprint(i, long), Verdict: "gap", Reason: long})
	}
	text := markdown(t, r)
	assert.Less(t, len(text), 65_536)
	assert.Equal(t, 6, strings.Count(text, "There is no room for"), "each section gets a share")
}

func TestTextStaysText(t *testing.T) {
	r := proven()
	r.NewTests = []Test{{Package: "p", Name: "TestA/`@all`|<b>", OnBase: Fail, Output: "```\n</details>\n::error::\x1b[2J"}}
	text := markdown(t, r)
	assert.Contains(t, text, "| 1 red: `` TestA/`@all`\\|<b> `` |\n")
	assert.Contains(t, text, "  ````text\n  ```\n  </details>\n  \\x3a:error::\\x1b[2J\n  ````\n")
}

func TestReadProbes(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff" + `{"format": 1, "results": [{"verdict": "pass"}]}`: "",
		`{"format": 1, "results": [{"verdict": "pa`:                  "unexpected end",
		`{"format": 2, "results": [{"verdict": "pass"}]}`:            "needs format 1",
		`{"format": 1, "results": [{"verdict": "fine"}]}`:            "known verdicts",
		`{"format": 1}`: "results",
	} {
		file := filepath.Join(t.TempDir(), "probes.json")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		if _, err := readProbes(file); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestConfigWaivers(t *testing.T) {
	g := &gatherer{
		baseText: map[string]string{"mutants.toml": `min-score = 80
jobs = 2
mutant = [{name = "gone"}, {name = "same"}, {name = "open", expect = "survives"}, {name = "moved", killed_by = ["TestA", "TestB"]}, {name = "closed", expect = "survives"}]
rule = [{name = "no-floor"}]`},
		headText: map[string]string{"mutants.toml": "\ufefftimeout = '1s'\r\n", "p/mutants.toml": `
mutant = [{name = "moved", killed_by = ["TestA"], expect = "survives"}, {name = "closed"}, {name = "new"}, {name = "same"}, {name = "open", expect = "survives"}]`},
	}
	assert.ElementsMatch(t, []delta.Waiver{
		{File: "mutants.toml", What: "deletes the named mutant gone"},
		{File: "mutants.toml", What: "deletes the rule no-floor"},
		{File: "mutants.toml", What: "changes min-score from 80 to its default"},
		{File: "mutants.toml", What: "changes timeout from its default to 1s"},
		{File: "p/mutants.toml", What: "takes TestB out of the killed_by of moved"},
		{File: "p/mutants.toml", What: `adds expect = "survives" to moved`},
		{File: "p/mutants.toml", What: `removes expect = "survives" from closed`},
	}, g.configWaivers())
}

func TestBaseKeepsItsModuleVersions(t *testing.T) {
	const base = "module m\n\ngo 1.22\n\nrequire a.com/fixed v1.0.0\n"
	const head = "module m\n\ngo 1.23\n\nrequire (\na.com/fixed v1.1.0\nb.com/assert v1.0.0\n)\n\nreplace b.com/assert => ./assert\n"
	got, err := withRequirements([]byte(base), []byte(head), []string{"testing"})
	require.NoError(t, err)
	assert.Equal(t, base, string(got))

	got, err = withRequirements([]byte(base), []byte(head), []string{"b.com/assert/require"})
	require.NoError(t, err)
	assert.Equal(t, "module m go 1.22 require ( a.com/fixed v1.1.0 b.com/assert v1.0.0 ) "+
		"replace a.com/fixed v1.1.0 => a.com/fixed v1.0.0 replace b.com/assert v1.0.0 => ./assert", strings.Join(strings.Fields(string(got)), " "))
}
