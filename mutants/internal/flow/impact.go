package flow

import (
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

// Evidence is what a run with a mutant has shown of one test. The zero value means that the
// test may do whatever its source allows.
type Evidence struct {
	// Ended is set if the test has left no goroutine.
	Ended bool
	// Unchanged, if it is not nil, reports whether the test has left a variable as it was.
	Unchanged func(variable token.Pos) bool
}

// An Impact says how far the effects of one mutant can spread.
type Impact struct {
	graph *Graph
	// Affected lists the tests that may run differently from the trace.
	Affected []int
	// changes holds what each test may change.
	changes [][]resource
}

// Impact returns the impact of a mutant that the given tests reach.
func (g *Graph) Impact(covering []int, evidence func(test int) Evidence) *Impact {
	im := &Impact{graph: g, changes: make([][]resource, len(g.nodes))}
	for test, n := range g.nodes {
		im.changes[test] = n.changes
	}
	im.Affected = g.spread(covering, (*node).usesUntil, func(test int) []resource {
		n, seen := &g.nodes[test], evidence(test)
		changes := slices.Clone(n.changes)
		if seen.Ended {
			changes = slices.DeleteFunc(changes, func(r resource) bool { return r == leftovers })
		} else if n.opaque {
			changes = append(changes, crash)
		}
		for _, r := range n.withMutant {
			if seen.Unchanged == nil || !seen.Unchanged(g.resources[r].Variable) {
				changes = append(changes, r)
			}
		}
		// Goroutines that have ended spread no effect of the mutant, but a later test may still need their work.
		im.changes[test] = slices.Concat(changes, n.changes)
		return changes
	})
	return im
}

// Downstream returns the given tests together with all that they can influence.
func (im *Impact) Downstream(tests []int) []int {
	return im.graph.spread(tests, (*node).usesUntil, func(test int) []resource { return im.changes[test] })
}

// spread returns the given tests, those that use what one of them changes, and so on.
// It calls changes once for each test that it returns. The function until returns the time up to which
// a test uses a resource.
func (g *Graph) spread(tests []int, until func(*node, resource) int, changes func(test int) []resource) []int {
	reached := make([]bool, len(g.nodes))
	// since holds, for each resource, the start of the first such test that changes it.
	since := slices.Repeat([]int{forever}, len(g.resources))
	reach := func(test int) {
		reached[test] = true
		for _, r := range changes(test) {
			since[r] = min(since[r], g.nodes[test].start)
		}
	}
	for _, test := range tests {
		reach(test)
	}
	for grown := true; grown; {
		grown = false
		for test := range g.nodes {
			n := &g.nodes[test]
			isChanged := func(r resource) bool { return since[r] < until(n, r) }
			if !reached[test] && slices.ContainsFunc(n.uses, isChanged) {
				reach(test)
				grown = true
			}
		}
	}
	return members(reached)
}

// Upstream returns the given tests together with all that can influence them, or have their names. In
// a run of those, the given tests meet the same state as in a full run. If matters is not nil, a change
// counts only if matters returns true. For goroutines, matters receives [effects.Process].
func (im *Impact) Upstream(tests []int, matters func(changer int, r effects.Resource) bool) []int {
	g := im.graph
	needed := make([]bool, len(g.nodes))
	// until holds, for each resource, the time up to which a needed test uses it.
	until := make([]int, len(g.resources))
	need := func(test int) {
		for _, test := range append([]int{test}, g.nodes[test].sameName...) {
			needed[test] = true
			for _, r := range g.nodes[test].uses {
				until[r] = max(until[r], g.nodes[test].usesUntil(r))
			}
		}
	}
	for _, test := range tests {
		need(test)
	}
	for grown := true; grown; {
		grown = false
		for test, changes := range slices.Backward(im.changes) {
			influences := func(r resource) bool {
				return g.nodes[test].start < until[r] && (matters == nil || matters(test, g.resources[r]))
			}
			if !needed[test] && slices.ContainsFunc(changes, influences) {
				need(test)
				grown = true
			}
		}
	}
	return members(needed)
}

func members(set []bool) (tests []int) {
	for test, in := range set {
		if in {
			tests = append(tests, test)
		}
	}
	return tests
}
