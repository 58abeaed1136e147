// Package cli is the command line of mutate.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// An exitStatus is an error that has been reported already.
type exitStatus int

const (
	gateFailed  exitStatus = 1
	badUsage    exitStatus = 2
	noVerdict   exitStatus = 3
	interrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is the fault of the command line, or of a file that it names.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the mutate command with the arguments in os.Args, and exits.
func Main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must be an error, not an end that leaves the copies behind.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	understood := false
	root := &cobra.Command{
		Use:     "mutate",
		Short:   "Check that Go tests catch bugs, by putting bugs in",
		Version: version.String(),
		Long: `mutate makes small changes to your code, the mutants, and shows those that your
tests let through. A verdict is what go test would say of the changed source.

Exit status: 0 the gate passed, 1 it failed, 2 bad usage or configuration,
3 no verdict, 130 interrupted.`,
		Example: `  mutate run                          every package below this folder
  mutate run --since origin/main      the lines that this branch changed
  mutate exec 3f2a9c41d07e -- go test ./...`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateRequiredFlags()
			understood = err == nil
			return err
		},
	}
	root.PersistentFlags().StringP("dir", "C", "", "work as if started in `DIR`")
	root.AddCommand(runCommand(), listCommand(), showCommand(), execCommand(), nameCommand(), mergeCommand(), evidenceCommand())
	cmd, err := root.ExecuteContextC(ctx)

	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "mutate: interrupted")
		return int(interrupted)
	}
	if status, reported := errors.AsType[exitStatus](err); reported || err == nil {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "mutate:", report.Printable(err.Error()))
	if !understood {
		fmt.Fprintf(os.Stderr, "See %s --help.\n", cmd.CommandPath())
	}
	if _, usage := errors.AsType[usageError](err); usage || !understood || errors.Is(err, mutants.ErrUsage) {
		return int(badUsage)
	}
	return int(noVerdict)
}
