package cli

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func (p program) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [packages or files]",
		Short: "Test the mutants (default ./...)",
		Long: `Run tests the mutants of the packages, and shows the ones that survive. A test in
any of the packages may kill a mutant. Run fails if a named mutant survives or is
stale, if the score is below --min-score, or if a survivor is not in --baseline.`,
		Example: `  mutate run
  mutate run ./pay --tests ./e2e --min-score 80
  mutate run pay/fee.go:10-40
  mutate run --func Ledger.Refund
  mutate run --since origin/main --markdown comment.md
  mutate run --shard 0/4 --json shard-0.json
  mutate run --audit 20`,
	}
	flags := p.newOptionFlags(cmd).addKinds().addChoice().addGate()
	out := addOutputs(cmd)
	flags.addBuild().addRun()
	option(flags, cmd.Flags().Bool, "matrix", "find every test that kills each mutant, and the tests that kill nothing",
		func(o *options) *bool { return &o.Matrix })
	audited := cmd.Flags().Int("audit", 0, "check `N` random verdicts with the slow reference engine")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		if *audited < 0 {
			return usagef("--audit is %d, and cannot be negative", *audited)
		}
		project, err := flags.modules(packages)
		if err != nil {
			return err
		}
		if err := out.prepare(project); err != nil {
			return err
		}
		runs, err := project.each(cmd.Context(), runLive)
		if err != nil {
			return err
		}
		warnOfUnusedGlobs(cmp.Or(project.root, runs[0].result.Root), project.shared.Exclude)
		if cmd.Context().Err() != nil {
			out.updateBaseline = false // an interrupted run changes no file of the project
		} else if err := audit(cmd.Context(), runs, *audited, runWithProgress); err != nil {
			return err
		}
		out.previous = project.remember(runs)
		return out.finish(flags, project, runs)
	}
	return cmd
}

func (p program) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge REPORT...",
		Short: "Join the JSON reports of shards, and apply the gate",
		Long: `Merge joins the reports of all shards of a run into one report. It refuses shards
that are missing, given twice or from different sources. Inside a module, it
takes the gate's settings from mutants.toml.`,
		Example: `  mutate merge shard-*.json --min-score 80 --html report.html`,
		Args:    cobra.MinimumNArgs(1),
	}
	flags := p.newOptionFlags(cmd).addGate()
	out := addOutputs(cmd)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		opts, err := flags.configure(flags.dir(), nil)
		if _, noModule := os.Stat("go.mod"); err != nil && noModule != nil {
			// Merging needs neither Go nor the source.
			opts, err = flags.apply(opts)
		}
		if err != nil {
			return err
		}
		project := project{modules: []options{opts}, shared: opts}
		if err := out.prepare(project); err != nil {
			return err
		}
		results := make([]*mutant.Result, len(files))
		for i, file := range files {
			if results[i], err = readReport(file); err != nil {
				return workspace.Usage(err)
			}
		}
		result, err := report.Merge(results...)
		if err != nil {
			return workspace.Usage(err)
		}
		// Only the baseline of this command counts, not those that the shards had.
		mutant.Gate{}.Accept(result)
		return out.finish(flags, project, []moduleRun{{opts: opts, result: result, merged: true}})
	}
	return cmd
}

func (p program) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [packages or files]",
		Short:   "List the mutants without running a test",
		Example: "  mutate list ./pay\n  mutate list --operators boundary --json -",
	}
	flags := p.newOptionFlags(cmd).addKinds().addChoice().addBuild()
	file := cmd.Flags().String("json", "", "write the list as a JSON report to `FILE` (- is stdout)")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		project, err := flags.modules(packages)
		if err := cmp.Or(err, checkWritable("json", *file)); err != nil {
			return err
		}
		runs, err := project.each(cmd.Context(), mutants.List)
		if err != nil {
			return err
		}
		result := project.join(runs)
		warnOfUnusedGlobs(result.Root, project.shared.Exclude)
		if *file != stdout {
			if err := report.List(os.Stdout, result); err != nil {
				return err
			}
		}
		return cmp.Or(writeReport(*file, func(w io.Writer) error { return report.JSON(w, result) }), errorOf(result))
	}
	return cmd
}
