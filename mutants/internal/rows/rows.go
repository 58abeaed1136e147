// Package rows finds the subtests and table rows that a run with a mutant can skip.
//
// A row is one iteration of a loop in a test file, or one call of t.Run. Its key is a hash of all
// that it can use: the local variables around it, and the package-level variables that may change.
// A row is pure if it runs to its end and leaves its key as it was. So a pure row has no effect, and
// a later row with the same key does the same.
//
// A run skips a row if a trace has shown a pure row with that key, in which the mutant made no
// difference. The key is computed in that run. So if the mutant has changed what a row would
// use, the row has another key, and runs.
//
// The caller must make sure that a test depends on nothing outside the keys; see [Test].
package rows

import (
	"cmp"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A Table describes the pure rows of one test. It is safe for concurrent use.
type Table struct {
	// settings has no keys to skip.
	settings weave.TestRows
	trace    weave.RowTrace
	// outside is what the test reaches outside its pure rows.
	outside weave.Coverage
	// fixed is set for each row that must run with every mutant, together with the rows inside it.
	fixed []bool
	// byKey holds the indexes of the rows, in the order of their keys.
	byKey []int
	// elapsed is the time of the test without a trace. The times in trace are from that run too.
	elapsed time.Duration
}

// skips returns for each row whether a run with the mutant can skip it, or nil if it can skip none.
func (t *Table) skips(mutant int) []bool {
	reaching, rows := t.trace.Reaching[mutant], t.trace.Pure
	if t.outside[mutant] >= weave.Reached {
		return nil // a key cannot show every difference that this makes to the rows after it
	}
	// needed[i] is the number of rows before the ith that must run for their own sake.
	needed := make([]int, len(rows)+1)
	for i := range rows {
		if needed[i+1] = needed[i]; t.fixed[i] || reaching != nil && reaching.Bit(i) == 1 {
			needed[i+1]++
		}
	}
	skips := make([]bool, len(rows))
	for i := len(rows) - 1; i >= 0; i-- {
		if needed[i+1] > needed[i] {
			i = rows[i].First // as above, the rows inside it run too
		} else {
			skips[i] = needed[i] == needed[rows[i].First]
		}
	}
	return skips
}

// Saving returns the share of the test's time that a run with the mutant saves, from 0 to 1.
func (t *Table) Saving(mutant int) float64 { return t.saving(t.skips(mutant)) }

func (t *Table) saving(skips []bool) float64 {
	var saved time.Duration
	for i := len(skips) - 1; i >= 0; i-- {
		row := t.trace.Pure[i]
		if saved -= row.KeyTime; skips[i] {
			saved, i = saved+row.Elapsed, row.First
		} else {
			saved -= t.trace.VariablesTime
		}
	}
	const leastSaving = 0.1
	if saving := float64(saved) / float64(t.elapsed); saving >= leastSaving {
		return min(saving, 1)
	}
	return 0
}

// Skip returns the settings for a run with the mutant. It reports whether they would save time.
func (t *Table) Skip(mutant int) (weave.TestRows, bool) {
	skips, settings := t.skips(mutant), t.settings
	if t.saving(skips) == 0 {
		return settings, false
	}
	for rest := t.byKey; len(rest) > 0; {
		// Rows that have the same key are skipped together or not at all.
		key, all := t.trace.Pure[rest[0]].Key, true
		for ; len(rest) > 0 && t.trace.Pure[rest[0]].Key == key; rest = rest[1:] {
			all = all && skips[rest[0]]
		}
		if all {
			settings.Skip = append(settings.Skip, key)
		}
	}
	return settings, true
}

// sortByKey sets t.byKey.
func (t *Table) sortByKey() {
	for i := range t.trace.Pure {
		t.byKey = append(t.byKey, i)
	}
	slices.SortFunc(t.byKey, func(a, b int) int { return cmp.Compare(t.trace.Pure[a].Key, t.trace.Pure[b].Key) })
}
