package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
)

func taskAndCommand(cmd *cobra.Command, args []string) error {
	if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
		return errors.New("want a task's name, then --, then a command")
	}
	return nil
}

func (a *app) runCommand() *cobra.Command {
	opts := board.ExecOptions{Foreground: true}
	cmd := &cobra.Command{
		Use:   "run [flags] TASK -- COMMAND...",
		Short: "Run a command, unless an earlier one for the task may be alive",
		Long: `Run claims the task, adding it if it is new, runs the command and records the result.
If guard is killed and the command lives, the task stays held; once both are gone it is free.

The exit status is the command's (128+N after signal N), or:
   75  refused: the task is held or blocked
  124  stopped at its maximum runtime
  125  guard itself failed
  126  the command cannot be run
  127  the command was not found`,
		Example: `  guard run backup -- rsync -a /home /mnt/backup
  guard run --wait 10m --max-runtime 1h deploy -- make deploy`,
		Args:              taskAndCommand,
		ValidArgsFunction: a.completeTask,
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
			worker := exec.Command(args[1], args[2:]...)
			worker.Stdin, worker.Stdout, worker.Stderr = os.Stdin, os.Stdout, os.Stderr
			result, err := b.Exec(cmd.Context(), args[0], worker, opts)
			a.exit = result.ExitCode
			if result.Outcome == board.TimedOut {
				a.exit = exitTimedOut
				cmd.PrintErrf("guard: task %q was stopped at its maximum runtime\n", args[0])
			}
			return err
		}),
	}
	cmd.Flags().DurationVar(&opts.Wait, "wait", 0, "keep trying for this long while the task is held")
	cmd.Flags().DurationVar(&opts.MaxRuntime, "max-runtime", 0, "stop the command after this long")
	return cmd
}

func (a *app) addCommand() *cobra.Command {
	var task board.Task
	var review bool
	cmd := &cobra.Command{
		Use:   "add [flags] TASK -- COMMAND...",
		Short: "Queue a command for a dispatcher",
		Long: `Add queues a command, which "guard dispatch" runs in the current directory.
The name of a task that is done may be used again.`,
		Example: `  guard add fix-login --param model=small -- ./agent.sh
  guard add --review check-login -- ./review.sh`,
		Args: taskAndCommand,
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) (err error) {
			task.Name, task.Command = args[0], args[1:]
			if review {
				task.Door = board.ReviewDoor
			}
			if task.Dir, err = os.Getwd(); err != nil {
				return err
			}
			return b.Add(cmd.Context(), task)
		}),
	}
	cmd.Flags().Var((*paramFlag)(&task.Params), "param", "give the command GUARD_PARAM_K=V; may be repeated")
	cmd.Flags().BoolVar(&review, "review", false, "queue it at the review door")
	cmd.Flags().DurationVar(&task.MaxRuntime, "max-runtime", 0, "stop each run after this long")
	return cmd
}

// paramFlag takes a value as it is; pflag's StringToString would read it as CSV.
type paramFlag map[string]string

func (p *paramFlag) Set(arg string) error {
	key, value, ok := strings.Cut(arg, "=")
	if !ok {
		return errors.New("want K=V")
	}
	if *p == nil {
		*p = paramFlag{}
	}
	(*p)[key] = value
	return nil
}

func (*paramFlag) String() string { return "" }
func (*paramFlag) Type() string   { return "K=V" }

func (a *app) dispatchCommand() *cobra.Command {
	opts := board.DispatchOptions{Stdout: os.Stdout, Stderr: os.Stderr}
	var once bool
	cmd := &cobra.Command{
		Use:   "dispatch [flags]",
		Short: "Run queued tasks",
		Long: `Dispatch gives back the claims of workers that are gone, stops those that are overdue,
and runs queued tasks. Any number of dispatchers may share a board.

On SIGINT or SIGTERM it starts no more and waits for its workers. A second signal ends it
at once; the workers go on, and hold their tasks.`,
		Example: `  guard dispatch -j 4
  guard dispatch --once -j 0`,
		Args:   cobra.NoArgs,
		PreRun: func(*cobra.Command, []string) { a.logger = slog.New(slog.NewTextHandler(os.Stderr, nil)) },
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			defer context.AfterFunc(ctx, func() {
				stop()
				a.logger.Info("waiting for workers; signal again to leave them running")
			})()
			if !once {
				return b.Serve(ctx, opts)
			}
			pass, err := b.Dispatch(ctx, opts)
			if errors.Is(err, context.Canceled) {
				err = nil
			}
			for _, held := range pass.Refused {
				fmt.Fprintln(os.Stderr, "guard:", held)
			}
			for _, failed := range pass.Failed {
				err = errors.Join(err, failed)
			}
			return errors.Join(err, pass.Wait())
		}),
	}
	cmd.Flags().BoolVar(&once, "once", false, "make one pass, wait for what it started, and exit")
	cmd.Flags().IntVarP(&opts.Limit, "jobs", "j", 1, "run at most `N` workers at once; 0 is no limit")
	return cmd
}
