package main

import (
	"encoding/json"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/guard/board"
)

func (a *app) logCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "log [flags] TASK",
		Short:             "Show what has happened to a task",
		Example:           "  guard log backup\n  guard log --json backup | jq .runs",
		Args:              oneTask,
		ValidArgsFunction: a.completeTask,
		RunE: a.onExistingBoard(func(cmd *cobra.Command, b *board.Board, args []string) error {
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
