package draft

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestNotesReorderTheGapsUntilTheFileChanges(t *testing.T) {
	newRun := func(source string) *mutant.Result {
		r := &mutant.Result{Root: "/project", Sources: map[string]string{"m.go": source}}
		for i, id := range []string{"vain", "skipped", "untried", "lead", "drafted"} {
			o := mutant.Outcome{Gap: min(i+1, 4), Leads: i < 4, Advice: "old"}
			o.ID, o.Status, o.Edits = id, mutant.Survived, []mutant.Edit{{File: "m.go"}}
			r.Outcomes = append(r.Outcomes, o)
		}
		return r
	}
	opts := mutants.Options{Cache: t.TempDir()}
	drafts := &Result{Notes: map[string]Note{
		"vain": {InVain, "nothing differs"}, "skipped": {Skipped, "it deletes"}, "untried": {Untried, "no time"},
		"lead": {InVain, "nothing differs"}, "drafted": {Drafted, "F(1) gives 2"},
	}}
	require.NoError(t, drafts.SaveNotes(opts, newRun("a")))
	advice := func(opts mutants.Options, r *mutant.Result) (list []string) {
		LoadNotes(opts, r.Root).Advise(r)
		for _, gap := range r.Gaps() {
			list = append(list, gap.Mutants[0].ID+": "+gap.Advice)
		}
		return list
	}
	assert.Equal(t, []string{
		"drafted: F(1) gives 2", "skipped: old; no draft: it deletes", "untried: old", "vain: old; no draft: nothing differs",
	}, advice(opts, newRun("a")))
	unchanged := []string{"vain: old", "skipped: old", "untried: old", "lead: old"}
	assert.Equal(t, unchanged, advice(opts, newRun("b")))
	assert.Equal(t, unchanged, advice(mutants.Options{Cache: opts.Cache, NoCache: true}, newRun("a")))
}
