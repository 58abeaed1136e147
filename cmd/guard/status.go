package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board"
)

type status struct {
	Format int             `json:"format"`
	Tasks  []board.Listing `json:"tasks"`
	Alerts []board.Alert   `json:"alerts"`
	// Next is the value of --after for the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// defaultPage is the number of tasks in the table. JSON has no default limit,
// because programs rely on getting every task.
const defaultPage = 200

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	var filter board.Filter
	var statuses []string
	cmd := &cobra.Command{
		Use:   "status [flags] [TASK]",
		Short: "Show the tasks, the processes that hold them, and how to free them",
		Example: `  guard status
  guard status --status running,blocked --prefix deploy-
  guard status --json backup | jq .alerts`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeTask,
		RunE: func(cmd *cobra.Command, args []string) error {
			selects := slices.ContainsFunc([]string{"status", "prefix", "after", "limit"}, cmd.Flags().Changed)
			if selects && len(args) > 0 {
				return errors.New("want either a task's name or flags that select tasks")
			}
			if !asJSON && !cmd.Flags().Changed("limit") {
				filter.Limit = defaultPage
			}
			for _, name := range statuses {
				filter.Statuses = append(filter.Statuses, board.Status(name))
			}
			s := status{Format: jsonFormat, Tasks: []board.Listing{}, Alerts: []board.Alert{}}
			err := a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
				if len(args) > 0 {
					return s.readTask(cmd.Context(), b, args[0])
				}
				return s.readPage(cmd.Context(), b, filter)
			})(cmd, args)
			// The default board cannot be mistyped. Before its first use, it is empty.
			unused := errors.Is(err, fs.ErrNotExist) && a.namedBoard() == "" && len(args) == 0
			switch {
			case err != nil && !unused:
				return err
			case asJSON:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(s)
			}
			return a.printStatus(cmd.OutOrStdout(), s, len(args) > 0)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringSliceVar(&statuses, "status", nil,
		"show only tasks with this `STATUS`: ready, running, review, blocked or done; may be repeated")
	cmd.Flags().StringVar(&filter.Prefix, "prefix", "", "show only tasks whose names start with `TEXT`")
	cmd.Flags().StringVar(&filter.After, "after", "", "start after `TASK`, to get the next page")
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "show at most `N` tasks; 0 is all (default 200, or all with --json)")
	return cmd
}

func (s *status) readTask(ctx context.Context, b *board.Board, name string) error {
	task, err := b.Task(ctx, name)
	if err != nil {
		return err
	}
	holders, err := b.Holders(ctx, name)
	if err != nil {
		return err
	}
	s.Tasks = []board.Listing{{Task: task, Holders: append([]guard.Finding{}, holders...)}}
	return s.readAlerts(ctx, b, false)
}

func (s *status) readPage(ctx context.Context, b *board.Board, filter board.Filter) (err error) {
	limit := filter.Limit
	if limit > 0 {
		filter.Limit = max(limit, limit+1) // One more task shows whether there is another page.
	}
	if s.Tasks, err = b.List(ctx, filter); err != nil {
		return err
	}
	if limit > 0 && len(s.Tasks) > limit {
		s.Tasks = s.Tasks[:limit]
		s.Next = s.Tasks[limit-1].Name
	}
	// The first page of an unfiltered view has every alert, so that none is overlooked.
	return s.readAlerts(ctx, b, filter.Statuses == nil && filter.Prefix == "" && filter.After == "")
}

// readAlerts reads the alerts of s.Tasks, or all alerts.
func (s *status) readAlerts(ctx context.Context, b *board.Board, all bool) error {
	shown := make(map[string]bool)
	for _, task := range s.Tasks {
		if len(task.Holders) > 0 {
			shown[task.Name] = true
		}
	}
	alerts, err := b.Alerts(ctx)
	for _, alert := range alerts {
		if all || shown[alert.Task] {
			s.Alerts = append(s.Alerts, alert)
		}
	}
	return err
}

