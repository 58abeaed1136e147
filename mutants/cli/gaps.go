package cli

import (
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func (p program) gapsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gaps [packages or files]",
		Short: "List the tests that are most worth writing",
		Long: `Gaps tests the generated mutants as run does, and prints only the best gaps. A gap
is one test to write. Each comes with the command that checks it. Gaps applies
no gate: it exits with 0 unless the run ends with an error.`,
		Example: "  mutate gaps\n  mutate gaps ./pay --top 3 --json -",
	}
	flags := p.newOptionFlags(cmd).addKinds().addChoice()
	top := cmd.Flags().Int("top", 10, "list `N` gaps")
	file := cmd.Flags().String("json", "", "write the gaps as JSON to `FILE` (- is stdout)")
	option(flags, cmd.Flags().String, "baseline", "leave out the survivors that `FILE` lists",
		func(o *options) *string { return &o.Baseline })
	flags.addBuild().addRun()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *top < 1 {
			return usagef("--top is %d, and must be at least 1", *top)
		}
		project, err := flags.modules(args)
		if err != nil {
			return err
		}
		if err := (&outputs{json: *file}).prepare(project); err != nil {
			return err
		}
		for i, opts := range project.modules {
			project.modules[i].Only = mutants.Generated
			if flags.given("only") && opts.Only == mutants.Named {
				return usagef("--only named leaves no gaps, because they consist of generated mutants")
			}
		}
		runs, err := project.each(cmd.Context(), runLive)
		if err != nil {
			return err
		}
		project.remember(runs)
		result, _, err := flags.decide(project, runs, false)
		if err != nil {
			return err
		}
		check := func(m mutant.Mutant) []string { return flags.checkFor(project.optionsFor(m.Edits[0].File), m.ID) }
		if *file != stdout {
			err = report.Gaps(os.Stdout, result, report.GapOptions{Top: *top, Color: hasColor(os.Stdout), Check: check})
		}
		asJSON := func(w io.Writer) error {
			return report.Gaps(w, result, report.GapOptions{Top: *top, JSON: true, Check: check})
		}
		return cmp.Or(err, writeReport(*file, asJSON), errorOf(result))
	}
	return cmd
}
