// Probes tests a dispatcher or a runner against hazards that it sets up with
// real processes. It reports whether the target started a second worker or lost
// output.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

const (
	exitFound  = 1 // a gap, or a difference
	exitUsage  = 2
	exitBroken = 3
)

// An exit is an error with an exit status other than exitUsage.
type exit struct {
	status  int
	message string // empty if the output already explains the status
}

func (e exit) Error() string { return e.message }

func main() {
	drain.Init()
	os.Exit(execute())
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(os.Stderr, "probes:", err)
	}
	if e, ok := errors.AsType[exit](err); ok {
		return e.status
	}
	return exitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "probes",
		Short: "Show whether a dispatcher starts a second worker, or a runner loses output",
		Long: `Probes tests a dispatcher or a runner against hazards that it sets up with real
processes, and reports what it observed.

Exit status:
  0  no gap, or no difference
  1  a gap, or a difference
  2  bad usage
  3  a case could not be set up, the target failed, or nothing ran`,
		Example: `  probes run
  probes run --target lease
  probes run --target-cmd './my-adapter' --markdown probes.md`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(listCommand(), runCommand(), diffCommand())
	return root
}

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the probes and the built-in targets",
		Example: "  probes list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "Probes:")
			for _, p := range probes.All() {
				fmt.Fprintf(table, "  %s\t%s\n", p.Name, p.Doc)
			}
			fmt.Fprintln(table, "\nTargets:")
			for _, t := range targets.All() {
				fmt.Fprintf(table, "  %s\t%s\n", t.Name, t.Doc)
			}
			return table.Flush()
		},
	}
}

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff OLD.json NEW.json",
		Short: "Show how behavior differs between two reports",
		Example: `  probes run --target last-pid --json old.json
  probes run --target guard --json new.json
  probes diff old.json new.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("diff takes two reports: probes diff OLD.json NEW.json")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			before, err := readReport(args[0])
			if err != nil {
				return err
			}
			after, err := readReport(args[1])
			if err != nil {
				return err
			}
			if diff := probes.Diff(before, after); diff != "" {
				fmt.Fprint(cmd.OutOrStdout(), diff)
				return exit{status: exitFound}
			}
			return nil
		},
	}
}

func readReport(path string) (*probes.Report, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	report, err := probes.ReadReport(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; probes run --json writes one", path, err)
	}
	return report, nil
}
