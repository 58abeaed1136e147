package report

import (
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report/internal/page"
)

// killers returns the tests that are known to fail with a mutant. The list may have duplicates.
func killers(o mutant.Outcome) []mutant.Test {
	if o.Row == nil {
		return o.KilledBy
	}
	return slices.Concat(o.KilledBy, o.Row.Killers)
}

// undecided returns the tests that may or may not kill a mutant, although there is a matrix.
func undecided(o mutant.Outcome) []mutant.Test {
	switch {
	case o.Row == nil:
		return nil
	case o.Status.Caught() && len(killers(o)) == 0:
		// The tests catch the mutant only together, and it is unknown which of them fails.
		return slices.Concat(o.Row.Unknown, o.CoveredBy)
	}
	return o.Row.Unknown
}

// roles returns what the matrix of r shows about each test. It is nil without a matrix.
func roles(r *mutant.Result) map[testKey]page.Role {
	if r.Matrix == nil {
		return nil
	}
	// A role replaces those that come before it in this list.
	order := []page.Role{page.Idle, page.Redundant, page.Undecided, page.Essential, page.Excluded}
	all := map[testKey]page.Role{}
	assign := func(role page.Role, tests []mutant.Test) {
		for _, t := range tests {
			if key := keyOf(t); slices.Index(order, role) > slices.Index(order, all[key]) {
				all[key] = role
			}
		}
	}
	assign(page.Idle, r.Tests)
	assign(page.Excluded, r.Matrix.Excluded)
	for _, o := range r.Outcomes {
		assign(page.Undecided, undecided(o))
		tests := killers(o)
		if slices.ContainsFunc(tests, func(t mutant.Test) bool { return keyOf(t) != keyOf(tests[0]) }) {
			assign(page.Redundant, tests)
		} else {
			assign(page.Essential, tests)
		}
	}
	return all
}

// matrixNotes returns a note for each role that some test has.
func matrixNotes(r *mutant.Result) []note {
	all := roles(r)
	severalPackages := slices.ContainsFunc(r.Tests, func(t mutant.Test) bool { return t.Package != r.Tests[0].Package })
	names := map[page.Role][]string{}
	for _, t := range r.Tests {
		role, ok := all[keyOf(t)]
		if !ok {
			continue
		}
		delete(all, keyOf(t)) // two tests can have the same name
		if severalPackages {
			t.Name += " in " + t.Package
		}
		names[role] = append(names[role], t.Name)
	}
	var notes []note
	add := func(role page.Role, title string) {
		if tests := names[role]; len(tests) > 0 {
			notes = append(notes, note{title: fmt.Sprintf("%s (%d)", title, len(tests)), items: tests})
		}
	}
	add(page.Idle, "tests that kill nothing")
	add(page.Redundant, "tests whose kills other tests cover")
	add(page.Essential, "tests that are the only killer of a mutant")
	add(page.Undecided, "tests whose result with some mutant is unknown")
	add(page.Excluded, "tests that fail, are flaky or are skipped when run alone")
	return notes
}

// testsShown is the number of tests with one role that a terminal names, unless it is verbose.
const testsShown = 10

// matrix writes what the kill matrix shows about the tests, if r has a matrix.
func (t terminal) matrix(r *mutant.Result) {
	for i, n := range matrixNotes(r) {
		if i == 0 {
			fmt.Fprintln(t)
		}
		limit := testsShown
		if t.Verbose {
			limit = len(n.items)
		}
		fmt.Fprintln(t, n.line(limit))
	}
}

// mergeMatrices returns the matrix of all shards, or nil if one of them has none.
func mergeMatrices(shards []*mutant.Result) *mutant.Matrix {
	merged := &mutant.Matrix{}
	for _, r := range shards {
		if r.Matrix == nil {
			return nil
		}
		merged.Excluded = union(merged.Excluded, r.Matrix.Excluded)
	}
	return merged
}
