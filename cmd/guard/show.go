package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board"
)

// jsonFormat changes only if a field is removed or changes its meaning.
const jsonFormat = 1

type status struct {
	Format int           `json:"format"`
	Tasks  []taskStatus  `json:"tasks"`
	Alerts []board.Alert `json:"alerts"`
}

type taskStatus struct {
	board.Task
	Holders []guard.Finding `json:"holders"`
}

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "status [flags] [TASK]",
		Short:             "Show the tasks, who holds them, and the way out",
		Example:           "  guard status\n  guard status --json backup | jq .alerts",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeTask,
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
			s, err := readStatus(cmd.Context(), b, args)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(s)
			}
			return a.printStatus(cmd.OutOrStdout(), s, len(args) > 0)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func readStatus(ctx context.Context, b *board.Board, only []string) (status, error) {
	s := status{Format: jsonFormat, Tasks: []taskStatus{}, Alerts: []board.Alert{}}
	tasks := make([]board.Task, 1)
	var err error
	if len(only) > 0 {
		tasks[0], err = b.Task(ctx, only[0])
	} else {
		tasks, err = b.Tasks(ctx)
	}
	if err != nil {
		return s, err
	}
	for _, task := range tasks {
		holders, err := b.Holders(ctx, task.Name)
		if err != nil {
			return s, err
		}
		s.Tasks = append(s.Tasks, taskStatus{task, append([]guard.Finding{}, holders...)})
	}
	alerts, err := b.Alerts(ctx)
	for _, alert := range alerts {
		if len(only) == 0 || alert.Task == only[0] {
			s.Alerts = append(s.Alerts, alert)
		}
	}
	return s, err
}

func (a *app) printStatus(out io.Writer, s status, detailed bool) error {
	w := newTable(out, "TASK", "STATUS", "SINCE", "HELD BY", "NOTE")
	for _, task := range s.Tasks {
		var holders []string
		for _, f := range task.Holders {
			if f.Spawn.PID == 0 {
				holders = append(holders, fmt.Sprint("run ", f.Run))
			} else {
				holders = append(holders, fmt.Sprint("PID ", f.Spawn.PID))
			}
		}
		if task.Status == board.Running && len(holders) == 0 {
			task.Note = "its worker is gone; it is free to start again"
		}
		w.row(task.Name, string(task.Status), when(task.Since), strings.Join(holders, ", "), task.Note)
	}
	if detailed {
		w.details(s.Tasks[0].Task)
	}
	for _, alert := range s.Alerts {
		fmt.Fprintf(w, "\nTask %q is held by %s\n  since %s; %s\n  %s\n",
			alert.Task, alert.Holder, when(alert.Since), alert.Cause, inert(a.wayOut(alert)))
	}
	return w.Flush()
}

func (t table) details(task board.Task) {
	if len(task.Command) > 0 {
		fmt.Fprintf(t, "\ncommand: %s\nin: %s", inert(shellLine(task.Command...)), inert(task.Dir))
	}
	fmt.Fprintf(t, "\ndoor: %s\nfailures in a row: %d\n", task.Door, task.Failures)
	if task.MaxRuntime > 0 {
		fmt.Fprintln(t, "maximum runtime:", task.MaxRuntime)
	}
	for _, key := range slices.Sorted(maps.Keys(task.Params)) {
		fmt.Fprintln(t, "param:", inert(key+"="+task.Params[key]))
	}
}

func (a *app) wayOut(alert board.Alert) string {
	advice, line := "wait for it, or stop it: ", []string{"guard", "reclaim"}
	if alert.Remedy == board.RemedyRelease {
		advice, line = "once you know that it is gone: ", []string{"guard", "release", "--force", "--reason", "TEXT"}
	}
	if a.db != "" {
		line = append(line, "--db", a.db)
	}
	if strings.HasPrefix(alert.Task, "-") {
		line = append(line, "--")
	}
	return advice + shellLine(append(line, alert.Task)...)
}

func (a *app) logCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "log [flags] TASK",
		Short:             "Show what has happened to a task",
		Example:           "  guard log backup\n  guard log --json backup | jq .runs",
		Args:              oneTask,
		ValidArgsFunction: a.completeTask,
		RunE: a.onBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
			events, err := b.Events(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if !asJSON {
				return printLog(cmd.OutOrStdout(), events)
			}
			runs, err := b.Runs(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
				Format int           `json:"format"`
				Events []board.Event `json:"events"`
				Runs   []board.Run   `json:"runs"`
			}{jsonFormat, events, append([]board.Run{}, runs...)})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every run")
	return cmd
}

func printLog(out io.Writer, events []board.Event) error {
	w := newTable(out, "TIME", "RUN", "EVENT", "DETAIL")
	for _, e := range events {
		var run string
		if e.Run != 0 {
			run = strconv.FormatInt(e.Run, 10)
		}
		w.row(when(e.At), run, string(e.Kind), e.Detail)
	}
	return w.Flush()
}

type table struct{ *tabwriter.Writer }

func newTable(out io.Writer, heads ...string) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	t.row(heads...)
	return t
}

func (t table) row(cells ...string) {
	for i, cell := range cells {
		if cells[i] = inert(cell); cell == "" {
			cells[i] = "-"
		}
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func when(t time.Time) string { return t.Format(time.DateTime) }
