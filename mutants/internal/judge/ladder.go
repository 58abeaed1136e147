package judge

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A rung is one run on a mutant's way to a verdict: all of a group, or a part of
// it that is likely to kill for less.
type rung struct {
	suite *suite
	// group is nil for a suite that is not worth taking apart.
	group *group
	// test is the one that a part is run for, or one of these.
	test int
	// trimmed says that it goes without its slowest subtests.
	trimmed bool
}

const (
	allTests = -1 - iota
	quickTests
	uncountingTests // those that count no allocations
)

// A bet is a rung, with what it costs and the chance that it kills.
type bet struct {
	rung
	cost   time.Duration
	chance float64
}

// The chances of a rung that has not been tried. One that is sure does not learn.
const (
	longShot   = 0.2
	evenChance = 0.5
	sure       = 1
)

// A tally counts how a rung has done on the mutants of one function.
type (
	tally    struct{ tries, kills float64 }
	tallyKey struct {
		rung
		dir, function string
	}
)

func (m *subject) tallyKey(on rung) tallyKey { return tallyKey{on, m.dir(), m.Func} }

// climb tries the suites on a mutant, the best bet first. The mutant survives
// only by passing each group whole and in order, since a test can fail on what
// an earlier one left behind.
func (r *run) climb(ctx context.Context, w *worker.Worker, m *subject, suites []*suite, woven bool) (mutant.Verdict, *trial, error) {
	spent, passed := map[*group]time.Duration{}, map[*group]bool{}
	for _, b := range r.bets(m, suites, woven) {
		// A survivor pays for the long shots, and then for the whole.
		if b.test != allTests && (passed[b.group] || b.chance < evenChance && spent[b.group]+b.cost > b.group.cost/2) {
			continue
		}
		spent[b.group], passed[b.group] = spent[b.group]+b.cost, b.test == allTests
		v, by, err := r.step(ctx, w, m, b.rung, woven)
		if b.test == allTests && len(v.KilledBy) > 0 {
			b.test = find(b.suite.Suite, v.KilledBy[0].Name) // its neighbours need not pay for the whole
		}
		if r.count(m.tallyKey(b.rung), by != nil); by != nil || err != nil {
			return v, by, err
		}
	}
	return mutant.Verdict{}, nil, nil
}

// step tries one rung, and returns its trial if that catches the mutant.
func (r *run) step(ctx context.Context, w *worker.Worker, m *subject, on rung, woven bool) (mutant.Verdict, *trial, error) {
	p := on.part(woven)
	if len(p.tests) == 0 && on.test != allTests {
		return mutant.Verdict{}, nil, nil
	}
	t := r.trialOf(on.suite, woven, p)
	if on.test != allTests || on.group == nil {
		return r.attempt(ctx, w, m, t, on.test == allTests)
	}
	result, err := r.open(ctx, w, m, t, true)
	if err != nil {
		return mutant.Verdict{}, nil, err
	}
	// A failure that must repeat can do so in a part, now that its test is known.
	if killer, named := r.killer(t, result); named && result.Failed() && r.doubts(t, m, result) {
		if on.test = find(on.suite.Suite, killer.Name); on.suite.survey.Load().partCost(on) < on.group.cost/2 {
			if v, by, err := r.step(ctx, w, m, on, woven); by != nil || err != nil {
				return v, by, err
			}
		}
	}
	return r.conclude(ctx, w, t, m, result)
}

// attempt tries a trial, and returns it if it catches the mutant.
func (r *run) attempt(ctx context.Context, w *worker.Worker, m *subject, t *trial, whole bool) (mutant.Verdict, *trial, error) {
	result, err := r.open(ctx, w, m, t, whole)
	if err != nil || result == nil {
		return mutant.Verdict{}, nil, err
	}
	return r.conclude(ctx, w, t, m, result)
}

// open makes the first run of a trial with a mutant, if it passes without. A part
// need not, and then gives nil; a whole that does not is flaky.
func (r *run) open(ctx context.Context, w *worker.Worker, m *subject, t *trial, whole bool) (*worker.Result, error) {
	usable, err := r.controlled(ctx, w, t)
	if err == nil && !usable && whole {
		err = r.flake(t.control)
	}
	if err != nil || !usable {
		return nil, err
	}
	return r.execute(ctx, w, t, m, false)
}

