package equiv

import (
	"go/types"
	"slices"
)

// A symbol stands for a value that is not known. It never changes: an assignment
// gives a variable another symbol.
type symbol struct {
	// axioms are true of the symbol wherever it is used.
	axioms []*formula
	// isSize reports whether the symbol is a length or an index. Subtracting a small
	// number from such a symbol cannot overflow.
	isSize bool

	// fields holds the fields of a struct that are known so far. Any other field is
	// the field that all of sources have in common.
	fields  map[*types.Var]value
	sources []value
}

// A value is a symbol plus an offset, or only an offset if the symbol is nil.
//
// The zero value of every Go type is the zero value here, and true is 1. Strings
// and pointers are treated as integers too. That is sound because they are only
// compared: what no integers satisfy, no strings or pointers satisfy either.
type value struct {
	*symbol
	offset int64
}

func unknown() value { return value{symbol: &symbol{}} }

// natural returns an unknown value that is not negative.
func natural() value {
	v := unknown()
	v.axioms = []*formula{atMost(value{}, v)}
	return v
}

// field returns a field of the struct v.
func (v value) field(f *types.Var) value {
	if v.symbol == nil {
		return value{}
	}
	if known, ok := v.fields[f]; ok {
		return known
	}
	result := unknownOf(f.Type())
	switch len(v.sources) {
	case 1:
		result = v.sources[0].field(f)
	case 2:
		result = either(v.sources[0].field(f), v.sources[1].field(f))
	}
	if v.fields == nil {
		v.fields = map[*types.Var]value{}
	}
	v.fields[f] = result
	return result
}

// with returns the struct v with one field replaced.
func (v value) with(f *types.Var, to value) value {
	return value{symbol: &symbol{fields: map[*types.Var]value{f: to}, sources: []value{v}}}
}

// either returns a value that is x on some paths and y on others.
func either(x, y value) value {
	if x == y {
		return x
	}
	return value{symbol: &symbol{sources: []value{x, y}}}
}

// A formula is a statement about values.
type formula struct {
	kind formulaKind
	// x and y are the operands of an inequality, and parts are those of the other kinds.
	x, y  value
	parts []*formula
}

type formulaKind int

const (
	inequality formulaKind = iota // x <= y
	conjunction
	negation
)

var (
	always = and()
	never  = not(always)
)

func atMost(x, y value) *formula     { return &formula{kind: inequality, x: x, y: y} }
func less(x, y value) *formula       { return not(atMost(y, x)) }
func equal(x, y value) *formula      { return and(atMost(x, y), atMost(y, x)) }
func and(parts ...*formula) *formula { return &formula{kind: conjunction, parts: parts} }
func not(f *formula) *formula        { return &formula{kind: negation, parts: []*formula{f}} }
func or(f, g *formula) *formula      { return not(and(not(f), not(g))) }
func differ(f, g *formula) *formula  { return or(and(f, not(g)), and(not(f), g)) }

// symbols appends the symbols of f that list does not have yet.
func (f *formula) symbols(list []*symbol) []*symbol {
	for _, s := range [...]*symbol{f.x.symbol, f.y.symbol} {
		if s != nil && !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	for _, part := range f.parts {
		list = part.symbols(list)
	}
	return list
}

// These limits keep each proof short. Leaving out a fact or giving up can only
// lose a proof.
const (
	maxFacts   = 40
	maxSymbols = 16
	maxSteps   = 1000
)

// possible reports whether goal may be true together with the facts. If it returns
// false, that is certain.
func possible(goal *formula, facts []*formula) bool {
	used := goal.symbols(nil)
	if len(used) > maxSymbols {
		return true
	}
	// Only the facts and axioms that are connected to the goal can contradict it.
	chosen := []*formula{goal}
	rest := slices.Clone(facts[max(len(facts)-maxFacts, 0):])
	for i := 0; i < len(used); i++ {
		rest = append(rest, used[i].axioms...)
		rest = slices.DeleteFunc(rest, func(f *formula) bool {
			if !slices.Contains(f.symbols(nil), used[i]) {
				return false
			}
			if more := f.symbols(slices.Clip(used)); len(more) <= maxSymbols {
				used = more
				chosen = append(chosen, f)
			}
			return true
		})
	}
	s := search{symbols: append(used, nil)}
	return s.satisfy(&claim{formula: and(chosen...), holds: true}, nil, nil)
}

// A claim is a linked list of formulas, each of which must be true or must be false.
type claim struct {
	*formula
	holds bool
	next  *claim
}

// A bound says that symbols[x] - symbols[y] is at most limit.
type bound struct {
	x, y  int
	limit int64
}

// A search looks for integers that satisfy some claims.
type search struct {
	symbols []*symbol
	steps   int
}

// satisfy reports whether the claims, the choices and the bounds may all hold. A
// choice is a conjunction that must be false. Choices wait until no claim is left,
// because each of them splits the search.
func (s *search) satisfy(claims, choices *claim, bounds []bound) bool {
	for claims != nil {
		c := claims
		claims = c.next
		switch {
		case c.kind == negation:
			claims = &claim{c.parts[0], !c.holds, claims}
		case c.kind == conjunction && c.holds:
			for _, part := range c.parts {
				claims = &claim{part, true, claims}
			}
		case c.kind == conjunction:
			choices = &claim{c.formula, false, choices}
		default:
			x, y := slices.Index(s.symbols, c.x.symbol), slices.Index(s.symbols, c.y.symbol)
			b := bound{x, y, c.y.offset - c.x.offset}
			if !c.holds {
				b = bound{b.y, b.x, -b.limit - 1}
			}
			bounds = append(bounds, b)
		}
	}
	if !s.consistent(bounds) {
		return false
	}
	s.steps++
	if choices == nil || s.steps > maxSteps {
		return true
	}
	return slices.ContainsFunc(choices.parts, func(part *formula) bool {
		return s.satisfy(&claim{formula: part}, choices.next, bounds)
	})
}

// consistent reports whether some integers satisfy the bounds. It uses the
// Bellman-Ford algorithm: they do unless the bounds form a negative cycle.
func (s *search) consistent(bounds []bound) bool {
	var values [maxSymbols + 1]int64
	for range len(s.symbols) + 1 {
		changed := false
		for _, b := range bounds {
			if values[b.x] > values[b.y]+b.limit {
				values[b.x] = values[b.y] + b.limit
				changed = true
			}
		}
		if !changed {
			return true
		}
	}
	return false
}
