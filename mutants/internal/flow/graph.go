// Package flow works out which tests of a suite can influence which others.
//
// One test influences another if it starts before the other ends, and changes something that the
// other uses. The source shows what a test may change. The trace shows which of those variables it
// leaves as they are. That holds for as long as no mutant affects the test.
//
// Tests are identified by their index in the suite, and all lists of tests are sorted.
package flow

import (
	"cmp"
	"math"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A resource is the number of an [effects.Resource], or one of the constants below.
type resource int

// These resources each stand for a part of [effects.Process]. They differ in which tests can notice them.
const (
	// crash stands for a goroutine that ends the process. Every test notices that, but it
	// takes a mutant, since the trace has passed.
	crash resource = iota
	// leftovers stands for goroutines and callbacks that work on after their test has ended. A test
	// notices them if they run woven code for it, or if it calls unknown code.
	leftovers
	// outerVariables stands for the variables of other modules and of the standard library. Every
	// test may use them. It is the number of effects.Process, which a test changes by assigning to one.
	outerVariables

	firstNamed
)

// forever is later than any start or end of a test.
const forever = math.MaxInt

// A node is what one test does.
type node struct {
	// start and end order the tests. Both are zero for a test that does not run.
	start, end int
	// opaque is set if the test may leave something that works on after its end.
	opaque bool
	uses   []resource
	// changes is what the test may change if it runs as in the trace. withMutant holds the
	// variables that it may change too if a mutant affects it.
	changes, withMutant []resource
	sameName            []int
}

// usesUntil returns the time up to which a change to r can influence the test. What an opaque test
// has left may use r at any later time.
func (n *node) usesUntil(r resource) int {
	if n.opaque && r >= firstNamed {
		return forever
	}
	return n.end
}

// A Graph holds what the tests of a suite use and change. It is safe for concurrent use.
type Graph struct {
	nodes []node
	// resources holds what each resource stands for, and numbers is the reverse.
	resources []effects.Resource
	numbers   map[effects.Resource]resource
}

// New returns the graph of a suite, given the trace of a full run. If shuffled is set, the
// tests may run in any order.
func New(deps effects.Dependencies, trace weave.Events, shuffled bool) *Graph {
	g := &Graph{
		nodes: make([]node, len(trace.Tests)), resources: make([]effects.Resource, firstNamed),
		numbers: map[effects.Resource]resource{effects.Process: outerVariables},
	}
	reaches := make([]*reach, len(g.nodes))
	// unseen holds the tests whose changes the trace may have missed. A parallel test can undo a
	// change at its end, after others have seen it.
	unseen := make([]bool, len(g.nodes))
	for test, traced := range trace.Tests {
		n := &g.nodes[test]
		n.sameName, reaches[test] = deps.SameName[test], &reach{}
		if traced.Start > 0 {
			n.start, n.end, reaches[test] = traced.Start, cmp.Or(traced.End, forever), g.reachOf(deps, test)
			if shuffled {
				n.end = forever
			}
			unseen[test] = n.end == forever || !has(deps.Sequential, test) && trace.Overlaps(test)
		}
	}
	// changesAnyway reports whether a test may change a resource in its reach, even without a mutant.
	changesAnyway := func(test int, r resource) bool {
		blamed, watched := trace.ChangedBy[g.resources[r].Variable]
		// The trace blames a later test for what a goroutine does after its own test has ended.
		byGoroutine := reaches[test].changes.has(leftovers) && len(blamed) > 0
		return !watched || unseen[test] || byGoroutine || slices.Contains(blamed, test)
	}
	g.inherit(reaches, func(test int, r resource) bool {
		variable := g.resources[r].Variable
		return variable.IsValid() && !deps.Plain[variable] && changesAnyway(test, r)
	})
	for test, own := range reaches {
		n := &g.nodes[test]
		if n.start == 0 {
			continue
		}
		own.uses.add(crash)
		own.uses.add(outerVariables)
		if trace.Tests[test].Helped || shuffled {
			own.uses.add(leftovers)
		}
		n.uses, n.opaque = own.uses.list(), own.changes.has(leftovers)
		for _, r := range own.changes.list() {
			if changesAnyway(test, r) {
				n.changes = append(n.changes, r)
			} else {
				n.withMutant = append(n.withMutant, r)
			}
		}
	}
	g.addUnnamedChanges(trace)
	return g
}

func (g *Graph) number(r effects.Resource) resource {
	if _, ok := g.numbers[r]; !ok {
		g.numbers[r], g.resources = resource(len(g.resources)), append(g.resources, r)
	}
	return g.numbers[r]
}

// addUnnamedChanges adds the changes that the trace shows and the source does not. A test can make
// one through a reference that other code has kept. The trace blames every test that is running, so
// a change counts only if none of those explains it.
func (g *Graph) addUnnamedChanges(trace weave.Events) {
	for variable, blamed := range trace.ChangedBy {
		r := g.number(effects.Resource{Variable: variable})
		named := slices.DeleteFunc(slices.Clone(blamed), func(test int) bool {
			return !slices.Contains(g.nodes[test].changes, r)
		})
		for _, test := range slices.Compact(slices.Sorted(slices.Values(blamed))) {
			n := &g.nodes[test]
			overlaps := func(other int) bool { return g.nodes[other].start < n.end && n.start < g.nodes[other].end }
			if !slices.ContainsFunc(named, overlaps) {
				n.changes = append(n.changes, r)
			}
		}
	}
}

func has(tests []int, test int) bool {
	_, found := slices.BinarySearch(tests, test)
	return found
}
