package equiv

import (
	"go/types"
	"maps"
	"slices"
)

// A state is what is known at one point of a function, on every path to that point.
type state struct {
	// dead is set if no path reaches the point.
	dead  bool
	facts []*formula
	// locals holds the variables that only the function's own statements can change.
	locals map[*types.Var]value
	// memory maps an address to the value there.
	memory map[value]value
	// private holds the locals that have the only pointer to a new struct. Other code
	// cannot change such a struct.
	private map[*types.Var]bool
}

func newState() *state {
	return &state{locals: map[*types.Var]value{}, memory: map[value]value{}, private: map[*types.Var]bool{}}
}

func (s *state) clone() *state {
	return &state{s.dead, slices.Clip(s.facts), maps.Clone(s.locals), maps.Clone(s.memory), maps.Clone(s.private)}
}

// allows reports whether f may be true in s.
func (s *state) allows(f *formula) bool { return f != never && possible(f, s.facts) }

// assuming returns a copy of s in which f is true.
func (s *state) assuming(f *formula) *state {
	c := s.clone()
	c.dead = s.dead || !s.allows(f)
	c.facts = append(c.facts, f)
	return c
}

// forgetShared forgets the memory that other code can change.
func (s *state) forgetShared() {
	kept := map[value]value{}
	for v := range s.private {
		if content, ok := s.memory[s.locals[v]]; ok {
			kept[s.locals[v]] = content
		}
	}
	s.memory = kept
}

// merge returns what is known where the paths through s and t meet.
func merge(s, t *state) *state {
	if s.dead {
		return t
	}
	if t.dead {
		return s
	}
	m := newState()
	for i := range min(len(s.facts), len(t.facts)) {
		if s.facts[i] == t.facts[i] {
			m.facts = append(m.facts, s.facts[i])
		}
	}
	for v, x := range s.locals {
		if y, ok := t.locals[v]; ok {
			m.locals[v] = either(x, y)
		}
	}
	for address, x := range s.memory {
		if y, ok := t.memory[address]; ok {
			m.memory[address] = either(x, y)
		}
	}
	for v := range s.private {
		if t.private[v] && s.locals[v] == t.locals[v] {
			m.private[v] = true
		}
	}
	return m
}
