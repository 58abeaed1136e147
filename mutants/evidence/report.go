package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// A Report is the evidence of one change.
type Report struct {
	// Base is the merge base, and Head the commit that was checked out.
	Base, Head string
	// TreeHash is a hash of the files, committed or not, that git does not ignore.
	TreeHash string
	Decision mutant.Decision
	// Failures are the tests that fail on the head, each with what the base's
	// own test does. One is new unless that is [Fail].
	Failures []Test
	// NewTests are tests of the head on the base's code: those that are red,
	// which is [Fail], and any other that is new or changed.
	NewTests []Test
	// Mutants has the named and the generated mutants, and the reverts.
	Mutants *mutant.Result

	// files counts those that differ, and dirty says that not all are committed.
	files int
	dirty bool
	// allTested says that Failures has all that there are.
	allTested bool
	// unreverted says why, for each changed file that can have no revert.
	unreverted map[string]string
	waivers    []delta.Waiver
	probes     *probesReport
	hashAfter  string
	meanwhile  []string
	// ofMutants is the ruling on the mutants alone, and unfinished why there is none.
	ofMutants  mutant.Decision
	unfinished error
}

// A Test is a test of the head, with what became of it on the base.
type Test struct {
	// Package is an import path. Name is empty where a package fails outside its tests.
	Package string `json:"package"`
	Name    string `json:"test"`
	OnBase  OnBase `json:"on_base"`
	// Output has the first lines of its failure, or of the compiler's complaint.
	Output string `json:"output,omitempty"`
}

// OnBase is what became of a test on the base.
type OnBase string

// What can become of a test on the base.
const (
	Pass   OnBase = "pass"
	Fail   OnBase = "fail"
	Skip   OnBase = "skip"
	Build  OnBase = "build"  // it does not build there, which proves nothing
	Absent OnBase = "absent" // the base has no such test
)

func those(tests []Test, wanted ...OnBase) []Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t Test) bool { return !slices.Contains(wanted, t.OnBase) })
}

func (r *Report) newFailures() []Test { return those(r.Failures, Pass, Skip, Build, Absent) }

// reverts returns those with one of the statuses.
func (r *Report) reverts(wanted ...mutant.Status) []mutant.Outcome {
	return slices.DeleteFunc(slices.Clone(r.Mutants.Outcomes), func(o mutant.Outcome) bool {
		return o.Operator != mutant.RevertOperator || !slices.Contains(wanted, o.Status)
	})
}

// decide applies the gate. unfinished is why the mutants were not all tried.
func (r *Report) decide(opts Options, unfinished error) {
	r.ofMutants, r.unfinished = opts.Gate.Judge(r.Mutants), unfinished
	if unfinished != nil {
		r.ofMutants = mutant.Decision{Ruling: mutant.NoVerdict, Causes: []string{"the run was cut short"}}
	}
	var causes []string
	object := func(n int, one, many string) {
		if n > 0 {
			causes = append(causes, count(n, one, many))
		}
	}
	object(len(r.newFailures()), "failure is new", "failures are new")
	if opts.RequireRed && r.files > 0 && len(those(r.NewTests, Fail)) == 0 {
		causes = append(causes, "no test is red on the base")
	}
	if opts.RequireReverts {
		object(len(r.reverts(mutant.Survived, mutant.NoCoverage)), "revert survived", "reverts survived")
	}
	if r.probes != nil {
		object(r.probes.count("gap"), "probe found a gap", "probes found a gap")
		object(r.probes.count("error"), "probe could not be run", "probes could not be run")
		if !r.probes.isOf(r.Head, r.dirty) {
			causes = append(causes, "the probes report is of another revision")
		}
	}
	object(len(r.meanwhile), "file changed meanwhile", "files changed meanwhile")

	r.Decision = mutant.Decision{Ruling: r.ofMutants.Ruling, Causes: slices.Concat(causes, r.ofMutants.Causes)}
	// These two are certain, whatever became of the mutants.
	if len(r.newFailures())+len(r.meanwhile) > 0 || len(causes) > 0 && r.Decision.Ruling == mutant.Passed {
		r.Decision.Ruling = mutant.Failed
	}
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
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

// list makes an empty slice [] in JSON, not null.
func list[T any](items []T) []T { return append([]T{}, items...) }
