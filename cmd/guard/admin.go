package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
)

func oneTask(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("want one task's name")
	}
	return nil
}

// adminCommand makes cmd call do with the name of one task.
func (a *app) adminCommand(cmd *cobra.Command, do func(*board.Board, context.Context, string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = oneTask, a.completeTask
	cmd.RunE = a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
		return do(b, cmd.Context(), args[0])
	})
	return cmd
}

func (a *app) adminCommands() []*cobra.Command {
	var (
		reason        string
		review, force bool
		change        board.Change
		maxRuntime    time.Duration
	)
	reclaim := a.adminCommand(&cobra.Command{
		Use:   "reclaim TASK",
		Short: "Stop a task's workers, and queue it again if it was running",
		Long: `Reclaim sends TERM to each verified worker of the task, and KILL after 5 s.
If one survives, or cannot be verified and so gets no signal, the exit status is 75.`,
		Example: "  guard reclaim fix-login",
	}, (*board.Board).Reclaim)

	set := a.adminCommand(&cobra.Command{
		Use:     "set [flags] TASK",
		Short:   "Change what a task's later runs get",
		Example: "  guard set fix-login --param model=large --max-runtime 2h",
		PreRun: func(cmd *cobra.Command, _ []string) {
			if cmd.Flags().Changed("max-runtime") {
				change.MaxRuntime = &maxRuntime
			}
		},
	}, func(b *board.Board, ctx context.Context, name string) error { return b.Set(ctx, name, change) })
	set.Flags().Var((*paramFlag)(&change.Params), "param", "set a parameter, or remove it with K=; may be repeated")
	set.Flags().DurationVar(&maxRuntime, "max-runtime", 0, "stop each run after this long; 0 is no limit")
	set.MarkFlagsOneRequired("param", "max-runtime")

	block := a.adminCommand(&cobra.Command{
		Use:     "block [flags] TASK",
		Short:   "Keep a task from being started; a worker goes on",
		Example: "  guard block backup --reason 'the disk is being replaced'",
	}, func(b *board.Board, ctx context.Context, name string) error { return b.Block(ctx, name, reason) })
	block.Flags().StringVar(&reason, "reason", "", "why, for status and the log")

	unblock := a.adminCommand(&cobra.Command{
		Use:     "unblock TASK",
		Short:   "Queue a blocked task again",
		Example: "  guard unblock backup",
	}, (*board.Board).Unblock)

	complete := a.adminCommand(&cobra.Command{
		Use:     "complete [flags] TASK",
		Short:   "Mark a task done; a worker goes on",
		Example: "  guard complete fix-login\n  guard complete --review fix-login",
	}, func(b *board.Board, ctx context.Context, name string) error {
		if review {
			return b.RequestReview(ctx, name)
		}
		return b.Complete(ctx, name)
	})
	complete.Flags().BoolVar(&review, "review", false, "queue it at the review door instead")

	release := a.adminCommand(&cobra.Command{
		Use:   "release --force --reason TEXT TASK",
		Short: "Free a task without proof that its workers are gone",
		Long: `Release is the one way around the rule, for a holder that guard cannot judge, such as one
in a container that no longer exists. It signals nobody. If a worker does live, the task
can get a second.`,
		Example: "  guard release --force --reason 'its container was removed' fix-login",
		PreRunE: func(*cobra.Command, []string) error {
			if !force {
				return errors.New("release can give a task two live workers, " +
					"and needs --force and --reason; try reclaim first")
			}
			return nil
		},
	}, func(b *board.Board, ctx context.Context, name string) error { return b.ForceRelease(ctx, name, reason) })
	release.Flags().BoolVar(&force, "force", false, "accept that the task may get a second worker")
	release.Flags().StringVar(&reason, "reason", "", "how you know that the holder is gone, for the log")

	return []*cobra.Command{reclaim, set, block, unblock, complete, release}
}
