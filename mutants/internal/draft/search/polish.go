package search

import (
	"regexp"
	"slices"
)

const (
	// tableLines estimates the lines of a table test without its rows and its setup.
	tableLines = 14
	// polishTries is the number of inputs that are made in the hope of a more natural killer.
	polishTries = 1_000
)

// lines estimates the lines of a table test, without its rows.
func (s Script) lines() int {
	lines := tableLines + len(s.Inputs) + len(s.Results) + 3*len(s.Switches) + 2*len(s.Via)
	for _, statement := range s.Setup {
		if lines++; statement.Fails {
			lines += 3
		}
	}
	return lines
}

// fillsReceiver matches the methods that are usually called on an empty value.
var fillsReceiver = regexp.MustCompile(`^(Unmarshal|Decode|GobDecode|Parse|Scan$|Set$)`)

// costOf says how unnatural an input is as the test for a mutant, as far as that is known
// without a try. The natural test is short, calls the mutant's own function, and takes a
// value with private fields from its constructor.
func (s *searcher) costOf(in *input, m int) int {
	script, _ := s.script(in)
	cost := script.lines()
	if s.job.Mutants[m].Func != script.Func {
		cost += 4
	}
	f := s.funcs[in.Call.Index]
	for i, part := range in.Call.Parts {
		if part == nil || !isEmptyStruct(part, s.typeOf(part)) || len(s.producersOf(f.in[i])) == 0 {
			continue
		}
		if i > 0 || !f.Method || !fillsReceiver.MatchString(f.Call) {
			cost += 10
		}
	}
	return cost
}

// costs returns costOf for each of the mutants. It adds to that if the last call does not
// run the mutant, or if the test would fail before that call.
func (s *searcher) costs(in *input, mutants []int) map[int]int {
	costs := map[int]int{}
	s.run.try(in, tracedCall)
	for _, m := range mutants {
		if costs[m] = s.costOf(in, m); s.run.progress(m) != Differed {
			costs[m] += 8
		}
	}
	for _, m := range mutants {
		if !s.Fatal[m] && s.run.try(in, m).ending == unmade {
			costs[m] += 16
		}
	}
	return costs
}

// polish looks for a more natural input that kills a Visible mutant, and shrinks the best one.
// The most natural inputs of different mutants tend to fit in one table.
func (s *searcher) polish(m int) *input {
	killsIt := func(in *input) bool { return len(s.killedBy(in, []int{m}, true)) == 1 }
	best := s.shrink(s.Killers[m], killsIt)
	if s.isLate() {
		return best
	}
	least := s.costs(best, []int{m})[m]
	from := slices.Concat([]*input{best, s.Killers[m]}, s.atPoint[s.job.Mutants[m].Settings[0].Point])
	for _, in := range from {
		from = append(from, s.usual(in))
	}
	first := s.variations(best)
	// Most inputs are as natural as they can be, so give up unless a better shape comes near the mutant.
	for tries, near := -len(first), 0; len(s.targets) > 0 && tries < polishTries*min(near, 3)+polishTries/5; tries++ {
		var in *input
		if len(first) > 0 {
			in, first = first[0], first[1:]
		} else {
			in = s.gen.mutate(pick(s.gen.Rand, from), s.targets)
		}
		if s.costOf(in, m) >= least || !s.mayRun(in) || s.run.try(in, traced).ending != returned {
			continue
		}
		if s.run.progress(m) == Unreached {
			continue
		}
		if killsIt(in) && s.costs(in, []int{m})[m] < least {
			best, least = in, s.costs(in, []int{m})[m]
			from = append(from, best, best)
		}
		if near++; near < 40 {
			from = append(from, in)
		}
	}
	return s.shrink(best, func(in *input) bool { return killsIt(in) && s.costs(in, []int{m})[m] <= least })
}

// variations returns calls of each function that have one of the literals of an input in
// place of one of their own. The other arguments come from the input, if it has any that fit.
func (s *searcher) variations(in *input) (list []*input) {
	literals := func(in *input) []slot {
		return slices.DeleteFunc(s.slots(in), func(at slot) bool { return *at.at == nil || (*at.at).Form != literal })
	}
	for _, f := range s.targets[:min(len(s.targets), polishTries/20)] {
		for _, from := range literals(in) {
			other := s.usual(in)
			s.gen.retarget(other, f)
			other = s.usual(other)
			for i, at := range literals(other) {
				if v := *from.at; v.Type == (*at.at).Type || isText(s.types[v.Type]) && isText(s.typeOf(*at.at)) {
					changed := other.clone()
					target := *literals(changed)[i].at
					target.Text, target.Int, target.Float = v.Text, v.Int, v.Float
					list = append(list, changed)
				}
			}
		}
	}
	return list
}

// usual returns an input like in, with each argument made in the simplest way.
func (s *searcher) usual(in *input) *input {
	in = in.clone()
	for i := 0; i < len(s.slots(in)); i++ {
		at := s.slots(in)[i]
		for *at.at != nil && (*at.at).Form == call && len(s.otherCalls(at)) > 0 {
			*at.at = s.otherCalls(at)[0]
		}
		if v := *at.at; v != nil {
			v.Steps = nil
		}
	}
	return in
}
