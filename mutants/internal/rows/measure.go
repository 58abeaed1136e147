package rows

import (
	"go/token"
	"maps"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A Test is a top-level test that waits for no timer and for no other test, and asks for no subtest's name.
// It changes nothing that it uses, apart from Variables. Other tests can influence it only through those.
type Test struct {
	Index     int
	Variables []token.Pos
	// Deterministic is set if the test does the same in each run. Any other test is traced twice.
	Deterministic bool
	// Coverage is that of the test in the trace of its suite.
	Coverage weave.Coverage
	// Run runs the test without a mutant, in a new process. It returns nil if the test fails.
	Run func(weave.Mode, weave.Rows) (*weave.Events, error)
}

// leastShare is the share of a test's time that its pure rows must take for a trace to pay.
const leastShare = 0.3

// Measure returns the table of a test. It returns nil if few of the test's rows could be skipped.
func Measure(test Test) (*Table, error) {
	t := &Table{settings: weave.TestRows{Test: test.Index, Variables: test.Variables}}
	timed, err := test.Run(weave.Count, weave.Rows{t.settings})
	if timed == nil {
		return nil, err
	}
	t.elapsed = max(timed.Tests[test.Index].Elapsed-timed.Rows.Overhead, time.Microsecond)
	if t.settings.Sites = usefulSites(timed.Rows); t.settings.Sites == nil {
		return nil, nil
	}
	t.trace = timed.Rows
	best := slices.Repeat([]choice{enter}, len(t.trace.Pure))
	for i, row := range t.trace.Pure {
		if slices.Contains(t.settings.Sites, row.Site) {
			best[i] = skip
		}
	}
	if t.saving(best) < leastShare {
		return nil, nil
	}

	first, err := test.trace(t.settings)
	second := first
	if first != nil && !test.Deterministic {
		second, err = test.trace(t.settings)
	}
	if second == nil {
		return nil, err
	}
	t.trace, t.outside = first.Rows, maps.Clone(first.Tests[test.Index].Coverage)
	for mutant, reach := range second.Tests[test.Index].Coverage {
		t.outside[mutant] = max(t.outside[mutant], reach)
	}
	for mutant, reach := range test.Coverage {
		if t.trace.Reaching[mutant] == nil {
			t.outside[mutant] = max(t.outside[mutant], reach) // the test may reach it only sometimes
		}
	}
	t.findMustRun(second.Rows)
	t.takeTimes(timed.Rows)
	t.sortByKey()
	return t, nil
}

// trace returns a trace that has all rows of the given sites, or nil.
func (test Test) trace(settings weave.TestRows) (*weave.Events, error) {
	events, err := test.Run(weave.Trace, weave.Rows{settings})
	if events == nil || len(events.Rows.Dropped) > 0 {
		return nil, err
	}
	return events, nil
}

// usefulSites returns the sites whose pure rows take far longer than their keys.
func usefulSites(timed weave.RowTrace) (sites []int) {
	gain := map[int]time.Duration{}
	for _, row := range timed.Pure[timed.Settled:] {
		gain[row.Site] += row.Elapsed - 3*row.KeyTime
	}
	for _, site := range slices.Sorted(maps.Keys(gain)) {
		if gain[site] > 0 && !slices.Contains(timed.Dropped, site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// findMustRun sets t.mustRun and t.onlyImpure, given a second trace. A row must run in these cases:
//
//   - A package-level variable changes after it. A run looks at the variables only after a row that has run.
//   - Its key has been that of an impure row, or is not in the second trace.
//   - Two rows of its site had the same key and reached different code. They depend on chance.
func (t *Table) findMustRun(second weave.RowTrace) {
	impure, coverage, unsteady := map[weave.RowKey]bool{}, map[weave.RowKey]uint32{}, map[int]bool{}
	for _, key := range slices.Concat(t.trace.Impure, second.Impure) {
		impure[key] = true
	}
	for _, row := range second.Pure[second.Settled:] {
		coverage[row.Key] = row.Coverage
	}
	for _, row := range slices.Concat(t.trace.Pure, second.Pure) {
		if other, ok := coverage[row.Key]; ok && other != row.Coverage {
			unsteady[row.Site] = true
		}
	}
	for i, row := range t.trace.Pure {
		_, repeats := coverage[row.Key]
		t.mustRun = append(t.mustRun, i < t.trace.Settled || impure[row.Key] || !repeats || unsteady[row.Site])
	}
	for _, row := range slices.Concat(t.trace.Pure, second.Pure) {
		delete(impure, row.Key)
	}
	t.onlyImpure = slices.Collect(maps.Keys(impure))
}

// takeTimes gives the rows the times that they had in a run without a trace.
func (t *Table) takeTimes(timed weave.RowTrace) {
	byKey := map[weave.RowKey]weave.Row{}
	for _, row := range timed.Pure {
		byKey[row.Key] = row
	}
	for i := range t.trace.Pure {
		row := &t.trace.Pure[i]
		row.Elapsed, row.KeyTime = byKey[row.Key].Elapsed, byKey[row.Key].KeyTime
	}
	t.trace.VariablesTime = timed.VariablesTime
}
