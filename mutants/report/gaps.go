package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// openGaps returns the gaps of r without the mutants that a baseline accepts, and
// without those that are killed sometimes.
func openGaps(r *mutant.Result) []mutant.Gap {
	unranked := func(o mutant.Outcome) bool { return o.Generated() && o.Status.Missed() && o.Gap == 0 }
	if slices.ContainsFunc(r.Outcomes, unranked) {
		r = &mutant.Result{Sources: r.Sources, Outcomes: slices.Clone(r.Outcomes)}
		triage.Rank(r)
	}
	var open []mutant.Gap
	for _, gap := range r.Gaps() {
		gap.Mutants = slices.DeleteFunc(gap.Mutants, func(o mutant.Outcome) bool { return o.Accepted || o.Flaky })
		if len(gap.Mutants) > 0 {
			open = append(open, gap)
		}
	}
	return open
}

// gapFinding shows the leading mutant of a gap. If no test reaches that mutant, the
// change does not matter, so it shows the lines of the whole gap instead.
func (all sources) gapFinding(gap mutant.Gap) finding {
	lead := gap.Mutants[0]
	if lead.Status != mutant.NoCoverage {
		f := all.finding("", lead)
		f.related = len(gap.Mutants) - 1
		if f.related > 0 {
			f.summary = "(and " + count(f.related, "related mutant") + ")"
		}
		return f
	}
	f := finding{mutantKey: mutantKeyOf(lead), at: all.place(lead.Mutant), fn: lead.Func, unreached: true}
	for _, o := range gap.Mutants[1:] {
		at := all.place(o.Mutant)
		f.at.first = min(f.at.first, at.first)
		f.at.last = max(f.at.last, at.last)
	}
	f.notes = []string{explain(lead) + " (" + count(len(gap.Mutants), "mutant") + ")"}
	if len(gap.Mutants) == 1 {
		f.notes[0] += ": " + text.Change(lead.Before, lead.After)
	}
	return f
}

// A fileScore counts the generated mutants and the open gaps of one file.
type fileScore struct {
	file                 string
	caught, missed, gaps int
}

// fileRows is the number of files that a table shows, unless it is verbose.
const fileRows = 10

// fileScores returns the score of each file, with the most gaps first.
func fileScores(r *mutant.Result) []*fileScore {
	scores := map[string]*fileScore{}
	for _, o := range r.Outcomes {
		if !o.Generated() || !o.Status.Caught() && !o.Status.Missed() {
			continue
		}
		file := o.Edits[0].File
		if scores[file] == nil {
			scores[file] = &fileScore{file: file}
		}
		if o.Status.Caught() {
			scores[file].caught++
		} else {
			scores[file].missed++
		}
	}
	for _, gap := range openGaps(r) {
		scores[gap.Mutants[0].Edits[0].File].gaps++
	}
	return slices.SortedFunc(maps.Values(scores), func(a, b *fileScore) int {
		return cmp.Or(cmp.Compare(b.gaps, a.gaps), cmp.Compare(b.missed, a.missed), cmp.Compare(a.file, b.file))
	})
}

// fileTable returns the heading and the rows of a table of the files that have gaps,
// or nil unless there are several. After limit files, a last row counts the rest.
func fileTable(r *mutant.Result, limit int) []string {
	scores := slices.DeleteFunc(fileScores(r), func(s *fileScore) bool { return s.gaps == 0 })
	if len(scores) < 2 {
		return nil
	}
	table := []string{"gaps  missed   score  file"}
	for i, s := range scores {
		if i == limit {
			return append(table, "and "+count(len(scores)-i, "more file"))
		}
		table = append(table, fmt.Sprintf("%4d  %6d  %6s  %s", s.gaps, s.missed, s.percent(), printableLine(s.file)))
	}
	return table
}

func (s *fileScore) percent() string { return percent(s.caught, s.caught+s.missed) }
