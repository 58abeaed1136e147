// Guard makes sure that a task never has two live workers, and that a worker
// that has provably exited never keeps its task from starting. Run
// "guard --help" for usage.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
	_ "github.com/redhanded-go/redhanded/guard/board/postgres"
	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/internal/wrapper"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 75 // EX_TEMPFAIL
	exitTimedOut    = 124
	exitRunFailed   = 125
	exitNotRunnable = 126
	exitNotFound    = 127
)

func main() { wrapper.Main(run) }

// An app holds the state that the commands share.
type app struct {
	db      string
	options board.Options
	opened  bool           // the arguments were accepted
	exit    wrapper.Status // how to exit if there is no error
	// quiet and conflictExit say how "guard run" reports a refusal.
	quiet        bool
	conflictExit uint8
}

func run() wrapper.Status {
	a := new(app)
	root := &cobra.Command{
		Use:   "guard",
		Short: "Never give a task two live workers",
		Long: `Guard runs commands under the name of a task. It starts a command only when the kernel
says that every earlier worker of that task has exited, with all of its descendants.`,
		Example: `  guard run backup -- rsync -a /home /mnt/backup
  guard add fix-login -- ./agent.sh && guard dispatch -j 4
  guard status`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.db, "db", "",
		"the board's file or postgres:// `URL` (default $GUARD_DB, or ~/.local/state/guard/board.db)")
	root.PersistentFlags().StringVar(&a.options.Machine, "machine", "",
		"this machine's `NAME` on a PostgreSQL board (default $GUARD_MACHINE, or the host name)")
	root.AddCommand(a.runCommand(), a.addCommand(), a.dispatchCommand(), a.statusCommand(), a.logCommand())
	root.AddCommand(a.adminCommands()...)
	root.AddCommand(a.setCommand(), a.releaseCommand(), a.pruneCommand())

	cmd, err := root.ExecuteC()
	if err == nil {
		return a.exit
	}
	isRun := cmd.Name() == "run"
	_, held := errors.AsType[*board.HeldError](err)
	refused := isRun && (held || errors.Is(err, board.ErrStatus))
	if !refused || !a.quiet {
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(os.Stderr, "guard:", inert(strings.TrimSpace(line)))
		}
	}
	if refused {
		return wrapper.Status{Code: int(a.conflictExit)}
	}
	usage := !a.opened || errors.Is(err, board.ErrInvalid)
	if usage {
		fmt.Fprintf(os.Stderr, "guard: see '%s --help'\n", cmd.CommandPath())
	}
	return wrapper.Status{Code: exitCode(err, isRun, usage)}
}

// exitCode returns the exit status for an error. Like timeout, "guard run" uses
// high numbers, so that its own failures differ from those of its command.
func exitCode(err error, isRun, usage bool) int {
	_, held := errors.AsType[*board.HeldError](err)
	start, notStarted := errors.AsType[*board.StartError](err)
	switch {
	case held:
		return exitRefused
	case isRun && notStarted && (errors.Is(start, exec.ErrNotFound) || errors.Is(start, fs.ErrNotExist)):
		return exitNotFound
	case isRun && notStarted && cannotExec(start):
		return exitNotRunnable
	case isRun:
		return exitRunFailed
	case usage:
		return exitUsage
	}
	return exitFailed
}

func cannotExec(err error) bool {
	_, lookup := errors.AsType[*exec.Error](err)
	path, ok := errors.AsType[*fs.PathError](err)
	return lookup || ok && path.Op == "exec"
}

// An action is the work of a command, on the open board.
type action func(cmd *cobra.Command, b *board.Board, args []string) error

// onBoard opens the board for an action, and creates the board if there is none.
func (a *app) onBoard(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		location, err := a.location(cmd)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("machine") && a.options.Machine == "" {
			return errors.New("--machine is empty")
		}
		a.options.Machine = cmp.Or(a.options.Machine, os.Getenv("GUARD_MACHINE"))
		a.opened = true
		b, err := board.Open(cmd.Context(), location, a.options)
		if err != nil {
			return err
		}
		return errors.Join(do(cmd, b, args), b.Close())
	}
}

// onExistingBoard is like onBoard, but fails if there is no board. A mistyped
// path must not look like an empty board.
func (a *app) onExistingBoard(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.options.MustExist = true
		return a.onBoard(do)(cmd, args)
	}
}

// location returns the path or URL of the board.
func (a *app) location(cmd *cobra.Command) (string, error) {
	if a.db == "" && cmd.Flags().Changed("db") {
		// An unset shell variable must not silently select another board.
		return "", errors.New("--db is empty")
	}
	if named := a.namedBoard(); named != "" {
		return named, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "guard", "board.db"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: name the board with --db or GUARD_DB", err)
	}
	return filepath.Join(home, ".local", "state", "guard", "board.db"), nil
}

// namedBoard returns the board that the user has named, or "" for the default.
func (a *app) namedBoard() string { return cmp.Or(a.db, os.Getenv("GUARD_DB")) }

// completeTask offers the names on the board for the first argument.
func (a *app) completeTask(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	const maxNames = 1000
	var names []string
	// A board that cannot be read has nothing to offer.
	_ = a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, _ []string) error {
		tasks, err := b.List(cmd.Context(), board.Filter{Prefix: prefix, Limit: maxNames})
		for _, task := range tasks {
			if inert(task.Name) == task.Name {
				names = append(names, task.Name)
			}
		}
		return err
	})(cmd, nil)
	return names, cobra.ShellCompDirectiveNoFileComp
}
