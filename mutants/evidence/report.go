package evidence

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// A Report is the evidence for one change.
type Report struct {
	// Base is the merge base, and Head the commit that was checked out.
	Base, Head string
	// TreeHash is a hash of the files, committed or not, that git does not ignore.
	TreeHash string
	Decision mutant.Decision
	// Failures are the tests that fail on the head, each with the result of
	// the base's own test. A failure is new unless that result is [Fail].
	Failures []Test
	// NewTests has results of the head's tests on the base's code. It has each test
	// that is new or changed, and each that is red, which means that it has [Fail].
	NewTests []Test
	// Mutants has the named and the generated mutants, and the reverts.
	Mutants *mutant.Result

	// files counts the files that differ from the base.
	files int
	// dirty is set if a tracked file has uncommitted edits.
	dirty bool
	// tested and untested count the suites that were and were not run on the head.
	tested, untested int
	// failuresKnown is set if Failures is complete for the suites that were run.
	failuresKnown bool
	// unreverted gives the reason for each changed file that can have no revert.
	unreverted map[string]string
	waivers    []delta.Waiver
	probes     *probesReport
	hashAfter  string
	// meanwhile has the files that changed while the evidence was gathered.
	meanwhile []string
	// ofMutants is the decision on the mutants alone.
	ofMutants mutant.Decision
	// unfinished is the error that kept some mutants from being run.
	unfinished error
}

// A Test is a test of the head, with its result on the base.
type Test struct {
	// Package is an import path. Name is empty where a package fails outside its tests.
	Package string `json:"package"`
	Name    string `json:"test"`
	OnBase  OnBase `json:"on_base"`
	// Output has the first lines of its failure, or of the compiler's error.
	Output string `json:"output,omitempty"`
}

// OnBase is a test's result on the base.
type OnBase string

// The results that a test can have on the base.
const (
	Pass   OnBase = "pass"
	Fail   OnBase = "fail"
	Skip   OnBase = "skip"
	Build  OnBase = "build"  // it does not build there, which proves nothing
	Absent OnBase = "absent" // the base has no such test
)

// withResult returns the tests that have one of the wanted results.
func withResult(tests []Test, wanted ...OnBase) []Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t Test) bool { return !slices.Contains(wanted, t.OnBase) })
}

func (r *Report) newFailures() []Test { return withResult(r.Failures, Pass, Skip, Build, Absent) }

// reverts returns the reverts that have one of the wanted statuses.
func (r *Report) reverts(wanted ...mutant.Status) []mutant.Outcome {
	return slices.DeleteFunc(slices.Clone(r.Mutants.Outcomes), func(o mutant.Outcome) bool {
		return o.Operator != mutant.RevertOperator || !slices.Contains(wanted, o.Status)
	})
}

// decide sets r.Decision from r.ofMutants and the rest of the evidence.
func (r *Report) decide(opts Options) {
	if r.unfinished != nil {
		r.ofMutants = mutant.Decision{Ruling: mutant.NoVerdict, Causes: []string{"the run was cut short"}}
	}
	var causes []string
	addCause := func(n int, one, many string) {
		if n > 0 {
			causes = append(causes, text.Count(n, one, many))
		}
	}
	addCause(len(r.newFailures()), "failure is new", "failures are new")
	if opts.RequireRed && r.files > 0 && len(withResult(r.NewTests, Fail)) == 0 {
		causes = append(causes, "no test is red on the base")
	}
	if opts.RequireReverts {
		addCause(len(r.reverts(mutant.Survived, mutant.NoCoverage)), "revert survived", "reverts survived")
	}
	if r.probes != nil {
		addCause(r.probes.count("gap"), "probe found a gap", "probes found a gap")
		addCause(r.probes.count("error"), "probe could not be run", "probes could not be run")
		if !r.probes.isOf(r.Head, r.dirty) {
			causes = append(causes, "the probes report is of another revision")
		}
	}
	addCause(len(r.meanwhile), "file changed meanwhile", "files changed meanwhile")

	r.Decision = mutant.Decision{Ruling: r.ofMutants.Ruling, Causes: slices.Concat(causes, r.ofMutants.Causes)}
	// A new failure or a changed file fails the gate even if the mutants have no verdict.
	if len(r.newFailures())+len(r.meanwhile) > 0 || len(causes) > 0 && r.Decision.Ruling == mutant.Passed {
		r.Decision.Ruling = mutant.Failed
	}
}

// caveat returns what a reader must know even if the gate passed, or "".
func (r *Report) caveat() string {
	if n := len(r.reverts(mutant.Survived, mutant.NoCoverage)); n > 0 {
		return text.Count(n, "revert survived", "reverts survived")
	}
	// A named mutant proves nothing here, because it need not be on a changed line.
	caught := func(o mutant.Outcome) bool { return o.Named == nil && o.Status.Caught() }
	if r.files > 0 && len(withResult(r.NewTests, Fail)) == 0 && !slices.ContainsFunc(r.Mutants.Outcomes, caught) {
		return "nothing was proven"
	}
	return ""
}

// WriteJSON writes the report on one line, in the format that docs/evidence.md gives.
func (r *Report) WriteJSON(w io.Writer) error {
	var mutants bytes.Buffer
	if err := report.JSON(&mutants, r.Mutants); err != nil {
		return err
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return out.Encode(struct {
		Format        int             `json:"format"`
		Base          string          `json:"base"`
		Head          string          `json:"head"`
		TreeHash      string          `json:"tree_hash"`
		TreeHashAfter string          `json:"tree_hash_after"`
		Passed        bool            `json:"passed"`
		Causes        []string        `json:"causes"`
		Failures      []Test          `json:"failures"`
		NewTests      []Test          `json:"new_tests"`
		Waivers       []delta.Waiver  `json:"waivers"`
		Probes        *probesReport   `json:"probes,omitempty"`
		Mutants       json.RawMessage `json:"mutants"`
	}{
		1, r.Base, r.Head, r.TreeHash, r.hashAfter, r.Decision.Ruling == mutant.Passed, list(r.Decision.Causes),
		list(r.Failures), list(r.NewTests), list(r.waivers), r.probes, mutants.Bytes(),
	})
}

// list returns items as a non-nil slice, so that JSON has [] instead of null.
func list[T any](items []T) []T { return append([]T{}, items...) }
