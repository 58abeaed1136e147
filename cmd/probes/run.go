package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

type runFlags struct {
	target, targetCmd string
	json, markdown    string
	battery           probes.Battery
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PROBE...]",
		Short: "Run probes, all of them if none is named, against a target",
		Example: `  probes run
  probes run ENDED_CONTROL ACTIVE_UNENDED TWO_SPAWNS --target last-pid
  probes run CLAIM_RACE --repeat 20
  probes run --target-cmd 'python3 target.py' --json report.json --markdown -`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.target, "target", targets.Default().Name,
		"the built-in target with this `NAME`; see probes list")
	flags.StringVar(&f.targetCmd, "target-cmd", "", "your own target: a shell `COMMAND` that speaks JSON lines")
	flags.IntVar(&f.battery.Repeat, "repeat", 1, "run each case `N` times, and report its worst result")
	flags.DurationVar(&f.battery.Timeout, "timeout", probes.DefaultTimeout, "how long one case may take")
	flags.StringVar(&f.json, "json", "", "write the report as JSON to `FILE`; - for stdout, in place of the table")
	flags.StringVar(&f.markdown, "markdown", "",
		"write the report as Markdown to `FILE`; - for stdout, in place of the table")
	cmd.MarkFlagsMutuallyExclusive("target", "target-cmd")

	for _, p := range probes.All() {
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(p.Name, p.Doc))
	}
	var names []cobra.Completion
	for _, t := range targets.All() {
		names = append(names, cobra.CompletionWithDesc(t.Name, t.Doc))
	}
	completeTarget := cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("target", completeTarget))
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.validate(cmd); err != nil {
		return err
	}
	target, err := targets.Named(f.target)
	if err == nil {
		f.battery.Probes, err = probes.Select(args...)
	}
	if err != nil {
		return fmt.Errorf("%w; see probes list", err)
	}
	if f.targetCmd != "" {
		target = targets.External(f.targetCmd)
	}

	f.battery.Progress = progress(os.Stderr)
	report := f.battery.Run(cmd.Context(), target)
	if cmd.Context().Err() != nil {
		return exit{exitBroken, "interrupted; no report was written"}
	}
	if err := f.write(cmd.OutOrStdout(), report); err != nil {
		return exit{exitBroken, err.Error()}
	}
	switch report.Verdict() {
	case probes.Gap:
		return exit{status: exitFound}
	case probes.Error:
		return exit{exitBroken, "the target failed, or a case could not be set up"}
	case probes.Skip:
		return exit{exitBroken, "nothing ran: every case was skipped"}
	}
	return nil
}

func (f *runFlags) validate(cmd *cobra.Command) error {
	switch {
	case f.battery.Repeat < 1:
		return errors.New("--repeat must be at least 1")
	case f.battery.Timeout <= 0:
		return errors.New("--timeout must be positive")
	case cmd.Flags().Changed("target-cmd") && strings.TrimSpace(f.targetCmd) == "":
		return errors.New("--target-cmd is empty")
	case f.json != "" && filepath.Clean(f.json) == filepath.Clean(f.markdown):
		return errors.New("--json and --markdown name the same file")
	}
	return errors.Join(checkOutput("--json", f.json), checkOutput("--markdown", f.markdown))
}

// checkOutput reports a mistyped path before the probes run.
func checkOutput(flag, path string) error {
	if path == "" || path == "-" {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s: %s is a directory", flag, path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: there is no directory %s", flag, filepath.Dir(path))
	}
	return nil
}

func (f *runFlags) write(stdout io.Writer, report *probes.Report) error {
	save := func(path string, write func(io.Writer) error) error {
		switch path {
		case "":
			return nil
		case "-":
			return write(stdout)
		}
		var b bytes.Buffer
		if err := write(&b); err != nil {
			return err
		}
		return os.WriteFile(path, b.Bytes(), 0o666)
	}
	// Write the files first, because writing to a closed stdout ends the process.
	err := errors.Join(save(f.json, report.WriteJSON), save(f.markdown, report.WriteMarkdown))
	if f.json != "-" && f.markdown != "-" {
		err = errors.Join(err, report.WriteTable(stdout))
	}
	return err
}

// progress returns a function that shows a bar on a terminal, and otherwise
// prints a line every 15 seconds.
func progress(w *os.File) func(done, total int) {
	if term.IsTerminal(int(w.Fd())) {
		var bar *progressbar.ProgressBar
		return func(done, total int) {
			if bar == nil {
				bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w),
					progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
			}
			_ = bar.Set(done) // A broken progress bar is no reason to fail.
		}
	}
	last := time.Now()
	return func(done, total int) {
		if time.Since(last) >= 15*time.Second {
			last = time.Now()
			fmt.Fprintf(w, "probes: %d of %d cases\n", done, total)
		}
	}
}
