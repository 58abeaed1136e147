package search

import (
	"reflect"
	"slices"
)

// mutate returns a changed copy of an input. It may make it a call of one of targets.
func (g *generator) mutate(original *input, targets []*function) *input {
	in := original.clone()
	for done := false; !done; done = !g.oneIn(3) {
		slots := g.slots(in)
		g.nearby = g.nearby[:0]
		var literals []slot
		for _, s := range slots {
			if v := *s.at; v != nil && v.Form == literal {
				g.nearby = append(g.nearby, v)
				literals = append(literals, s)
			}
		}
		switch {
		case len(g.Switches) > 0 && g.oneIn(15):
			in.flip(g.IntN(len(g.Switches)))
		case len(slots) == 0 || g.oneIn(12):
			g.retarget(in, pick(g.Rand, targets))
		case len(literals) > 0 && !g.oneIn(4):
			g.changeLiteral(*pick(g.Rand, literals).at)
		default:
			g.changeSlot(pick(g.Rand, slots))
		}
	}
	return in
}

func (in *input) flip(i int) {
	if at, found := slices.BinarySearch(in.Flipped, i); found {
		in.Flipped = slices.Delete(in.Flipped, at, at+1)
	} else {
		in.Flipped = slices.Insert(in.Flipped, at, i)
	}
}

// retarget makes the input a call of f. It keeps the arguments that f can use, and
// may use the old call to make an argument or as a step.
func (g *generator) retarget(in *input, f *function) {
	v, _ := g.newCall(f, slot{}, false)
	if v == nil {
		return
	}
	old, was := in.Call, g.funcs[in.Call.Index]
	if f.Method && was.Method && base(f.in[0]) == base(was.in[0]) && was.mayChangeReceiver() && g.oneIn(2) {
		if receiver := old.Parts[0]; len(receiver.Steps) < maxSteps {
			old.Parts[0], v.Parts[0] = nil, receiver
			receiver.Steps = append(receiver.Steps, old)
			in.Call = v
			return
		}
	}
	spare, types := slices.Clone(old.Parts), was.in
	for i, t := range f.in {
		if was.produces(t) && old != nil {
			v.Parts[i], old = old.clone(), nil
			continue
		}
		for j, part := range spare {
			if part != nil && (types[j] == t || base(types[j]) == base(t) && part.Form == call) {
				v.Parts[i], spare[j] = part, nil
				break
			}
		}
	}
	in.Call = v
}

func (g *generator) changeLiteral(v *value) {
	t := g.types[v.Type]
	other := pick(g.Rand, g.nearby)
	switch {
	case g.oneIn(8) || len(g.constants[t]) > 0:
		g.setLiteral(v, t)
	case other != v && other.Type == v.Type && g.oneIn(8):
		v.Text, v.Int, v.Float = slices.Clone(other.Text), other.Int, other.Float
	case isText(t):
		v.Text = g.changeText(v.Text)
	case t.Kind() == reflect.Bool:
		v.Int ^= 1
	case t == timeType:
		v.Int += pick(g.Rand, []int64{1, 60, 3600, 86400, 30 * 86400}) * (2*g.Int64N(2) - 1)
	case g.oneIn(2):
		v.setNumber(float64(v.Int)+v.Float+pick(g.Rand, []float64{1, -1}), t)
	default:
		g.setLiteral(v, t)
	}
}

func (g *generator) changeSlot(s slot) {
	v := *s.at
	if v != nil && !g.oneIn(3) {
		width := g.width(v)
		switch {
		case width > 0 && len(v.Parts) > 0 && g.oneIn(3):
			i := g.IntN(len(v.Parts)/width) * width
			v.Parts = slices.Delete(v.Parts, i, i+width)
			return
		case width == 1 && 0 < len(v.Parts) && len(v.Parts) < maxParts && g.oneIn(3):
			v.Parts = slices.Insert(v.Parts, g.IntN(len(v.Parts)+1), pick(g.Rand, v.Parts).clone())
			return
		case width > 0 && len(v.Parts) < maxParts:
			if n := len(v.Parts); !g.addPart(v, s.depth) || width == 2 && !g.addPart(v, s.depth) {
				v.Parts = v.Parts[:n]
			}
			return
		case len(v.Steps) > 0 && g.oneIn(3):
			i := g.IntN(len(v.Steps))
			v.Steps = slices.Delete(v.Steps, i, i+1)
			return
		case !s.inline && s.depth < 3 && v.Form != literal:
			g.addStep(v, s.depth)
			return
		}
	}
	if replacement, _ := g.newValue(s); replacement != nil || !s.required {
		*s.at = replacement
	}
}

// width returns the number of parts for each element of a slice or a map, and otherwise 0.
func (c *catalog) width(v *value) int {
	switch {
	case v.Form != composite:
	case c.types[v.Type].Kind() == reflect.Slice:
		return 1
	case c.types[v.Type].Kind() == reflect.Map:
		return 2
	}
	return 0
}
