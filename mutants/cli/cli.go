// Package cli is the command line of mutate.
//
// A team with operators of its own passes them to [Main], in a small program of
// its own. That program has every command and flag of mutate.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/operators"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// Main runs the mutate command with the arguments in os.Args, and then exits.
//
// The given operators are applied together with the default ones, and the
// --operators flag can name them. Each needs a name that no other operator has.
func Main(ops ...operators.Operator) {
	p := program{name: "mutate", operators: ops}
	if len(ops) > 0 {
		p.name = filepath.Base(os.Args[0])
	}
	os.Exit(p.execute())
}

// A program is mutate, or a team's own build of it.
type program struct {
	// name is the first word of the commands that reports suggest. The plain
	// mutate command cannot find the mutants of a team's own operators.
	name      string
	operators []operators.Operator
}

// An exitStatus is an error that has already been reported.
type exitStatus int

const (
	gateFailed  exitStatus = 1
	badUsage    exitStatus = 2
	noVerdict   exitStatus = 3
	interrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usagef returns an error that the command line, or a file that it names, has caused.
func usagef(format string, args ...any) error { return workspace.Usage(fmt.Errorf(format, args...)) }

// warn prints a message for the user on standard error.
func warn(message string) { fmt.Fprintln(os.Stderr, "mutate:", report.Printable(message)) }

// execute runs the command line, and returns the exit status.
func (p program) execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Writing to a closed pipe must return an error. By default it ends the
	// program, which would leave the copies of the project behind.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	parsed := false
	root := &cobra.Command{
		Use:     p.name,
		Short:   "Check that Go tests catch bugs, by putting bugs in",
		Version: version.String(),
		Long: `mutate makes small changes to your code, called mutants, and shows the ones that
your tests do not notice. A verdict is what go test would say of the changed source.

Exit status: 0 the gate passed, 1 it failed, 2 bad usage or configuration,
3 no verdict, 130 interrupted.`,
		Example: `  mutate run                          every package below this directory
  mutate run --since origin/main      the lines that this branch changed
  mutate exec 3f2a9c41d07e -- go test ./...`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateRequiredFlags()
			parsed = err == nil
			return err
		},
	}
	root.PersistentFlags().StringP("dir", "C", "", "work as if started in `DIR`")
	root.AddCommand(
		p.runCommand(), p.gapsCommand(), p.checkCommand(), p.listCommand(), p.showCommand(), p.execCommand(),
		p.draftCommand(), p.nameCommand(), p.mergeCommand(), p.evidenceCommand(),
	)
	cmd, err := root.ExecuteContextC(ctx)

	if ctx.Err() != nil {
		warn("interrupted")
		return int(interrupted)
	}
	if status, reported := errors.AsType[exitStatus](err); reported || err == nil {
		return int(status)
	}
	warn(err.Error())
	if !parsed {
		fmt.Fprintf(os.Stderr, "See %s --help.\n", cmd.CommandPath())
	}
	if !parsed || errors.Is(err, mutants.ErrUsage) {
		return int(badUsage)
	}
	return int(noVerdict)
}
