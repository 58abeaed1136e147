package flow

import (
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

// LikelyToChange returns the tests in [effects.Dependencies.ChangedBy] for r, together with the
// tests that may call a function which one of those has stored.
func (g *Graph) LikelyToChange(r effects.Resource) []int { return g.likelyToChange.of(r) }

// LikelyToAssign is like [Graph.LikelyToChange], for the tests in [effects.Dependencies.AssignedBy].
func (g *Graph) LikelyToAssign(r effects.Resource) []int { return g.likelyToAssign.of(r) }

// A lazyTests holds a list of tests for each resource. Each list is computed when it is first needed.
type lazyTests map[effects.Resource]func() []int

func (l lazyTests) of(r effects.Resource) []int {
	if tests := l[r]; tests != nil {
		return tests()
	}
	return nil
}

// withCallers returns the lists with further tests added. A test on a list is likely to store functions in
// some variables. Each test that then uses one of those variables is added to that list.
func (g *Graph) withCallers(deps effects.Dependencies, lists map[effects.Resource][]int) lazyTests {
	storesIn := func(test int) []resource {
		return slices.DeleteFunc(slices.Clone(g.nodes[test].changes), func(number resource) bool {
			r := g.resources[number]
			_, isLikely := slices.BinarySearch(deps.ChangedBy[r], test)
			return !isLikely || !r.Variable.IsValid() || deps.Tables[r.Variable]
		})
	}
	// It is possible, but not likely, that a goroutine calls a function which is stored after its test has ended.
	untilItEnds := func(n *node, _ resource) int { return n.end }
	lazy := lazyTests{}
	for r, tests := range lists {
		lazy[r] = sync.OnceValue(func() []int { return g.spread(tests, untilItEnds, storesIn) })
	}
	return lazy
}
