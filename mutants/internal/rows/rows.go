// Package rows finds the subtests and table rows that a run with a mutant can skip.
//
// A row is one iteration of a loop in a test file, or one call of t.Run. Its key is a hash of all
// that it can use: the local variables around it, and the package-level variables that may change.
// A row is pure if it runs to its end and leaves its key as it was. So a pure row has no effect, and
// a later row with the same key does the same.
//
// A run skips a row if a trace has shown a pure row with that key, in which the mutant made no
// difference. A row that the mutant does affect must be pure in that run too. Otherwise
// the rest of the test may differ from the trace, and no later row is skipped.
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
	// mustRun is set for each row that must run with every mutant, together with the rows inside it.
	mustRun []bool
	// onlyImpure holds the keys that no pure row has had.
	onlyImpure []weave.RowKey
	// byKey holds the indexes of the rows, in the order of their keys.
	byKey []int
	// elapsed is the time of the test without a trace. The times in trace are from that run too.
	elapsed time.Duration
}

// A choice says what a run does with a row. Greater values are safer.
type choice uint8

const (
	skip choice = iota
	// enter runs a row for the sake of a row inside it.
	enter
	// check runs a row with all rows inside it, and checks that it is pure.
	check
)

// choices returns the choice for each row in a run with the mutant, or nil if no row can be skipped.
func (t *Table) choices(mutant int) []choice {
	reaching, rows := t.trace.Reaching[mutant], t.trace.Pure
	if t.outside[mutant] >= weave.Reached {
		return nil // the rows after it may differ from the trace in ways that no key shows
	}
	choices, lastChecked := make([]choice, len(rows)), -1
	for i, row := range rows {
		if t.mustRun[i] || reaching != nil && reaching.Bit(i) == 1 {
			choices[i], lastChecked = check, i
		} else if lastChecked >= row.First {
			choices[i] = enter
		}
	}
	return choices
}

// Saving returns the share of the test's time that a run with the mutant saves, from 0 to 1.
func (t *Table) Saving(mutant int) float64 { return t.saving(t.choices(mutant)) }

func (t *Table) saving(choices []choice) float64 {
	var saved time.Duration
	for i := len(choices) - 1; i >= 0; i-- {
		row := t.trace.Pure[i]
		switch choices[i] {
		case skip:
			saved, i = saved+row.Elapsed-row.KeyTime, row.First
		case enter:
			saved -= row.KeyTime + t.trace.VariablesTime
		case check:
			saved, i = saved-2*(row.KeyTime+t.trace.VariablesTime), row.First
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
	choices, settings := t.choices(mutant), t.settings
	if t.saving(choices) == 0 {
		return settings, false
	}
	settings.Unaffected = slices.Clone(t.onlyImpure)
	for rest := t.byKey; len(rest) > 0; {
		key, safest := t.trace.Pure[rest[0]].Key, skip
		for ; len(rest) > 0 && t.trace.Pure[rest[0]].Key == key; rest = rest[1:] {
			safest = max(safest, choices[rest[0]])
		}
		switch safest {
		case skip:
			settings.Skip = append(settings.Skip, key)
		case enter:
			settings.Unaffected = append(settings.Unaffected, key)
		}
	}
	slices.Sort(settings.Unaffected)
	return settings, true
}

// sortByKey sets t.byKey.
func (t *Table) sortByKey() {
	for i := range t.trace.Pure {
		t.byKey = append(t.byKey, i)
	}
	slices.SortFunc(t.byKey, func(a, b int) int { return cmp.Compare(t.trace.Pure[a].Key, t.trace.Pure[b].Key) })
}
