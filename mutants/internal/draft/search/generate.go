package search

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"
)

const (
	// maxDepth limits the nesting of a value, maxParts the length of a slice or a map,
	// and maxSteps the steps of a value.
	maxDepth = 5
	maxParts = 6
	maxSteps = 4
	// someDay is the Unix time near which times are chosen: 2 January 2020.
	someDay = 1577923200
)

// A generator makes and changes inputs at random.
type generator struct {
	*catalog
	*rand.Rand
	job *Job
	// pool holds values that were part of a useful input, by the type of their slot.
	pool map[reflect.Type][]*value
	// nearby holds the literals of the input that is being changed.
	nearby []*value
}

func pick[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// pickEarly picks an element, and prefers the first ones.
func pickEarly[T any](r *rand.Rand, list []T) T {
	return list[min(r.IntN(len(list)), r.IntN(len(list)))]
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// remember adds the values of an input to the pool.
func (g *generator) remember(in *input) {
	for _, s := range g.slots(in) {
		if *s.at != nil {
			g.pool[s.typ] = append(g.pool[s.typ], *s.at)
		}
	}
}

// newCall returns a call of f. If an argument cannot be made, it returns nil and the type of that argument.
func (g *generator) newCall(f *function, s slot, isStep bool) (*value, reflect.Type) {
	v := &value{Form: call, Index: f.index, Parts: make([]*value, len(f.in))}
	for i, t := range f.in {
		if i == 0 && isStep {
			continue
		}
		part, ok := g.newValue(slot{typ: t, inline: s.inline, required: true, depth: s.depth + 1})
		if !ok || part == nil && i == 0 && f.Method {
			return nil, t
		}
		v.Parts[i] = part
	}
	return v, nil
}

// newValue returns a value for a slot, and reports whether it has found one.
func (g *generator) newValue(s slot) (*value, bool) {
	t := s.typ
	if known := g.pool[t]; len(known) > 0 && !g.oneIn(3) {
		if v := pick(g.Rand, known); !s.inline || g.isInline(v, t) {
			return v.clone(), true
		}
	}
	var v *value
	if s.depth <= maxDepth && (g.oneIn(6) || !g.isPlain(t)) && !g.oneIn(12) {
		v = g.produce(s)
	}
	if v == nil && s.depth <= maxDepth {
		v = g.newLiteral(s)
	}
	if v == nil {
		return nil, !s.required || isZeroUsual(t) && g.canName(t)
	}
	for !s.inline && s.depth < 3 && g.oneIn(4) {
		g.addStep(v, s.depth)
	}
	return v, true
}

// isZeroUsual reports whether a caller may well pass the zero value of t.
func isZeroUsual(t reflect.Type) bool {
	return isBasic(t) || t == errorType || t.Kind() == reflect.Slice || t.Kind() == reflect.Map ||
		t.Kind() == reflect.Interface && t.NumMethod() == 0
}

// isInline reports whether v can be written as one expression of the type t.
func (c *catalog) isInline(v *value, t reflect.Type) bool {
	if v == nil {
		return true
	}
	if len(v.Steps) > 0 || !c.typeOf(v).AssignableTo(t) {
		return false
	}
	if v.Form == call && (len(c.funcs[v.Index].out) > 1 || c.funcs[v.Index].Method) {
		return false
	}
	for i, part := range v.Parts {
		if !c.isInline(part, c.partType(v, i)) {
			return false
		}
	}
	return true
}

// produce returns a call whose result fits a slot, or nil.
func (g *generator) produce(s slot) *value {
	producers := g.producersOf(s.typ)
	for range min(len(producers), 3) {
		f := pickEarly(g.Rand, producers)
		if f.Method && (s.depth > 2 || g.oneIn(2)) {
			continue
		}
		if v, _ := g.newCall(f, s, false); v != nil && (!s.inline || g.isInline(v, s.typ)) {
			return v
		}
	}
	return nil
}

// newLiteral returns a literal or a composite for a slot, or nil.
func (g *generator) newLiteral(s slot) *value {
	t := s.typ
	if t.Kind() == reflect.Interface {
		if t = g.implementation(t); t == nil {
			return nil
		}
	}
	if !g.canName(t) {
		return nil
	}
	v := &value{Form: composite, Type: g.index[t]}
	parts := 0
	switch k := t.Kind(); {
	case isBasic(t) || isText(t) || t == timeType:
		v.Form = literal
		g.setLiteral(v, t)
		return v
	case k == reflect.Struct:
		v.Parts = make([]*value, t.NumField())
		for _, i := range exportedFields(t) {
			if g.oneIn(2) || t.NumField() < 3 {
				v.Parts[i], _ = g.newValue(slot{typ: t.Field(i).Type, inline: true, depth: s.depth + 1})
			}
		}
		return v
	case k == reflect.Pointer && t.Elem().Kind() == reflect.Struct && t.Elem() != timeType:
		v.Parts = []*value{g.newLiteral(slot{typ: t.Elem(), depth: s.depth})}
		return v
	case k == reflect.Pointer && !s.inline && t.Elem().Name() != "" && t.Elem().Kind() != reflect.Interface:
		return g.newLiteral(slot{typ: t.Elem(), depth: s.depth}) // the test takes the address of a variable
	case k == reflect.Slice:
		parts = g.IntN(4)
	case k == reflect.Map:
		parts = 2 * g.IntN(3)
	case k == reflect.Array:
		parts = min(t.Len(), maxParts)
	case k == reflect.Func:
		parts = t.NumOut()
	default:
		return nil
	}
	for range parts {
		if !g.addPart(v, s.depth) {
			if t.Kind() == reflect.Func {
				return nil
			}
			v.Parts = nil
			break
		}
	}
	return v
}

func (g *generator) addPart(v *value, depth int) bool {
	part, ok := g.newValue(slot{typ: g.partType(v, len(v.Parts)), inline: true, required: true, depth: depth + 1})
	v.Parts = append(v.Parts, part)
	return ok
}

// implementation returns a type that has literals and implements an interface, or nil.
// Its methods are harmless, since it comes from the signature of a harmless function.
func (g *generator) implementation(t reflect.Type) reflect.Type {
	switch {
	case t.NumMethod() == 0:
		return pick(g.Rand, anyTypes)
	case t == errorType || reflect.TypeOf(standardHelpers[0].Value).Out(0).Implements(t):
		return nil
	case bufferType.Implements(t):
		return bufferType
	}
	var found []reflect.Type
	for _, other := range g.types {
		if other.Kind() != reflect.Interface && other.Implements(t) {
			found = append(found, other)
		}
	}
	if len(found) == 0 {
		return nil
	}
	return pick(g.Rand, found)
}

// setLiteral gives v a new value of the type t.
func (g *generator) setLiteral(v *value, t reflect.Type) {
	if constants := g.constants[t]; len(constants) > 0 && !g.oneIn(5) {
		*v = *g.literalOf(reflect.ValueOf(pick(g.Rand, constants).Value))
		return
	}
	switch {
	case isText(t):
		v.Text = g.newText()
	case t == timeType:
		v.Int = someDay + int64(g.IntN(800))*pick(g.Rand, []int64{0, 1, 60, 3600, 86400})
	case t.Kind() == reflect.Bool:
		v.Int = g.Int64N(2)
	case t == reflect.TypeFor[time.Duration]() && !g.oneIn(4):
		v.Int = g.Int64N(62) * int64(pick(g.Rand, units).Value.(time.Duration))
	case (t.Kind() == reflect.Int32 && g.runes || t.Kind() == reflect.Uint8) && !g.oneIn(3):
		v.setNumber(float64(append([]rune(string(g.newWord())), 'a')[0]), t)
	case len(g.job.Numbers) > 0 && g.oneIn(2):
		v.setNumber(pick(g.Rand, g.job.Numbers)+pick(g.Rand, []float64{0, 0, 1, -1}), t)
	default:
		v.setNumber(pick(g.Rand, []float64{0, 0, 1, 1, 2, 3, 4, 5, 10, 100, -1, -2, 0.5, 1.5}), t)
	}
}

// setNumber sets a literal to the nearest number that the type t has. It avoids the
// very large numbers that a negative number would become.
func (v *value) setNumber(n float64, t reflect.Type) {
	x := reflect.New(t).Elem()
	switch {
	case x.CanFloat() && !x.OverflowFloat(n):
		v.Float = n
	case x.CanInt() && math.Abs(n) < 1<<62 && !x.OverflowInt(int64(n)),
		x.CanUint() && 0 <= n && n < 1<<62 && !x.OverflowUint(uint64(n)):
		v.Int = int64(n)
	}
}

// addStep adds a call of a method, or an assignment to a field, if v has any.
func (g *generator) addStep(v *value, depth int) {
	t := base(g.typeOf(v))
	var step *value
	methods := g.methods[t]
	if t.Kind() == reflect.Struct && v.Form == call && len(exportedFields(t)) > 0 && g.oneIn(2) {
		i := pick(g.Rand, exportedFields(t))
		if part, _ := g.newValue(slot{typ: t.Field(i).Type, inline: true, depth: depth + 1}); part != nil {
			step = &value{Form: field, Index: i, Parts: []*value{part}}
		}
	} else if len(methods) > 0 {
		if f := pick(g.Rand, methods); f.mayChangeReceiver() {
			step, _ = g.newCall(f, slot{depth: depth + 1}, true)
		}
	}
	if step != nil && len(v.Steps) < maxSteps {
		v.Steps = slices.Insert(v.Steps, g.IntN(len(v.Steps)+1), step)
	}
}

func (f *function) mayChangeReceiver() bool {
	return canBeNil(f.in[0]) && (f.changes || f.watched == 0)
}
