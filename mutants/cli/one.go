package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func (p program) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a mutant's diff and last verdict, and how to reproduce it",
		Example: "  mutate show 3f2a9c41d07e\n  mutate show refund-twice",
		Args:    cobra.ExactArgs(1),
	}
	flags := p.newOptionFlags(cmd).addBuild().addCache()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.moduleOf(args[0])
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
		showLastVerdict(opts, result)
		test := slices.Concat([]string{"go", "test", "-vet=off", "./..."}, opts.GoFlags())
		if m.Named != nil && len(m.Named.Command) > 0 {
			test = m.Named.Command
		}
		command := slices.Concat(flags.execFor(opts, m.ID).Args, []string{"--"}, test)
		_, err = fmt.Println("\ntry it:", report.Printable(shellquote.Join(command...)))
		return err
	}
	return cmd
}

func (p program) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec ID -- COMMAND...",
		Short: "Run a command in a copy that has a mutant",
		Long: `Exec runs any command in a disposable copy of the project that has the mutant,
and exits with the command's status. That is 126 if the command cannot be run,
and 127 if it cannot be found.`,
		Example: `  mutate exec 3f2a9c41d07e -- go test ./pay -run '^TestFee$'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() > 1 {
				return errors.New("exec takes an ID, then --, then a command")
			}
			return nil
		},
	}
	flags := p.newOptionFlags(cmd).addBuild().addIsolate()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.moduleOf(args[0])
		if err != nil {
			return err
		}
		command := &exec.Cmd{Args: args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
		status, err := mutants.Exec(cmd.Context(), opts, args[0], command)
		if status != 0 && err != nil {
			warn(err.Error())
		} else if err != nil {
			return err
		}
		return exitStatus(status)
	}
	return cmd
}

func (p program) nameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "name ID NAME",
		Short: "Write a generated mutant into mutants.toml",
		Long: `Name adds a generated mutant to the mutants.toml of its package. From then on,
mutate run fails unless a test kills it.`,
		Example: `  mutate name 3f2a9c41d07e fee-at-the-limit --why "The limit itself is free."`,
		Args:    cobra.ExactArgs(2),
	}
	flags := p.newOptionFlags(cmd).addBuild()
	why := cmd.Flags().String("why", "", "the `SENTENCE` that says what the tests must keep true")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		opts, err := flags.moduleOf(args[0])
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

// execFor returns the exec command that finds a mutant of the module with the
// given options. The command works from the current directory.
func (f *optionFlags) execFor(opts options, id string) report.ExecCommand {
	args := []string{f.name, "exec", id}
	dir, _ := filepath.Abs(opts.Dir)
	dir = tree.Resolve(dir)
	here, _ := os.Getwd()
	if rel, err := filepath.Rel(tree.Resolve(here), dir); err == nil && rel != "." {
		args = append(args, "-C", rel)
	}
	if f.given("tags") {
		args = append(args, "--tags="+strings.Join(opts.Tags, ","))
	}
	if f.given("race") {
		args = append(args, fmt.Sprintf("--race=%t", opts.Race))
	}
	if f.given("build-flags") {
		args = append(args, "--build-flags="+shellquote.Join(opts.BuildFlags...))
	}
	return report.ExecCommand{Args: args, Dir: dir, GoFlags: opts.GoFlags()}
}
