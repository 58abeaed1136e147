package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

const (
	// costSlack is how much less natural than the best a test may be, if that saves a table.
	costSlack = 3
	// steadyRuns is how often the original must give the same outcome. The order of a map
	// of two entries is the same in that many runs with a chance of less than 1 in 10^11.
	steadyRuns = 200
)

// A candidate is an input that kills some mutants.
type candidate struct {
	*input
	kills []int
}

// A group holds candidates that one table could hold.
type group struct {
	lines      int
	candidates []candidate
	// costs has an entry for each mutant that a candidate kills. See [searcher.costs].
	costs map[int]int
}

func (s *searcher) report() Report {
	r := Report{Tries: s.Tries, Progress: s.Progress, Uncallable: s.uncallable, Imports: s.imports}
	s.run.careful = true
	for _, c := range cover(s.groups()) {
		script, _ := s.script(c.input)
		c.input = s.shrink(c.input, func(smaller *input) bool {
			other, _ := s.script(smaller)
			return other.SameShape(script) && len(s.killedBy(smaller, c.kills, true)) == len(c.kills)
		})
		if found, ok := s.describe(c); ok {
			r.Cases = append(r.Cases, found)
		}
	}
	for _, place := range slices.Sorted(maps.Keys(s.Findings)) {
		script, _ := s.script(s.Findings[place].Input)
		r.Findings = append(r.Findings, Finding{script, s.Findings[place].Text})
	}
	return r
}

// killedBy returns those of the mutants that an input kills. With all, it stops at the first that it does not.
func (s *searcher) killedBy(in *input, mutants []int, all bool) (killed []int) {
	base := s.run.try(in, traced)
	if len(base.checks) == 0 {
		return nil
	}
	differed := slices.DeleteFunc(slices.Clone(mutants), func(m int) bool { return s.run.progress(m) != Differed })
	if all && len(differed) < len(mutants) {
		return nil
	}
	for _, m := range differed {
		// A Fatal mutant cannot be tried. The same calls probably kill it, and the proof will tell.
		if s.Fatal[m] && s.sameCalls(s.Killers[m], in) || !s.Fatal[m] && differs(base.checks, s.run.try(in, m)) {
			killed = append(killed, m)
		} else if all {
			break
		}
	}
	if len(killed) > 0 && differs(base.checks, s.run.try(in, original)) {
		return nil
	}
	return killed
}

func (c *catalog) sameCalls(a, b *input) bool {
	x, _ := c.script(a)
	y, _ := c.script(b)
	return x.Func == y.Func && slices.Equal(x.Via, y.Via)
}

// groups tries the inputs that are known on every Visible mutant, and groups them by their
// shape. A candidate is credited only with the mutants for which it is among the most natural.
func (s *searcher) groups() (groups []*group) {
	visible := slices.Sorted(maps.Keys(s.Killers))
	var inputs []*input
	for _, m := range visible {
		inputs = append(inputs, s.polish(m), s.Killers[m])
	}
	var candidates []candidate
	done, costs, least := map[string]bool{}, map[*input]map[int]int{}, map[int]int{}
	for i, known := range slices.Concat(inputs, s.Corpus) {
		if i >= len(inputs) && s.isLate() {
			break
		}
		for _, in := range []*input{s.usual(known), known} {
			if done[in.key()] || !s.mayRun(in) {
				continue
			}
			done[in.key()] = true
			if kills := s.killedBy(in, visible, false); len(kills) > 0 {
				candidates, costs[in] = append(candidates, candidate{in, kills}), s.costs(in, kills)
			}
			for m, cost := range costs[in] {
				least[m] = min(cmp.Or(least[m], cost), cost)
			}
		}
	}
	byShape := map[string]*group{}
	for _, c := range candidates {
		c.kills = slices.DeleteFunc(c.kills, func(m int) bool { return costs[c.input][m] > least[m]+costSlack })
		script, _ := s.script(c.input)
		g := byShape[script.shape()]
		if g == nil {
			g = &group{lines: script.lines(), costs: map[int]int{}}
			byShape[script.shape()], groups = g, append(groups, g)
		}
		g.candidates = append(g.candidates, c)
		for _, m := range c.kills {
			g.costs[m] = costs[c.input][m]
		}
	}
	return groups
}

// cover chooses tables that kill every mutant in few lines, and then the rows of each.
func cover(groups []*group) (rows []candidate) {
	var chosen []*group
	covered := map[int]int{}
	gain := func(g *group) float64 {
		more := 0
		for m := range g.costs {
			more += 1 - min(covered[m], 1)
		}
		return float64(more) / float64(g.lines)
	}
	for len(groups) > 0 {
		best := slices.MaxFunc(groups, func(a, b *group) int { return cmp.Compare(gain(a), gain(b)) })
		if gain(best) == 0 {
			break
		}
		chosen = append(chosen, best)
		for m := range best.costs {
			covered[m]++
		}
	}
	// A later choice can make an earlier one needless.
	slices.SortStableFunc(chosen, func(a, b *group) int { return b.lines - a.lines })
	chosen = slices.DeleteFunc(chosen, func(g *group) bool {
		if slices.ContainsFunc(slices.Collect(maps.Keys(g.costs)), func(m int) bool { return covered[m] == 1 }) {
			return false
		}
		for m := range g.costs {
			covered[m]--
		}
		return true
	})
	assigned := map[*group][]int{}
	for _, m := range slices.Sorted(maps.Keys(covered)) {
		cost := func(g *group) int { return cmp.Or(g.costs[m], math.MaxInt) }
		best := slices.MinFunc(chosen, func(a, b *group) int { return cmp.Compare(cost(a), cost(b)) })
		assigned[best] = append(assigned[best], m)
	}
	for _, g := range chosen {
		rows = append(rows, g.rows(assigned[g])...)
	}
	return rows
}

// rows chooses few candidates that kill the mutants. Each gets the mutants that it is chosen for.
func (g *group) rows(mutants []int) (rows []candidate) {
	for len(mutants) > 0 {
		var best candidate
		for _, c := range g.candidates {
			c.kills = slices.DeleteFunc(slices.Clone(c.kills), func(m int) bool { return !slices.Contains(mutants, m) })
			more := len(c.kills) - len(best.kills)
			if more > 0 || more == 0 && best.input != nil && c.size() < best.size() {
				best = c
			}
		}
		rows = append(rows, best)
		mutants = slices.DeleteFunc(mutants, func(m int) bool { return slices.Contains(best.kills, m) })
	}
	return rows
}
