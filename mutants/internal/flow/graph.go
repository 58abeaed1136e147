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
	"go/token"
	"math"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A resource is the number of an [effects.Resource], or one of the constants below.
type resource int

// These resources each stand for a part of [effects.Process]. They differ in which tests can notice them.
const (
	// crash stands for a goroutine that ends the process. Every test would notice that. Only
	// a test that a mutant affects can cause it, since the trace has passed.
	crash resource = iota
	// leftovers stands for goroutines and callbacks that work on after their test has ended. A test
	// notices them if they run woven code for it, or if it calls unknown code.
	leftovers
	// outerVariables stands for the variables of other modules and of the standard library. Every
	// test may use them. A test that assigns to such a variable changes effects.Process,
	// which therefore gets this number.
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

// usesUntil returns the time up to which a change to r can influence the test. A goroutine of an
// opaque test may use r at any time after the test has ended.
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

	likelyToChange, likelyToAssign lazyTests
}

// New returns the graph of a suite, given the trace of a full run. If shuffled is set, the
// tests may run in any order.
func New(deps effects.Dependencies, trace weave.Events, shuffled bool) *Graph {
	g := &Graph{
		nodes: make([]node, len(trace.Tests)), resources: make([]effects.Resource, firstNamed),
		numbers: map[effects.Resource]resource{effects.Process: outerVariables},
	}
	byTest := make([]*accesses, len(g.nodes))
	// unseen holds the tests whose changes the trace may have missed. A parallel test can undo a
	// change at its end, after others have seen it.
	unseen := make([]bool, len(g.nodes))
	for test, traced := range trace.Tests {
		n := &g.nodes[test]
		n.sameName, byTest[test] = deps.SameName[test], &accesses{}
		if traced.Start > 0 {
			n.start, n.end, byTest[test] = traced.Start, cmp.Or(traced.End, forever), g.accessesOf(deps, test)
			if shuffled {
				n.end = forever
			}
			sequential := slices.Contains(deps.Sequential, test) || trace.IsSequential(test)
			unseen[test] = n.end == forever || !sequential && trace.Overlaps(test)
		}
	}
	// changesAnyway reports whether a test may make one of its possible changes even without a mutant.
	changesAnyway := func(test int, r resource) bool {
		blamed, watched := trace.ChangedBy[g.resources[r].Variable]
		// The trace blames a later test for what a goroutine does after its own test has ended.
		byGoroutine := byTest[test].changes.has(leftovers) && len(blamed) > 0
		return !watched || unseen[test] || byGoroutine || slices.Contains(blamed, test)
	}
	g.inherit(byTest, func(test int, r resource) bool {
		variable := g.resources[r].Variable
		return variable.IsValid() && !deps.Plain[variable] && changesAnyway(test, r)
	})
	for test, own := range byTest {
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
	g.likelyToChange, g.likelyToAssign = g.withCallers(deps, deps.ChangedBy), g.withCallers(deps, deps.AssignedBy)
	return g
}

// Variables returns the variables that a test uses and that some test may change, even if only with a
// mutant. It reports whether those are all that can influence the test, apart from chance.
func (g *Graph) Variables(test int) (variables []token.Pos, only bool) {
	user := &g.nodes[test]
	for _, r := range user.uses {
		changes := func(n node) bool {
			return n.start < user.end && (slices.Contains(n.changes, r) || slices.Contains(n.withMutant, r))
		}
		switch variable := g.resources[r].Variable; {
		case g.resources[r] == effects.Progress:
			return nil, false
		case !slices.ContainsFunc(g.nodes, changes):
		case variable.IsValid():
			variables = append(variables, variable)
		default:
			return nil, false
		}
	}
	return variables, true
}

func (g *Graph) number(r effects.Resource) resource {
	if _, ok := g.numbers[r]; !ok {
		g.numbers[r], g.resources = resource(len(g.resources)), append(g.resources, r)
	}
	return g.numbers[r]
}

// addUnnamedChanges adds the changes that the trace shows and the source does not. A test can change
// a variable through a reference that other code has kept. The trace blames every test that is running.
// So a test gets such a change only if no test beside it is already known to change the variable.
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
