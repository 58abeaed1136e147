package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [packages]",
		Short: "Test the mutants (default ./...)",
		Long: `Run tests the mutants of the packages, and shows those that survive. A test in
any of the packages may kill a mutant. It fails if a named mutant survives or is
stale, if the score is below --min-score, or if a survivor is not in --baseline.`,
		Example: `  mutate run
  mutate run ./pay --tests ./e2e --min-score 80
  mutate run --since origin/main --markdown comment.md
  mutate run --shard 0/4 --json shard-0.json`,
	}
	flags := newOptionFlags(cmd).addKinds().addChoice().addGate()
	out := addOutputs(cmd)
	flags.addBuild().addRun()
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		opts, err := flags.options(packages)
		if err != nil {
			return err
		}
		if err := out.prepare(opts); err != nil {
			return err
		}
		opts.Outputs = out.files(opts)
		stop := showProgress(&opts)
		result, err := mutants.Run(cmd.Context(), opts)
		if stop(); result == nil || cmd.Context().Err() != nil {
			return err
		}
		ruling := out.finish(result, opts, isWhole(opts, result))
		if _, reported := errors.AsType[exitStatus](ruling); err == nil || ruling != nil && !reported {
			return errors.Join(err, ruling)
		}
		return err
	}
	return cmd
}

// isWhole reports whether a run had every generated mutant of the project.
func isWhole(opts mutants.Options, result *mutant.Result) bool {
	here, err1 := os.Stat(cmp.Or(opts.Dir, "."))
	root, err2 := os.Stat(result.Root)
	everywhere := err1 == nil && err2 == nil && os.SameFile(here, root) && (len(opts.Packages) == 0 || slices.Contains(opts.Packages, "./..."))
	return everywhere && opts.Only != mutants.Named && opts.Since == "" && opts.SurvivorsOf == nil &&
		len(opts.IDs)+len(opts.Operators)+len(opts.Exclude) == 0
}

func mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge REPORT...",
		Short: "Join the JSON reports of shards, and apply the gate",
		Long: `Merge joins the reports of all shards of a run into that of one whole run. It
refuses shards that are missing, doubled or from different sources. In a module,
it takes the gate's settings from mutants.toml.`,
		Example: `  mutate merge shard-*.json --min-score 80 --html report.html`,
		Args:    cobra.MinimumNArgs(1),
	}
	flags := newOptionFlags(cmd).addGate()
	out := addOutputs(cmd)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		opts, err := flags.options(nil)
		if _, noModule := os.Stat("go.mod"); err != nil && noModule == nil {
			return err
		} else if err != nil {
			// Merging needs neither Go nor the source.
			if err := flags.apply(&opts); err != nil {
				return err
			}
		}
		if err := out.prepare(opts); err != nil {
			return err
		}
		results := make([]*mutant.Result, len(files))
		for i, file := range files {
			if results[i], err = readReport(file); err != nil {
				return usageError{err}
			}
		}
		result, err := report.Merge(results...)
		if err != nil {
			return usageError{err}
		}
		return out.finish(result, opts, false)
	}
	return cmd
}

func listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [packages]",
		Short:   "List the mutants without running a test",
		Example: "  mutate list ./pay\n  mutate list --operators boundary --json -",
	}
	flags := newOptionFlags(cmd).addKinds().addChoice().addBuild()
	file := cmd.Flags().String("json", "", "write the list as a JSON report to `FILE` (- is stdout)")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		opts, err := flags.options(packages)
		if err = cmp.Or(err, checkWritable("json", *file)); err != nil {
			return err
		}
		result, err := mutants.List(cmd.Context(), opts)
		if err == nil && *file != stdout {
			err = report.List(os.Stdout, result)
		}
		if err != nil {
			return err
		}
		return writeReport(*file, func(w io.Writer) error { return report.JSON(w, result) })
	}
	return cmd
}
