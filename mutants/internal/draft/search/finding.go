package search

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// checkFailure notes a finding if the original has panicked or seems endless on an input.
func (s *searcher) checkFailure(in *input, o outcome) {
	f := s.funcs[in.Call.Index]
	_, isFault := o.cause.(runtime.Error)
	switch {
	case o.ending == overran && o.cause != (overLimit{}) && s.Overruns[f.index] < maxCrashes:
		s.Overruns[f.index]++
		s.confirmEndless(in, o.cause.(overLimit))
	case o.ending != panicked || strings.Contains(f.Name, "Must"):
	case isFault && strings.Contains(fmt.Sprint(o.cause), "nil") && s.leavesNil(in):
	case isFault && slices.ContainsFunc(in.Call.Parts, func(v *value) bool { return s.isIndexIn(v, o.cause) }):
	default:
		if known, ok := s.Findings[o.place]; ok && known.Input.size() <= in.size() {
			return
		}
		in = s.shrink(in, func(smaller *input) bool { return s.run.try(smaller, original).place == o.place })
		if again := s.run.try(in, original); again.ending == panicked {
			s.note(in, o.place, fmt.Sprintf("panics at %s: %v", o.place, again.cause))
		}
	}
}

// confirmEndless runs the original with many more steps, and notes a finding if they are not enough.
func (s *searcher) confirmEndless(in *input, over overLimit) {
	limit, text := int64(endlessSteps), "is still in a loop after %d rounds"
	if over.deep {
		limit, text = endlessDepth, "is still recursing after %d calls"
	}
	isEndless := func(in *input) bool {
		s.run.limit = limit
		defer func() { s.run.limit = usualSteps }()
		return s.run.try(in, original).cause == over
	}
	if !isEndless(in) {
		return
	}
	smaller := s.shrink(in, func(in *input) bool { return s.run.try(in, original).cause == over })
	if isEndless(smaller) {
		in = smaller
	}
	s.note(in, s.funcs[in.Call.Index].Name, fmt.Sprintf(text, limit))
}

func (s *searcher) note(in *input, place, text string) { s.Findings[place] = problem{in, text} }

// isIndexIn reports whether a panic is about an index that the caller has passed as v.
func (s *searcher) isIndexIn(v *value, cause any) bool {
	return v != nil && s.typeOf(v).Kind() == reflect.Int && v.Form == literal &&
		strings.Contains(fmt.Sprint(cause), fmt.Sprintf("index out of range [%d]", v.Int))
}

// leavesNil reports whether an input has a nil, or a struct that its package may not expect as a literal.
func (s *searcher) leavesNil(in *input) bool {
	return slices.ContainsFunc(s.slots(in), func(at slot) bool {
		v := *at.at
		return v == nil && canBeNil(at.typ) || v != nil && v.Form == composite && !s.isPlain(s.typeOf(v))
	})
}
