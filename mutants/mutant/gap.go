package mutant

import (
	"cmp"
	"slices"
)

// A Gap is one test to write: a group of missed mutants that the same test
// would probably kill.
type Gap struct {
	// Rank starts at 1, for the test that is most likely to be worth writing.
	Rank int
	// Mutants is never empty. The first mutant is the one to show. If a baseline
	// accepts that mutant, it accepts all of them.
	Mutants []Outcome
	// Advice says what the missing test needs. It is empty if that is not known.
	Advice string
}

// Gaps returns the gaps of r in the order of their ranks. Each generated mutant
// that the tests missed is in exactly one gap. A missed mutant that has no rank,
// as in a report from an earlier release, forms its own gap at the end.
func (r *Result) Gaps() []Gap {
	ranked := map[int][]Outcome{}
	var unranked []Outcome
	for _, o := range r.Outcomes {
		switch {
		case !o.Generated() || !o.Status.Missed():
		case o.Gap > 0:
			ranked[o.Gap] = append(ranked[o.Gap], o)
		default:
			unranked = append(unranked, o)
		}
	}

	var gaps []Gap
	last := 0
	for rank, group := range ranked {
		slices.SortStableFunc(group, func(a, b Outcome) int { return cmp.Compare(a.placeInGap(), b.placeInGap()) })
		gaps = append(gaps, Gap{Rank: rank, Mutants: group, Advice: group[0].Advice})
		last = max(last, rank)
	}
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Rank, b.Rank) })
	for i, o := range unranked {
		gaps = append(gaps, Gap{Rank: last + i + 1, Mutants: []Outcome{o}, Advice: o.Advice})
	}
	return gaps
}

// placeInGap orders the mutants of a gap: the leading mutant comes first, and
// accepted mutants come last.
func (o Outcome) placeInGap() int {
	switch {
	case o.Accepted:
		return 2
	case o.Leads:
		return 0
	}
	return 1
}
