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

// These resources divide [effects.Process] by which tests can notice it.
const (
	// crash stands for a goroutine that ends the process. Every test notices that, but it
	// takes a mutant, since the trace has passed.
	crash resource = iota
	// leftovers stands for goroutines and callbacks that work on after their test has ended. A test
	// notices them if they run woven code for it, or if it calls unknown code.
	leftovers
	// outerVariables stands for the variables of other modules and of the standard library.
	outerVariables

	firstNamed
)

const never = math.MaxInt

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

// usesUntil returns the time up to which a change to r can influence the test.
func (n *node) usesUntil(r resource) int {
	if n.opaque && r >= firstNamed {
		return never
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
	for test, traced := range trace.Tests {
		n := &g.nodes[test]
		if n.sameName = deps.SameName[test]; traced.Start == 0 {
			continue
		}
		n.start, n.end, n.opaque = traced.Start, cmp.Or(traced.End, never), has(deps.Opaque, test)
		if shuffled {
			n.end = never
		}
		n.uses = []resource{crash, outerVariables}
		if traced.Helped || shuffled || has(deps.Lasting, test) {
			n.uses = append(n.uses, leftovers)
		}
		for _, r := range deps.MayUse[test] {
			n.uses = append(n.uses, g.number(r))
		}
		if n.opaque {
			n.changes = []resource{leftovers}
		}
		for _, r := range deps.MayChange[test] {
			_, watched := trace.ChangedBy[r.Variable]
			switch {
			case r == effects.Process && !has(deps.ChangedBy[r], test):
			case watched && n.end != never && !slices.Contains(trace.ChangedBy[r.Variable], test):
				n.withMutant = append(n.withMutant, g.number(r))
			default:
				n.changes = append(n.changes, g.number(r))
			}
		}
	}
	g.addUnnamedChanges(trace)
	g.addAliases()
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

// addAliases allows for a test that makes one variable point into another. With a mutant, a
// later test may then change the second by writing through the first.
func (g *Graph) addAliases() {
	isVariable := func(r resource) bool { return g.resources[r].Variable.IsValid() }
	aliases := make([][]resource, len(g.resources))
	for _, n := range g.nodes {
		for _, r := range n.changes {
			if isVariable(r) {
				aliases[r] = union(aliases[r], n.changes, n.withMutant)
			}
		}
	}
	for test := range g.nodes {
		n := &g.nodes[test]
		all := [][]resource{n.withMutant}
		for _, r := range slices.Concat(n.changes, n.withMutant) {
			all = append(all, aliases[r])
		}
		n.withMutant = slices.DeleteFunc(union(all...), func(r resource) bool { return !isVariable(r) })
	}
}

func union(lists ...[]resource) []resource {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Clone(slices.Compact(all))
}

func has(tests []int, test int) bool {
	_, found := slices.BinarySearch(tests, test)
	return found
}
