package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/text"
)

func oneTask(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("want one task's name")
	}
	return nil
}

// adminCommand makes cmd call do with the name of one task.
func (a *app) adminCommand(cmd *cobra.Command, do func(*board.Board, context.Context, string) error) *cobra.Command {
	cmd.Args = oneTask
	cmd.ValidArgsFunction = a.completeTask
	cmd.RunE = a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
		return do(b, cmd.Context(), args[0])
	})
	return cmd
}

func (a *app) adminCommands() []*cobra.Command {
	reclaim := a.adminCommand(&cobra.Command{
		Use:   "reclaim TASK",
		Short: "Stop a task's workers, and queue the task again if it was running",
		Long: `Reclaim sends TERM to the task's workers and their descendants, and KILL after 5 s.
If a process survives, or cannot be verified and so gets no signal, the exit status is 75.`,
		Example: "  guard reclaim fix-login",
	}, (*board.Board).Reclaim)

	var reason string
	block := a.adminCommand(&cobra.Command{
		Use:     "block [flags] TASK",
		Short:   "Keep a task from being started; a worker keeps running",
		Example: "  guard block backup --reason 'the disk is being replaced'",
	}, func(b *board.Board, ctx context.Context, name string) error { return b.Block(ctx, name, reason) })
	block.Flags().StringVar(&reason, "reason", "", "why the task is blocked, for status and the log")

	unblock := a.adminCommand(&cobra.Command{
		Use:     "unblock TASK",
		Short:   "Queue a blocked task again",
		Example: "  guard unblock backup",
	}, (*board.Board).Unblock)

	var review bool
	complete := a.adminCommand(&cobra.Command{
		Use:     "complete [flags] TASK",
		Short:   "Mark a task done; a worker keeps running",
		Example: "  guard complete fix-login\n  guard complete --review fix-login",
	}, func(b *board.Board, ctx context.Context, name string) error {
		if review {
			return b.RequestReview(ctx, name)
		}
		return b.Complete(ctx, name)
	})
	complete.Flags().BoolVar(&review, "review", false, "queue the task at the review door instead")

	return []*cobra.Command{reclaim, block, unblock, complete}
}

func (a *app) setCommand() *cobra.Command {
	var values board.Task
	cmd := &cobra.Command{
		Use:     "set [flags] TASK",
		Short:   "Change the settings for a task's later runs",
		Example: "  guard set fix-login --param model=large --max-runtime 2h",
	}
	flags := cmd.Flags()
	flags.Var((*paramFlag)(&values.Params), "param", "set a parameter, or remove it with K=; may be repeated")
	flags.DurationVar(&values.MaxRuntime, "max-runtime", 0, "stop each run after this long; 0 is no limit")
	flags.IntVar(&values.Priority, "priority", 0, priorityUsage)
	flags.IntVar(&values.MaxFailures, "max-failures", 0, maxFailuresUsage)
	flags.DurationVar(&values.RetryDelay, "retry-delay", 0, retryDelayUsage)
	flags.DurationVar(&values.Lease, "lease", 0, leaseUsage)
	cmd.MarkFlagsOneRequired("param", "max-runtime", "priority", "max-failures", "retry-delay", "lease")
	return a.adminCommand(cmd, func(b *board.Board, ctx context.Context, name string) error {
		return b.Set(ctx, name, board.Change{
			Params:      values.Params,
			MaxRuntime:  ifGiven(cmd, "max-runtime", values.MaxRuntime),
			Priority:    ifGiven(cmd, "priority", values.Priority),
			MaxFailures: ifGiven(cmd, "max-failures", values.MaxFailures),
			RetryDelay:  ifGiven(cmd, "retry-delay", values.RetryDelay),
			Lease:       ifGiven(cmd, "lease", values.Lease),
		})
	})
}

// ifGiven returns a pointer to value if the flag is on the command line, or nil.
func ifGiven[T int | time.Duration](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}

func (a *app) releaseCommand() *cobra.Command {
	var force bool
	var reason, lostMachine string
	cmd := &cobra.Command{
		Use:   "release --force --reason TEXT (TASK | --machine NAME)",
		Short: "Free a task without proof that its workers are gone",
		Long: `Release is for a holder that guard cannot judge, such as a worker on a machine that is
lost. It sends no signal. If the worker is alive, the task can get a second worker.

With --machine and no task, it frees every task that the named machine holds.`,
		Example: `  guard release --force --reason 'its machine was deleted' fix-login
  guard release --force --reason 'it was deleted' --machine build-7`,
		ValidArgsFunction: a.completeTask,
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && a.options.Machine != "" {
				// The flag names the lost machine, so this machine keeps its usual name.
				lostMachine = a.options.Machine
				a.options.Machine = ""
				cmd.Flags().Lookup("machine").Changed = false
			} else if len(args) != 1 {
				return errors.New("want one task's name, or --machine")
			}
			if !force {
				return errors.New("release can give a task two live workers, " +
					"and needs --force and --reason; try reclaim first")
			}
			return nil
		},
		RunE: a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
			if lostMachine != "" {
				return b.ForceReleaseMachine(cmd.Context(), lostMachine, reason)
			}
			return b.ForceRelease(cmd.Context(), args[0], reason)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "accept that the task may get a second worker")
	cmd.Flags().StringVar(&reason, "reason", "", "how you know that the holder is gone, for the log")
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	var opts board.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old history",
		Long: `Prune removes the runs that ended longer ago than AGE, and old events. It never removes
a run that may hold its task. Tasks can be started while it works.`,
		Example: "  guard prune --older-than 90d\n  guard prune --older-than 12h --tasks",
		Args:    cobra.NoArgs,
		RunE: a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, _ []string) error {
			pruned, err := b.Prune(cmd.Context(), opts)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "removed %s, %s and %s\n", text.Count(pruned.Runs, "run", "runs"),
				text.Count(pruned.Events, "event", "events"), text.Count(pruned.Tasks, "task", "tasks"))
			return err
		}),
	}
	cmd.Flags().Var((*ageFlag)(&opts.OlderThan), "older-than", "remove history older than this, such as 90d or 12h")
	cmd.Flags().BoolVar(&opts.DoneTasks, "tasks", false, "also remove tasks that are done and have no history left")
	_ = cmd.MarkFlagRequired("older-than") // It fails only for an unknown flag.
	return cmd
}

// An ageFlag is a duration that may also be given as a number of days.
type ageFlag time.Duration

func (a *ageFlag) Set(arg string) error {
	const day = 24 * time.Hour
	age, err := time.ParseDuration(arg)
	if number, ok := strings.CutSuffix(arg, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 64)
		age = time.Duration(min(days, uint64(math.MaxInt64/day))) * day
	}
	if err != nil {
		return errors.New("want an age such as 90d or 12h")
	}
	*a = ageFlag(age)
	return nil
}

func (*ageFlag) String() string { return "" }
func (*ageFlag) Type() string   { return "AGE" }
