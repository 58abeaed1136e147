package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a mutant's diff, and how to reproduce it",
		Example: "  mutate show 3f2a9c41d07e\n  mutate show refund-twice",
		Args:    cobra.ExactArgs(1),
	}
	flags := newOptionFlags(cmd).addBuild()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.options(nil)
		if err != nil {
			return err
		}
		result, err := mutants.Find(cmd.Context(), opts, args[0])
		if err != nil {
			return err
		}
		m := result.Outcomes[0]
		if err := report.List(os.Stdout, result); err != nil {
			return err
		}
		if m.Named != nil && m.Named.Stale != "" {
			_, err := fmt.Println(report.Printable(m.Named.Stale))
			return cmp.Or(err, error(gateFailed))
		}
		if m.Named != nil && m.Named.Why != "" {
			fmt.Println(report.Printable(m.Named.Why))
		}
		fmt.Println()
		if err := report.Diff(os.Stdout, m.Mutant, result.Sources); err != nil {
			return err
		}
		command := []string{"mutate", "exec", m.ID}
		if len(opts.Tags) > 0 {
			command = append(command, "--tags="+strings.Join(opts.Tags, ","))
		}
		judge := slices.Concat([]string{"go", "test", "-vet=off"}, opts.GoFlags(), []string{"./..."})
		if m.Named != nil && len(m.Named.Command) > 0 {
			judge = m.Named.Command
		}
		_, err = fmt.Println("\ntry it:", report.Printable(shellquote.Join(slices.Concat(command, []string{"--"}, judge)...)))
		return err
	}
	return cmd
}

func execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec ID -- COMMAND...",
		Short: "Run a command in a copy that has a mutant",
		Long: `Exec runs any command in a disposable copy of the project that has the mutant,
and exits with its status: 126 or 127 if it cannot be run or found.`,
		Example: `  mutate exec 3f2a9c41d07e -- go test ./pay -run '^TestFee$'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() > 1 {
				return errors.New("exec takes an ID, then --, then a command")
			}
			return nil
		},
	}
	flags := newOptionFlags(cmd).addBuild().addIsolate()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.options(nil)
		if err != nil {
			return err
		}
		status, err := mutants.Exec(cmd.Context(), opts, args[0], &exec.Cmd{Args: args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
		if status != 0 && err != nil {
			opts.Warn(err.Error())
		} else if err != nil {
			return err
		}
		return exitStatus(status)
	}
	return cmd
}

func nameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "name ID NAME",
		Short: "Write a generated mutant into mutants.toml",
		Long: `Name adds a generated mutant to the mutants.toml of its package. From then on,
mutate run fails unless a test kills it.`,
		Example: `  mutate name 3f2a9c41d07e fee-at-the-limit --why "The limit itself is free."`,
		Args:    cobra.ExactArgs(2),
	}
	flags := newOptionFlags(cmd).addBuild()
	why := cmd.Flags().String("why", "", "the `SENTENCE` that says what the tests must keep true")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.options(nil)
		if err != nil {
			return err
		}
		file, err := mutants.Name(cmd.Context(), opts, args[0], args[1], *why)
		if err == nil {
			_, err = fmt.Println(report.Printable("added " + args[1] + " to " + file))
		}
		return err
	}
	return cmd
}
