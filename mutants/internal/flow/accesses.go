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

// accesses holds all that the code of a test may use and may change. The test uses leftovers if it
// may notice those of other tests, and changes leftovers if it may leave some itself.
type accesses struct{ uses, changes set }

func (a *accesses) addAll(other *accesses) bool {
	grown := a.uses.addAll(&other.uses)
	return a.changes.addAll(&other.changes) || grown
}

// accessesOf returns the accesses that a test's own source shows.
func (g *Graph) accessesOf(deps effects.Dependencies, test int) *accesses {
	own := &accesses{}
	for _, r := range deps.MayUse[test] {
		own.uses.add(g.number(r))
	}
	for _, r := range deps.MayChange[test] {
		if r != effects.Process || slices.Contains(deps.ChangedBy[r], test) {
			own.changes.add(g.number(r))
		}
	}
	if slices.Contains(deps.Opaque, test) {
		own.changes.add(leftovers)
	}
	if slices.Contains(deps.Lasting, test) {
		own.uses.add(leftovers)
	}
	return own
}

// inherit adds to the accesses of each test. A test that changes a variable can store a function or a
// pointer in it. So each test that uses the variable gets all the accesses of the test that changed it.
//
// stores reports whether a test may leave such a value in a resource that it may change.
func (g *Graph) inherit(byTest []*accesses, stores func(test int, r resource) bool) {
	stored := make([]accesses, len(g.resources))
	for grown := true; grown; {
		grown = false
		for test, own := range byTest {
			for _, r := range slices.DeleteFunc(own.changes.list(), func(r resource) bool { return !stores(test, r) }) {
				stored[r].addAll(own)
			}
		}
		for _, own := range byTest {
			for _, r := range own.uses.list() {
				grown = own.addAll(&stored[r]) || grown
			}
		}
	}
}
