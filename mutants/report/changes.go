package report

import (
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// changesShown is the number of changes that a terminal shows, unless it is verbose.
const changesShown = 10

// changes returns a line for each gap of previous in which r has caught a mutant,
// and for each gap of r that has a mutant that previous had caught.
func changes(previous, r *mutant.Result) (lines []string) {
	all := index(r.Sources)
	where := func(o mutant.Outcome) string { return join("  ", all.place(o.Mutant).String(), o.Func) }
	now := byID(r)
	for _, gap := range previous.Gaps() {
		var caught []mutant.Outcome
		for _, old := range gap.Mutants {
			if o := now[old.ID]; o.Status.Caught() && !o.Flaky {
				caught = append(caught, o)
			}
		}
		if len(caught) == 0 {
			continue
		}
		label := "closed"
		if len(caught) < len(gap.Mutants) {
			label = fmt.Sprintf("%d of %d caught", len(caught), len(gap.Mutants))
		}
		// A Timeout has no killer, so prefer another mutant.
		i := slices.IndexFunc(caught, func(o mutant.Outcome) bool { return len(o.KilledBy) > 0 })
		o := caught[max(i, 0)]
		lines = append(lines, label+": "+where(o)+"  "+explain(o))
	}
	before := byID(previous)
	wasCaught := func(o mutant.Outcome) bool { return before[o.ID].Status.Caught() && !before[o.ID].Flaky }
	for _, gap := range openGaps(r) {
		if i := slices.IndexFunc(gap.Mutants, wasCaught); i >= 0 {
			lines = append(lines, "no longer caught: "+where(gap.Mutants[i])+"  "+gap.Mutants[i].ID)
		}
	}
	return lines
}

func byID(r *mutant.Result) map[string]mutant.Outcome {
	outcomes := map[string]mutant.Outcome{}
	for _, o := range r.Outcomes {
		outcomes[o.ID] = o
	}
	return outcomes
}

// changes writes what has changed since the previous result, if anything has.
func (t terminal) changes(r *mutant.Result) {
	if t.Previous == nil {
		return
	}
	list := changes(t.Previous, r)
	if len(list) == 0 {
		return
	}
	if !t.Verbose {
		list = firstLines(list, changesShown, "")
	}
	fmt.Fprintln(t, "\nsince the last run:")
	t.indent(plain, list)
}