func (r *run) count(key tallyKey, killed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tallies[key]
	if t.tries++; killed {
		t.kills++
	}
	r.tallies[key] = t
}

// bets returns the rungs in the order that finds a killer soonest. Quick suites
// cost nothing here, and so keep theirs.
func (r *run) bets(m *subject, suites []*suite, woven bool) (bets []bet) {
	least, last := weave.Reached, r.LastKiller(m.Mutant)
	if !r.woven.Traced(m.index) {
		least = weave.Unreached
	}
	for _, s := range suites {
		v := s.survey.Load()
		if v == nil || v.groups == nil && len(v.all.always) == len(s.tests) {
			b := bet{rung{suite: s, test: allTests}, 0, sure}
			if s.slow() {
				b.cost = cost(s.whole)
			}
			bets = append(bets, b)
			continue
		}
		groups := []*group{v.all}
		if woven {
			groups = v.groupsFor(m.index)
		}
		for _, g := range groups {
			// What a test reaches only by itself, an earlier one has kept it from.
			if s.reach[m.index] >= least && len(g.always) <= 2*maxQuick {
				bets = append(bets, v.parts(s, g, m.index, least, last)...)
			}
			bets = append(bets, bet{rung{suite: s, group: g, test: allTests}, g.cost, evenChance})
		}
	}
	r.mu.Lock()
	for i, b := range bets {
		if b.chance == sure {
			continue
		}
		if b.suite.Dir != m.dir() {
			b.chance /= 4 // a package's own tests are the likelier
		}
		t := r.tallies[m.tallyKey(b.rung)]
		bets[i].chance = (t.kills + b.chance) / (t.tries + 1)
	}
	r.mu.Unlock()
	slices.SortStableFunc(bets, func(a, b bet) int { return cmp.Compare(float64(a.cost)/a.chance, float64(b.cost)/b.chance) })
	return bets
}

// parts returns the bets on less than all of a group. least is the reach that
// makes a test a suspect, and last a test that has killed the mutant before.
func (v *survey) parts(s *suite, g *group, index int, least weave.Reach, last mutant.Test) (bets []bet) {
	quickSuspect := least == weave.Unreached
	for _, by := range v.reachedBy[index] {
		if by.reach < least || !has(g.tests, by.test) {
			continue
		}
		if has(g.always, by.test) {
			quickSuspect = true
			continue
		}
		b := bet{rung: rung{suite: s, group: g, test: by.test}, chance: longShot}
		b.cost = v.partCost(b.rung)
		if sameTest(last)(s.Tests[by.test]) {
			b.cost, b.chance = 0, sure
		} else if by.reach == weave.Differed {
			b.chance *= 1.5
		}
		bets = append(bets, b)
		if b.trimmed = v.trims[by.test].skip != ""; b.trimmed && b.chance != sure {
			bets = append(bets, bet{b.rung, v.partCost(b.rung), b.chance})
		}
	}
	if quickSuspect && len(g.always) > 0 && v.start+g.base < g.cost*3/4 {
		bets = append(bets, bet{rung{suite: s, group: g, test: quickTests}, v.start + g.base, evenChance})
	}
	return bets
}

// partCost is for a rung that is run for one test.
func (v *survey) partCost(on rung) time.Duration {
	cost := v.start + on.group.base + v.costs[on.test]
	if on.trimmed {
		cost -= v.trims[on.test].saves
	}
	return cost
}

// A part is some of a suite's tests, without the subtests that skip matches.
type part struct {
	tests []int
	skip  string
}

func (on rung) part(woven bool) (p part) {
	switch g := on.group; on.test {
	case allTests:
		if p.tests = on.suite.tests; g != nil {
			p.tests = g.tests
		}
	case quickTests:
		p.tests = g.always
	case uncountingTests:
		p.tests = slices.DeleteFunc(slices.Clone(on.suite.tests), func(test int) bool {
			return on.suite.Effects(test)&effects.CountsAllocs != 0 && !on.suite.Dependencies().Writes[test]
		})
	default:
		before, _ := slices.BinarySearch(g.always, on.test)
		if p.tests = append(slices.Clone(g.always[:before]), on.test); on.trimmed {
			p.skip = on.suite.survey.Load().trims[on.test].skip
		}
	}
	p.tests = on.suite.runnable(p.tests, woven)
	return p
}
