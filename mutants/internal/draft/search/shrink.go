package search

import (
	"bytes"
	"iter"
	"math"
	"reflect"
	"slices"
)

// maxShrinks is the number of smaller inputs that are tried for one input.
const maxShrinks = 3_000

// shrink returns the simplest input that it finds for which keeps is true.
func (s *searcher) shrink(in *input, keeps func(*input) bool) *input {
	tried := map[string]bool{in.key(): true}
	for again := true; again; {
		again = false
		for smaller := range s.simpler(in) {
			key := smaller.key()
			if tried[key] || !s.mayRun(smaller) {
				continue
			}
			if tried[key] = true; len(tried) > maxShrinks || s.isLate() {
				return in
			}
			if keeps(smaller) {
				in, again = smaller, true
				break
			}
		}
	}
	return in
}

// simpler yields the inputs that are one step simpler, the largest steps first.
func (c *catalog) simpler(in *input) iter.Seq[*input] {
	return func(yield func(*input) bool) {
		for _, i := range in.Flipped {
			smaller := in.clone()
			if smaller.flip(i); !yield(smaller) {
				return
			}
		}
		for i, at := range c.slots(in) {
			for _, v := range c.simplerValues(at) {
				smaller := in.clone()
				if *c.slots(smaller)[i].at = v.clone(); !yield(smaller) {
					return
				}
			}
		}
	}
}

func (c *catalog) simplerValues(at slot) (list []*value) {
	v := *at.at
	if v == nil {
		return nil
	}
	with := func(change func(*value)) {
		changed := *v
		change(&changed)
		list = append(list, &changed)
	}
	if !at.required {
		list = append(list, nil)
	}
	for i := range v.Steps {
		with(func(v *value) { v.Steps = slices.Concat(v.Steps[:i], v.Steps[i+1:]) })
	}
	if v.Form == composite {
		list = append(list, c.subtrees(v, at.typ)...)
	}
	t := c.typeOf(v)
	switch width := c.width(v); {
	case v.Form == call:
		list = append(list, c.otherCalls(at)...)
	case width > 0:
		for i := 0; i < len(v.Parts); i += width {
			with(func(v *value) { v.Parts = slices.Concat(v.Parts[:i], v.Parts[i+width:]) })
		}
	case v.Form == composite || len(c.constants[t]) > 0:
	case isText(t):
		for _, text := range simplerTexts(v.Text) {
			with(func(v *value) { v.Text = text })
		}
	case t == timeType:
		for _, n := range []int64{someDay, v.Int - v.Int%86400, v.Int - v.Int%3600, v.Int - v.Int%60} {
			if v.Int != someDay {
				with(func(v *value) { v.Int = n })
			}
		}
	default:
		now := float64(v.Int) + v.Float
		for _, n := range []float64{0, 1, 2, -1, math.Trunc(now / 2), math.Trunc(now), now - math.Copysign(1, now)} {
			if math.Abs(n) < math.Abs(now) && (t.Kind() != reflect.Int32 || !c.runes) {
				with(func(v *value) { v.setNumber(n, t) })
			}
		}
	}
	return list
}

// subtrees returns the outermost values inside a composite that could take its place as a t.
func (c *catalog) subtrees(v *value, t reflect.Type) (list []*value) {
	for _, part := range v.Parts {
		switch {
		case part == nil:
		case c.typeOf(part).AssignableTo(t) && c.types[v.Type].Kind() != reflect.Pointer:
			list = append(list, part)
		case part.Form == composite:
			list = append(list, c.subtrees(part, t)...)
		}
	}
	return list
}

// otherCalls returns the values that could replace a call: one of its own arguments, or
// a call of a simpler function with the same arguments.
func (c *catalog) otherCalls(at slot) (list []*value) {
	v := *at.at
	f := c.funcs[v.Index]
	for _, part := range v.Parts {
		if part != nil && base(c.typeOf(part)) == base(c.typeOf(v)) && base(at.typ) == base(c.typeOf(v)) {
			list = append(list, part)
		}
	}
	for _, other := range c.producersOf(at.typ) {
		if other == f {
			break
		}
		if slices.Equal(other.in, f.in) && other.Method == f.Method && base(other.out[0]) == base(f.out[0]) {
			list = append(list, &value{Form: call, Index: other.index, Parts: v.Parts, Steps: v.Steps})
		}
	}
	return slices.DeleteFunc(list, func(v *value) bool { return at.inline && !c.isInline(v, at.typ) })
}

// simplerTexts returns text without some of its tokens, and then with one token made plainer.
func simplerTexts(text []byte) (list [][]byte) {
	tokens := tokenPattern.FindAllIndex(text, -1)
	replace := func(from, to int, with string) {
		list = append(list, slices.Concat(text[:from], []byte(with), text[to:]))
	}
	for n := len(tokens); n > 0; n = min(n-1, max(n/2, 6)) {
		stride := 1
		if n > 6 {
			stride = n / 2
		}
		for i := 0; i+n <= len(tokens); i += stride {
			replace(tokens[i][0], tokens[i+n-1][1], "")
		}
	}
	if len(text) > 3 && len(bytes.Trim(text, "a")) > 0 {
		list = append(list, bytes.Repeat([]byte("a"), len(text))) // only its length may matter
	}
	for _, at := range tokens {
		word := text[at[0]:at[1]]
		plain := []string{"a", "b", "foo"}
		switch {
		case digits.Match(word):
			plain = []string{"1", "0", "2", "10", "01", "18446744073709551616"}
		case bytes.ContainsAny(word, "\t\r\n"):
			plain = []string{"a", " "}
		case word[0] >= 0x80:
			plain = []string{"a", "é"}
		}
		for _, with := range plain {
			if with == string(word) {
				break
			}
			if len(with) <= len(word) {
				replace(at[0], at[1], with)
			}
		}
		if word[0] < 0x80 && len(word) > 1 && !slices.Contains(plain, string(word)) {
			replace(at[0], at[0]+1, "")
			replace(at[1]-1, at[1], "")
		}
	}
	return list
}
