package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// tableLines estimates the lines of a table test without its rows and its setup.
	tableLines = 14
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
	script     Script
	candidates []candidate
	kills      map[int]bool
}

func (s *searcher) report() Report {
	r := Report{Tries: s.Tries, Progress: s.Progress, Uncallable: s.uncallable, Imports: s.imports}
	s.run.careful = true
	for _, c := range s.cover(s.groups()) {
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
	if base.ending != returned {
		return nil
	}
	differed := slices.DeleteFunc(slices.Clone(mutants), func(m int) bool { return s.run.progress(m) != Differed })
	if all && len(differed) < len(mutants) {
		return nil
	}
	for _, m := range differed {
		if s.Fatal[m] && s.Killers[m].key() == in.key() || !s.Fatal[m] && differs(base.checks, s.run.try(in, m)) {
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

// groups tries the inputs that are known on every Visible mutant, and groups them by their shape.
func (s *searcher) groups() (groups []*group) {
	visible := slices.Sorted(maps.Keys(s.Killers))
	var inputs []*input
	for _, m := range visible {
		killsIt := func(in *input) bool { return len(s.killedBy(in, []int{m}, true)) == 1 }
		inputs = append(inputs, s.shrink(s.Killers[m], killsIt), s.Killers[m])
	}
	byShape, done := map[string]*group{}, map[string]bool{}
	for _, known := range slices.Concat(inputs, s.Corpus) {
		for _, in := range []*input{s.usual(known), known} {
			if done[in.key()] || !s.mayRun(in) {
				continue
			}
			done[in.key()] = true
			kills := s.killedBy(in, visible, false)
			if len(kills) == 0 {
				continue
			}
			script, _ := s.script(in)
			g := byShape[script.shape()]
			if g == nil {
				g = &group{script: script, kills: map[int]bool{}}
				byShape[script.shape()], groups = g, append(groups, g)
			}
			g.candidates = append(g.candidates, candidate{in, kills})
			for _, m := range kills {
				g.kills[m] = true
			}
		}
	}
	return groups
}

// usual returns an input like in, with each argument made in the simplest way. Such inputs often share a table.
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

// lines estimates the lines of a table test, without its rows.
func (s Script) lines() int {
	lines := tableLines + len(s.Inputs) + 3*len(s.Switches) + 2*len(s.Via)
	for _, statement := range s.Setup {
		if lines++; statement.Fails {
			lines += 3
		}
	}
	return lines
}

// cover chooses tables that kill every mutant in few lines, and then the rows of each.
// It prefers to kill a mutant by a call of its own function.
func (s *searcher) cover(groups []*group) (rows []candidate) {
	worth := func(g *group, m int) float64 {
		if s.job.Mutants[m].Func == g.script.Func {
			return 2
		}
		return 1
	}
	var chosen []*group
	covered := map[int]float64{}
	gain := func(g *group) (sum float64) {
		for m := range g.kills {
			if covered[m] == 0 {
				sum += worth(g, m)
			}
		}
		return sum / float64(g.script.lines())
	}
	for len(groups) > 0 {
		best := slices.MaxFunc(groups, func(a, b *group) int { return cmp.Compare(gain(a), gain(b)) })
		if gain(best) == 0 {
			break
		}
		chosen = append(chosen, best)
		for m := range best.kills {
			covered[m]++
		}
	}
	// A later choice can make an earlier one needless.
	slices.SortStableFunc(chosen, func(a, b *group) int { return b.script.lines() - a.script.lines() })
	chosen = slices.DeleteFunc(chosen, func(g *group) bool {
		if slices.ContainsFunc(slices.Collect(maps.Keys(g.kills)), func(m int) bool { return covered[m] == 1 }) {
			return false
		}
		for m := range g.kills {
			covered[m]--
		}
		return true
	})
	assigned := map[*group][]int{}
	for _, m := range slices.Sorted(maps.Keys(covered)) {
		fit := func(g *group) float64 {
			if !g.kills[m] {
				return 0
			}
			return worth(g, m) / float64(g.script.lines())
		}
		best := slices.MaxFunc(chosen, func(a, b *group) int { return cmp.Compare(fit(a), fit(b)) })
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
			if len(c.kills) > len(best.kills) || len(c.kills) > 0 && len(c.kills) == len(best.kills) && c.size() < best.size() {
				best = c
			}
		}
		rows = append(rows, best)
		mutants = slices.DeleteFunc(mutants, func(m int) bool { return slices.Contains(best.kills, m) })
	}
	return rows
}

// describe returns the Case for a candidate, and reports whether it steadily kills any mutant.
func (s *searcher) describe(c candidate) (Case, bool) {
	base, ok := s.run.steady(c.input, steadyRuns)
	if !ok {
		return Case{}, false
	}
	script, args := s.script(c.input)
	var names []string
	for i, arg := range slices.Backward(args) {
		names = append(names, "$"+strconv.Itoa(i), arg)
	}
	naming := strings.NewReplacer(names...)
	found := Case{Script: script, Message: message(base.err)}
	for _, m := range c.kills {
		kill := Kill{Mutant: m, Gives: "a crash or a hang", Instead: summary(base, nil)}
		if !s.Fatal[m] {
			o := s.run.try(c.input, m)
			if !differs(base.checks, o) {
				continue
			}
			var first *Check
			if o.ending == returned {
				kill.By = failing(base.checks, o)
				first = &base.checks[kill.By[0]]
			}
			kill.Gives, kill.Instead = summary(o, first), summary(base, first)
		}
		kill.Gives, kill.Instead = naming.Replace(kill.Gives), naming.Replace(kill.Instead)
		found.Kills = append(found.Kills, kill)
	}
	for _, check := range base.checks {
		check.Expr = naming.Replace(check.Expr)
		found.Checks = append(found.Checks, check)
	}
	return found, len(found.Kills) > 0
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprint(err) // fmt recovers if the method panics
}

// summary describes an outcome in a few words. It shows what about is about, unless that is nil.
func summary(o outcome, about *Check) string {
	switch o.ending {
	case unmade:
		return "a failure before the call"
	case panicked:
		return "a panic"
	case overran:
		return "no end"
	}
	if sentinel, ok := (Check{Kind: Is, Expr: "err"}).in(o.checks); ok {
		return sentinel.Want.Value
	}
	switch {
	case o.err != nil && about != nil && about.Kind == Is:
		return "another error"
	case o.err != nil:
		return "an error"
	case about == nil || about.Kind == Fails || about.Kind == Is:
		i := slices.IndexFunc(o.checks, func(c Check) bool { return c.Main && c.Kind != Fails })
		if i < 0 {
			return "no error"
		}
		about = &o.checks[i]
	}
	check, ok := about.in(o.checks)
	switch {
	case !ok:
		return "another result"
	case check.Expr == "got":
		return check.Want.Value
	}
	return strings.TrimPrefix(check.Expr, "got.") + " = " + check.Want.Value
}
