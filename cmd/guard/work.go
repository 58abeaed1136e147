package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/wrapper"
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
The task is held until the command and all of its descendants have exited, even if guard
is killed. If the command succeeds, a daemon that it put in a session of its own is let go.

If a signal ends the command, guard dies by the same signal. Otherwise the exit status is
the command's, or:
   75  refused: the task is held or blocked (see -E)
  124  stopped at its maximum runtime
  125  guard itself failed
  126  the command cannot be run
  127  the command was not found`,
		Example: `  guard run backup -- rsync -a /home /mnt/backup
  guard run --wait 10m --max-runtime 1h deploy -- make deploy
  guard run -q -E 0 sync -- ./sync.sh`,
		Args:              taskAndCommand,
		ValidArgsFunction: a.completeTask,
		PreRun:            func(*cobra.Command, []string) { a.options.Logger = newLogger(slog.LevelWarn) },
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
			worker := wrapper.Command(args[1], args[2:]...)
			worker.Stdin, worker.Stdout, worker.Stderr = os.Stdin, os.Stdout, os.Stderr
			result, err := b.Exec(cmd.Context(), args[0], worker, opts)
			a.exit.Code = result.ExitCode
			if state := worker.ProcessState; state != nil && state.Sys().(syscall.WaitStatus).Signaled() {
				a.exit.Signal = state.Sys().(syscall.WaitStatus).Signal()
			}
			if result.Outcome == board.TimedOut {
				a.exit = wrapper.Status{Code: exitTimedOut}
				cmd.PrintErrf("guard: task %q was stopped at its maximum runtime\n", args[0])
			}
			return err
		}),
	}
	cmd.Flags().DurationVar(&opts.Wait, "wait", 0, "keep trying for this long while the task is held")
	cmd.Flags().DurationVar(&opts.MaxRuntime, "max-runtime", 0, "stop the command and its descendants after this long")
	cmd.Flags().DurationVar(&opts.Lease, "lease", 0, leaseUsage)
	cmd.Flags().BoolVar(&opts.HoldDaemons, "hold-daemons", false, holdDaemonsUsage)
	cmd.Flags().Uint8VarP(&a.conflictExit, "conflict-exit-code", "E", exitRefused, "exit with status `N` if refused")
	cmd.Flags().BoolVarP(&a.quiet, "quiet", "q", false, "print nothing if refused")
	return cmd
}

// These describe flags that several commands have.
const (
	holdDaemonsUsage = "let the daemons of a successful command hold the task too"
	leaseUsage       = "on PostgreSQL, kill a run that is cut off for this long, so that another can start"
	priorityUsage    = "start tasks with a higher `N` first"
	maxFailuresUsage = "block the task after `N` failures in a row (default 3)"
	retryDelayUsage  = "wait this long after the first failure, and twice as long after each further one (default 2s)"
)

func newLogger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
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
  guard add --priority 10 --max-failures 5 --retry-delay 1m invoices -- ./send.sh
  guard add --review check-login -- ./review.sh`,
		Args: taskAndCommand,
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) (err error) {
			task.Name = args[0]
			task.Command = args[1:]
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
	cmd.Flags().IntVar(&task.Priority, "priority", 0, priorityUsage)
	cmd.Flags().IntVar(&task.MaxFailures, "max-failures", 0, maxFailuresUsage)
	cmd.Flags().DurationVar(&task.RetryDelay, "retry-delay", 0, retryDelayUsage)
	cmd.Flags().DurationVar(&task.Lease, "lease", 0, leaseUsage)
	return cmd
}

// A paramFlag takes each value unchanged. pflag's StringToString would parse it as CSV.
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
		Long: `Dispatch ends the runs of workers that are gone, stops workers that are overdue, and
runs queued tasks. Any number of dispatchers may share a board.

On SIGINT or SIGTERM it starts no more tasks and waits for its workers. A second signal
ends it at once. The workers then keep running, and their keepers record the results.`,
		Example: `  guard dispatch -j 4
  guard dispatch --once -j 0`,
		Args:   cobra.NoArgs,
		PreRun: func(*cobra.Command, []string) { a.options.Logger = newLogger(slog.LevelInfo) },
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			defer context.AfterFunc(ctx, func() {
				stop()
				a.options.Logger.Info("waiting for workers; signal again to leave them running")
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
	cmd.Flags().BoolVar(&opts.HoldDaemons, "hold-daemons", false, holdDaemonsUsage)
	return cmd
}
