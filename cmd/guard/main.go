// Guard makes sure that a task never has two live workers, and is never
// stranded behind one that is provably gone. Run "guard --help" for its use.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/version"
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

func main() { os.Exit(run()) }

// app is what the commands share.
type app struct {
	db     string
	logger *slog.Logger
	opened bool // the arguments were accepted
	exit   int  // the status if there is no error
}

func run() int {
	a := new(app)
	root := &cobra.Command{
		Use:   "guard",
		Short: "Never give a task two live workers",
		Long: `Guard runs commands under the name of a task. It starts one only when the kernel
says that every earlier worker of that task is gone, whatever has crashed or expired.`,
		Example: `  guard run backup -- rsync -a /home /mnt/backup
  guard add fix-login -- ./agent.sh && guard dispatch -j 4
  guard status`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.db, "db", "",
		"the board's `FILE` (default $GUARD_DB, or guard/board.db under $XDG_STATE_HOME or ~/.local/state)")
	root.AddCommand(a.runCommand(), a.addCommand(), a.dispatchCommand(), a.statusCommand(), a.logCommand())
	root.AddCommand(a.adminCommands()...)

	cmd, err := root.ExecuteC()
	if err == nil {
		return a.exit
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(os.Stderr, "guard:", inert(strings.TrimSuffix(line, "\n")))
	}
	usage := !a.opened || errors.Is(err, board.ErrInvalid)
	if usage {
		fmt.Fprintf(os.Stderr, "guard: see '%s --help'\n", cmd.CommandPath())
	}
	return exitCode(err, cmd.Name() == "run", usage)
}

// exitCode keeps the failures of "guard run" apart from its command's, as timeout does.
func exitCode(err error, isRun, usage bool) int {
	_, held := errors.AsType[*board.HeldError](err)
	start, notStarted := errors.AsType[*board.StartError](err)
	switch {
	case held || isRun && errors.Is(err, board.ErrStatus):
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

// An action is a command's work, on the open board.
type action func(cmd *cobra.Command, b *board.Board, args []string) error

func (a *app) onBoard(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		path, err := a.path(cmd)
		if err != nil {
			return err
		}
		a.opened = true
		b, err := board.Open(cmd.Context(), path, board.Options{Logger: a.logger})
		if err != nil {
			return err
		}
		return errors.Join(do(cmd, b, args), b.Close())
	}
}

func (a *app) path(cmd *cobra.Command) (string, error) {
	switch env, state := os.Getenv("GUARD_DB"), os.Getenv("XDG_STATE_HOME"); {
	case a.db != "":
		return a.db, nil
	case cmd.Flags().Changed("db"): // an unset variable must not quietly pick another board
		return "", errors.New("--db is empty")
	case env != "":
		return env, nil
	case filepath.IsAbs(state):
		return filepath.Join(state, "guard", "board.db"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: name the board with --db or GUARD_DB", err)
	}
	return filepath.Join(home, ".local", "state", "guard", "board.db"), nil
}

// completeTask offers the names on the board for the first argument.
func (a *app) completeTask(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	// A board that cannot be read has nothing to offer.
	_ = a.onBoard(func(cmd *cobra.Command, b *board.Board, _ []string) error {
		tasks, err := b.Tasks(cmd.Context())
		for _, task := range tasks {
			if strings.HasPrefix(task.Name, prefix) && inert(task.Name) == task.Name {
				names = append(names, task.Name)
			}
		}
		return err
	})(cmd, nil)
	return names, cobra.ShellCompDirectiveNoFileComp
}