func (a *app) printStatus(out io.Writer, s status, detailed bool) error {
	w := newTable(out, "TASK", "STATUS", "SINCE", "HELD BY", "NOTE")
	for _, task := range s.Tasks {
		var holders []string
		for _, f := range task.Holders {
			holders = append(holders, holderName(f))
		}
		if task.Status == board.Running && len(holders) == 0 {
			task.Note = "its worker is gone; it is free to start again"
		} else if !task.NotBefore.IsZero() && task.Status != board.Blocked {
			task.Note += "; next try at " + when(task.NotBefore)
		}
		w.row(task.Name, string(task.Status), when(task.Since), strings.Join(holders, ", "), task.Note)
	}
	if detailed {
		w.details(s.Tasks[0].Task)
	}
	if s.Next != "" {
		fmt.Fprintf(w, "\nThere are more tasks. For the next page, add %s\n", shellLine("--after", s.Next))
	}
	for _, alert := range s.Alerts {
		fmt.Fprintf(w, "\nTask %q is held by %s\n  since %s; %s\n  %s\n",
			alert.Task, alert.Holder, when(alert.Since), alert.Cause, inert(a.remedy(alert)))
		if !alert.Holder.Heard.IsZero() && alert.Remedy == board.RemedyRelease {
			fmt.Fprintf(w, "  or, for all tasks of its machine: %s\n",
				shellLine(append(a.commandLine(releaseWords), "--machine", alert.Holder.Machine)...))
		}
	}
	return w.Flush()
}

// holderName names the process that holds a task, and its machine.
func holderName(f guard.Finding) string {
	var name string
	switch {
	case f.Descendant != 0:
		name = fmt.Sprint("PID ", f.Descendant)
	case f.Spawn.PID != 0:
		name = fmt.Sprint("PID ", f.Spawn.PID)
	default:
		name = fmt.Sprint("run ", f.Run)
	}
	if f.Machine != "" {
		name += " on " + f.Machine
	}
	if !f.Heard.IsZero() {
		name += " (last heard " + when(f.Heard) + ")"
	}
	return name
}

func (t table) details(task board.Task) {
	if len(task.Command) > 0 {
		fmt.Fprintf(t, "\ncommand: %s\nin: %s", inert(shellLine(task.Command...)), inert(task.Dir))
	}
	fmt.Fprintf(t, "\ndoor: %s\nfailures in a row: %d\n", task.Door, task.Failures)
	printSetting(t, "maximum runtime", task.MaxRuntime)
	printSetting(t, "priority", task.Priority)
	printSetting(t, "maximum failures", task.MaxFailures)
	printSetting(t, "retry delay", task.RetryDelay)
	printSetting(t, "lease", task.Lease)
	for _, key := range slices.Sorted(maps.Keys(task.Params)) {
		fmt.Fprintln(t, "param:", inert(key+"="+task.Params[key]))
	}
}

func printSetting[T int | time.Duration](w io.Writer, name string, value T) {
	if value != 0 {
		fmt.Fprintf(w, "%s: %v\n", name, value)
	}
}

const releaseWords = "release --force --reason TEXT"

// remedy says how to free the task of an alert.
func (a *app) remedy(alert board.Alert) string {
	advice := "wait for it, or stop it: "
	line := a.commandLine("reclaim")
	if alert.Remedy == board.RemedyRelease {
		advice = "once you know that it is gone: "
		line = a.commandLine(releaseWords)
	}
	if strings.HasPrefix(alert.Task, "-") {
		line = append(line, "--")
	}
	return advice + shellLine(append(line, alert.Task)...)
}

// commandLine returns the start of a guard command for the same board.
func (a *app) commandLine(words string) []string {
	line := strings.Fields("guard " + words)
	switch {
	case strings.Contains(a.db, "://"): // A URL may hold a password.
		return append(line, "--db", "URL")
	case a.db != "":
		return append(line, "--db", a.db)
	}
	return line
}
