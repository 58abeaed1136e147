package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/draft"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func (p program) draftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "draft [packages or files]",
		Short: "Find and prove tests that close the gaps",
		Long: `Draft searches for calls on which a missed mutant and the original differ, and
prints them as tests in a diff. Each test passes repeatedly and kills its mutant.
It records what the code does today, which may be a bug, so read it.

Draft calls only functions that are shown not to reach files, the network,
processes or the environment. It exits with 0 unless it ends with an error.`,
		Example: `  mutate draft ./pay
  mutate draft pay/fee.go --write
  mutate draft --id 3f2a9c41d07e
  mutate draft --max-time 2m --trust logf`,
	}
	write := cmd.Flags().Bool("write", false, "put the tests into a new _test.go file in each package")
	seed := cmd.Flags().Uint64("seed", 1, "start the search from this `NUMBER`")
	trust := cmd.Flags().StringArray("trust", nil, "let any input reach `FUNC`, whatever it may do (repeatable)")
	top := cmd.Flags().Int("top", 10, "say of `N` gaps why they have no draft")
	flags := p.newOptionFlags(cmd).addKinds().addChoice()
	option(flags, cmd.Flags().String, "baseline", "leave out the survivors that `FILE` lists",
		func(o *options) *string { return &o.Baseline })
	flags.addBuild().addRun()
	cmd.Flag("max-time").Usage = "stop after this `TIME`, with the drafts that are proven by then"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		start := time.Now()
		project, err := flags.modules(args)
		if err != nil {
			return err
		}
		how := draft.Options{Seed: *seed, Trust: *trust}
		for i, opts := range project.modules {
			if flags.given("only") && opts.Only == mutants.Named {
				return usagef("--only named leaves nothing to draft, because gaps consist of generated mutants")
			}
			project.modules[i].Only = mutants.Generated
			if opts.MaxTime > 0 {
				how.Deadline = start.Add(opts.MaxTime)
				project.modules[i].MaxTime = max(opts.MaxTime/2, 1) // the other half is for the drafts
			}
		}
		runs, err := project.each(cmd.Context(), runWithProgress)
		if err != nil {
			return err
		}
		project.remember(runs)
		result, _, err := flags.decide(project, runs, false)
		if err != nil || cmd.Context().Err() != nil {
			return err
		}
		drafts, err := project.draft(cmd.Context(), how, runs, result)
		for _, f := range drafts.Files {
			if *write && cmd.Context().Err() == nil {
				err = errors.Join(err, create(filepath.Join(result.Root, filepath.FromSlash(f.Name)), f.Text))
			} else {
				_, printErr := fmt.Print(udiff.Unified("/dev/null", "b/"+text.Escape(f.Name), "", f.Text))
				err = errors.Join(err, printErr)
			}
		}
		fmt.Fprint(os.Stderr, report.Printable(summarizeDrafts(drafts, result, *top, *write && err == nil)))
		if !how.Deadline.IsZero() && err == nil && ranOutOfTime(drafts, result) {
			fmt.Fprintln(os.Stderr, "--max-time was too short: give more time, or name fewer packages or files")
		}
		return cmp.Or(err, errorOf(result))
	}
	return cmd
}

// draft returns the drafts of all modules, with files named as in the joined result.
func (p project) draft(
	ctx context.Context, how draft.Options, runs []moduleRun, joined *mutant.Result,
) (*draft.Result, error) {
	accepted := map[string]bool{}
	for _, o := range joined.Outcomes {
		accepted[o.ID] = o.Accepted
	}
	all := &draft.Result{Notes: map[string]draft.Note{}}
	for _, run := range runs {
		for i, o := range run.result.Outcomes {
			run.result.Outcomes[i].Accepted = accepted[o.ID]
		}
		how.Options = run.opts
		drafts, err := draft.Run(ctx, how, run.result)
		_ = drafts.SaveNotes(run.opts, run.result) // the run has already warned of a cache that cannot be written
		prefix := modules.Prefix(joined.Root, run.result.Root)
		for _, f := range drafts.Files {
			f.Name = path.Join(prefix, f.Name)
			all.Files = append(all.Files, f)
		}
		for _, f := range drafts.Findings {
			f.Dir = path.Join(prefix, f.Dir)
			all.Findings = append(all.Findings, f)
		}
		maps.Copy(all.Notes, drafts.Notes)
		if err != nil {
			return all, p.locate(run.opts, err)
		}
	}
	return all, nil
}

// ranOutOfTime reports whether a mutant is left untested, or a missed one without a search and a proof.
func ranOutOfTime(drafts *draft.Result, result *mutant.Result) bool {
	return slices.ContainsFunc(result.Outcomes, func(o mutant.Outcome) bool {
		return o.Status == mutant.Pending || drafts.Notes[o.ID].Status == draft.Untried
	})
}

// create writes a new file. It never replaces one.
func create(name, content string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// summarizeDrafts returns the findings, the best gaps that have no draft, and the counts.
func summarizeDrafts(drafts *draft.Result, result *mutant.Result, top int, written bool) string {
	var out strings.Builder
	for _, f := range drafts.Findings {
		fmt.Fprintf(&out, "FINDING  in %s: %s\n  %s\n", f.Dir, text.Clip(f.Call, 300), text.Clip(f.Problem, 300))
	}
	left := 0
	for _, gap := range result.Gaps() {
		for _, o := range gap.Mutants {
			if note := drafts.Notes[o.ID]; !o.Accepted && note.Status != draft.Drafted {
				if left++; left <= top {
					edit := o.Edits[0]
					line := 1 + strings.Count(result.Sources[edit.File][:edit.Start], "\n")
					fmt.Fprintf(&out, "no draft  %s:%d  %s  %s\n", edit.File, line, o.ID, note.Text)
				}
				break
			}
		}
	}
	if left > top {
		fmt.Fprintf(&out, "no draft  for %s (see --top)\n", text.Count(left-max(top, 0), "more gap", "more gaps"))
	}
	kills, verb := 0, "drafted"
	if written {
		verb = "wrote"
	}
	for _, f := range drafts.Files {
		kills += f.Kills
		fmt.Fprintf(&out, "%s %s: %s, %s\n", verb, f.Name,
			text.Count(f.Tests, "test", "tests"), text.Count(strings.Count(f.Text, "\n"), "line", "lines"))
	}
	missed := text.Count(len(drafts.Notes), "missed mutant", "missed mutants")
	fmt.Fprintf(&out, "the drafts kill %d of %s", kills, missed)
	pending := 0
	for _, o := range result.Outcomes {
		if o.Status == mutant.Pending {
			pending++
		}
	}
	if pending > 0 {
		fmt.Fprintf(&out, "; %s", text.Count(pending, "mutant was not tried", "mutants were not tried"))
	}
	return out.String() + "\n"
}

// adviseFromDrafts adds to the gaps of a joined result what earlier searches have found.
func adviseFromDrafts(joined *mutant.Result, runs []moduleRun) {
	notes := draft.Notes{}
	for _, run := range runs {
		if !run.merged {
			maps.Copy(notes, draft.LoadNotes(run.opts, run.result.Root))
		}
	}
	notes.Advise(joined)
}
