package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Merge joins the results of all shards of a run, given in any order, into the
// result of one whole run. Its Elapsed is that of the slowest shard. Merge
// refuses shards that are missing, doubled or from different sources. The
// result of a whole run may be given too, if it is the only one.
func Merge(results ...*mutant.Result) (*mutant.Result, error) {
	if len(results) == 0 {
		return nil, errors.New("no report to merge")
	}
	if len(results) == 1 && results[0].Shard == nil {
		return results[0], nil
	}
	if i := slices.IndexFunc(results, func(r *mutant.Result) bool { return r.Shard == nil }); i >= 0 {
		return nil, fmt.Errorf("report %d of %d is not a shard: it was made without --shard", i+1, len(results))
	}
	results = slices.SortedStableFunc(slices.Values(results), func(a, b *mutant.Result) int {
		return cmp.Compare(a.Shard.Index, b.Shard.Index)
	})
	if err := checkShards(results); err != nil {
		return nil, err
	}

	whole := &mutant.Result{Root: results[0].Root, Sources: map[string]string{}}
	seen := map[string]bool{}
	for _, r := range results {
		for file, text := range r.Sources {
			if other, ok := whole.Sources[file]; ok && other != text {
				return nil, fmt.Errorf("the shards are from different sources: %q differs", file)
			}
			whole.Sources[file] = text
		}
		for _, o := range r.Outcomes {
			if seen[o.ID] {
				return nil, fmt.Errorf("mutant %q is in the shards twice", o.ID)
			}
			seen[o.ID] = true
		}
		whole.Outcomes = append(whole.Outcomes, r.Outcomes...)
		whole.Elapsed = max(whole.Elapsed, r.Elapsed)
	}
	slices.SortFunc(whole.Outcomes, func(a, b mutant.Outcome) int { return mutant.Compare(a.Mutant, b.Mutant) })
	return whole, nil
}

// checkShards takes results in the order of their shards.
func checkShards(results []*mutant.Result) error {
	first := results[0].Shard
	for i, r := range results {
		switch s := r.Shard; {
		case s.Index < 0 || s.Index >= s.Count:
			return fmt.Errorf("there can be no shard %d/%d", s.Index, s.Count)
		case s.Count != first.Count:
			return fmt.Errorf("shards %d/%d and %d/%d are from runs that were split differently", first.Index, first.Count, s.Index, s.Count)
		case s.Sources != first.Sources:
			return fmt.Errorf("shards %d/%d and %d/%d are from different sources: run all on one commit, with the same packages and flags",
				first.Index, first.Count, s.Index, s.Count)
		case i > 0 && s.Index == results[i-1].Shard.Index:
			return fmt.Errorf("shard %d/%d is given twice", s.Index, s.Count)
		}
	}
	if len(results) == first.Count {
		return nil
	}
	gap := 0
	for gap < len(results) && results[gap].Shard.Index == gap {
		gap++
	}
	return fmt.Errorf("shard %d/%d is missing: got %d of %d", gap, first.Count, len(results), first.Count)
}
