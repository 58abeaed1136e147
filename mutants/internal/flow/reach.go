package flow

import (
	"math/big"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

// A set holds resources, one in each bit.
type set struct{ bits big.Int }

func (s *set) add(r resource)      { s.bits.SetBit(&s.bits, int(r), 1) }
func (s *set) has(r resource) bool { return s.bits.Bit(int(r)) == 1 }

// addAll adds the resources of other, and reports whether any was new.
func (s *set) addAll(other *set) bool {
	grown := new(big.Int).AndNot(&other.bits, &s.bits).Sign() != 0
	s.bits.Or(&s.bits, &other.bits)
	return grown
}

func (s *set) list() (all []resource) {
	for r := range resource(s.bits.BitLen()) {
		if s.has(r) {
			all = append(all, r)
		}
	}
	return all
}

// A reach is all that the code of a test may use and may change. It includes leftovers if the test may
// notice them, or may leave some.
type reach struct{ uses, changes set }

func (r *reach) addAll(other *reach) bool {
	grown := r.uses.addAll(&other.uses)
	return r.changes.addAll(&other.changes) || grown
}

// reachOf returns the reach of a test, as its own source shows it.
func (g *Graph) reachOf(deps effects.Dependencies, test int) *reach {
	own := &reach{}
	for _, r := range deps.MayUse[test] {
		own.uses.add(g.number(r))
	}
	for _, r := range deps.MayChange[test] {
		if r != effects.Process || has(deps.ChangedBy[r], test) {
			own.changes.add(g.number(r))
		}
	}
	if has(deps.Opaque, test) {
		own.changes.add(leftovers)
	}
	if has(deps.Lasting, test) {
		own.uses.add(leftovers)
	}
	return own
}

// inherit widens the reaches of the tests. A test that changes a variable can store a function or a
// pointer in it. So whoever uses that variable may reach all that the first test does.
//
// stores reports whether a test may leave such a value in a resource that it may change.
func (g *Graph) inherit(reaches []*reach, stores func(test int, r resource) bool) {
	stored := make([]reach, len(g.resources))
	for grown := true; grown; {
		grown = false
		for test, own := range reaches {
			for _, r := range slices.DeleteFunc(own.changes.list(), func(r resource) bool { return !stores(test, r) }) {
				stored[r].addAll(own)
			}
		}
		for _, own := range reaches {
			for _, r := range own.uses.list() {
				grown = own.addAll(&stored[r]) || grown
			}
		}
	}
}
