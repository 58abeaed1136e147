package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/history"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// remember records the verdicts of the runs, and returns the verdicts that were
// recorded before.
func (p project) remember(runs []moduleRun) *mutant.Result {
	var earlier []moduleRun
	for _, run := range runs {
		record := history.Open(run.opts.Cache, run.opts.NoCache || len(run.result.Outcomes) == 0, run.result.Root)
		_ = record.Save(run.result) // the run has already warned of a cache that cannot be written
		record.Last.Root = run.result.Root
		earlier = append(earlier, moduleRun{result: record.Last})
	}
	return p.join(earlier)
}

// showLastVerdict prints what the last run found for the one mutant in result, if
// that is recorded.
func showLastVerdict(opts options, result *mutant.Result) {
	m := result.Outcomes[0]
	last := history.Open(opts.Cache, opts.NoCache, result.Root).Last
	i := slices.IndexFunc(last.Outcomes, func(o mutant.Outcome) bool { return o.ID == m.ID })
	if i < 0 {
		return
	}
	o := last.Outcomes[i]
	lines := []string{"", "last verdict: " + describe(o)}
	if len(o.KilledBy) > 0 {
		lines = append(lines, "killed by "+testNames(o.KilledBy))
	}
	if len(o.CoveredBy) > 0 {
		lines = append(lines, "reached by "+testNames(o.CoveredBy))
	}
	if file := m.Edits[0].File; last.Sources[file] != result.Sources[file] {
		lines = append(lines, file+" has changed since that run")
	}
	fmt.Println(report.Printable(strings.Join(lines, "\n")))
}

// describe returns the status of an outcome, with its reason and its advice.
func describe(o mutant.Outcome) string {
	lines := slices.Concat([]string{strings.TrimSuffix(string(o.Status)+": "+o.Reason, ": ")}, o.Unmet)
	if o.Advice != "" {
		lines = append(lines, o.Advice)
	}
	return strings.Join(lines, "\n  ")
}

// testNames lists the first tests with their places, and counts the rest.
func testNames(tests []mutant.Test) string {
	const shown = 5
	var names []string
	for _, t := range tests[:min(len(tests), shown)] {
		name := cmp.Or(t.Name, t.Package)
		if t.File != "" {
			name += fmt.Sprintf(" (%s:%d)", t.File, t.Line)
		}
		names = append(names, name)
	}
	if len(tests) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(tests)-shown)
	}
	return strings.Join(names, ", ")
}
