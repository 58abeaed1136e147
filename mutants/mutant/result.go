package mutant

import "time"

// A Result is what a run found.
type Result struct {
	// Root is the absolute path of the module or workspace.
	Root string
	// Sources holds the text of every file that a mutant edits.
	Sources map[string]string
	// Outcomes are in the order of their files and positions.
	Outcomes []Outcome
	// Shard is nil unless the run took only a part of the mutants.
	Shard   *Shard
	Elapsed time.Duration
	// FlakyTests are the tests that failed without a mutant after they had
	// passed. A Test with no Name stands for a failure outside any test.
	FlakyTests []Test
}

// A Shard is one of several runs that share a list of mutants.
type Shard struct {
	// Index is from 0 to Count-1.
	Index, Count int
	// Sources is a hash of the sources and of the list that was split.
	Sources string
}

// Score counts the generated mutants that the tests caught, and those that
// they caught or missed. Other statuses are no part of the score.
func (r *Result) Score() (caught, total int) {
	for _, o := range r.Outcomes {
		if o.Named != nil || o.Operator == RevertOperator {
			continue
		}
		if o.Status.Caught() {
			caught++
		}
		if o.Status.Caught() || o.Status.Missed() {
			total++
		}
	}
	return caught, total
}
