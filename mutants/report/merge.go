package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Merge joins the results of all shards of a run, given in any order, into the
// result of one whole run. Elapsed is the time of the slowest shard. Merge
// returns an error if a shard is missing or given twice, or if the shards are
// from different sources. It also accepts a single result that is not a shard.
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
	seen := map[[2]string]bool{}
	var errs []string
	for _, r := range results {
		for file, text := range r.Sources {
			if other, ok := whole.Sources[file]; ok && other != text {
				return nil, fmt.Errorf("the shards are from different sources: %q differs", file)
			}
			whole.Sources[file] = text
		}
		for _, o := range r.Outcomes {
			// Two modules of one run can each have a named mutant with the same name.
			key := [2]string{o.ID, strings.Join(o.Files(), "\n")}
			if seen[key] {
				return nil, fmt.Errorf("mutant %q is in the shards twice", o.ID)
			}
			seen[key] = true
		}
		whole.Outcomes = append(whole.Outcomes, r.Outcomes...)
		whole.Elapsed = max(whole.Elapsed, r.Elapsed)
		whole.Audited += r.Audited
		whole.Tests = union(whole.Tests, r.Tests)
		for test, d := range r.Durations {
			setDuration(whole, test, d)
		}
		whole.FlakyTests = union(whole.FlakyTests, r.FlakyTests)
		whole.LeftOut = union(whole.LeftOut, r.LeftOut)
		errs = union(errs, []string{r.Error})
	}
	whole.Matrix = mergeMatrices(results)
	whole.Error = join("\n", errs...)
	slices.SortFunc(whole.Outcomes, func(a, b mutant.Outcome) int { return mutant.Compare(a.Mutant, b.Mutant) })
	triage.Rank(whole)
	return whole, nil
}

// union appends to list the elements of more that list does not have.
func union[T comparable](list, more []T) []T {
	has := map[T]bool{}
	for _, element := range list {
		has[element] = true
	}
	for _, element := range more {
		if !has[element] {
			list = append(list, element)
		}
	}
	return list
}

// checkShards returns an error unless results, which must be sorted by shard
// index, are exactly the shards of one run.
func checkShards(results []*mutant.Result) error {
	first := results[0].Shard
	for i, r := range results {
		s := r.Shard
		both := fmt.Sprintf("shards %d/%d and %d/%d", first.Index, first.Count, s.Index, s.Count)
		switch {
		case s.Index < 0 || s.Index >= s.Count:
			return fmt.Errorf("there can be no shard %d/%d", s.Index, s.Count)
		case s.Count != first.Count:
			return fmt.Errorf("%s are from runs that were split differently", both)
		case s.Sources != first.Sources:
			const advice = "run all on one commit, with the same packages and flags"
			return fmt.Errorf("%s are from different sources: %s", both, advice)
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
