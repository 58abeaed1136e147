package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/wrapper"
)

// The exit codes from 124 up are those of timeout(1).
const (
	exitLeaked      = 1
	exitTimedOut    = 124
	exitFailed      = 125
	exitNotRunnable = 126
	exitNotFound    = 127
)

// outcome is what --json writes.
type outcome struct {
	ExitCode int       `json:"exit_code"`
	TimedOut bool      `json:"timed_out"`
	Complete bool      `json:"complete"`
	Killed   []process `json:"killed"`
	Left     []process `json:"left"`
}

type process struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	Reason  string `json:"reason"`
}

// run runs the command, reports what happened, and returns how drain should
// exit.
func run(ctx context.Context, f flags, args []string) wrapper.Status {
	var report *os.File
	if f.json != "" {
		// Create the report first, so that a wrong path is found before the command runs.
		var err error
		if report, err = create(f.json); err != nil {
			logf("--json: %v", err)
			return wrapper.Status{Code: exitFailed}
		}
	}
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	cmd := command(args)
	res, err := drain.Run(ctx, cmd, f.options()...)
	if shell := wrapper.ShellFallback(err, cmd.Path, cmd.Args); shell != nil {
		cmd = command(shell)
		res, err = drain.Run(ctx, cmd, f.options()...)
	}
	signal.Ignore(syscall.SIGPIPE) // A closed stderr must not change the status.

	o := outcome{
		Complete: res.Complete,
		Killed:   reportProcesses("killed", res.Killed),
		Left:     reportProcesses("left alive", res.Left),
	}
	_, failed := errors.AsType[*drain.ExitError](err)
	switch {
	case failed:
		o.ExitCode = res.ExitCode
	case errors.Is(err, context.DeadlineExceeded):
		logf("timed out after %v", f.timeout)
		o.ExitCode = exitTimedOut
		o.TimedOut = true
	case err != nil:
		logf("%v", err)
		o.ExitCode = errorStatus(cmd, err)
	case f.failOnLeak && (len(o.Killed)+len(o.Left) > 0 || !res.Complete):
		o.ExitCode = exitLeaked
	}
	if !res.Complete && (err == nil || failed || o.TimedOut && res.ExitCode >= 0) {
		logf("the output may be incomplete: a process that held it had not finished")
	}
	if report != nil {
		if err := errors.Join(json.NewEncoder(report).Encode(o), report.Close()); err != nil {
			logf("--json: %v", err)
			return wrapper.Status{Code: exitFailed}
		}
	}
	if failed {
		return wrapper.Status{Code: res.ExitCode, Signal: res.Signal}
	}
	return wrapper.Status{Code: o.ExitCode}
}

// command returns a command that has this process's standard files.
func command(args []string) *exec.Cmd {
	cmd := wrapper.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// create opens the report file. If path is stdout or stderr, create returns
// that file, because opening it again would truncate and overwrite the
// command's output.
func create(path string) (*os.File, error) {
	if named, err := os.Stat(path); err == nil {
		for _, f := range []*os.File{os.Stdout, os.Stderr} {
			if open, err := f.Stat(); err == nil && os.SameFile(named, open) {
				return f, nil
			}
		}
	}
	return os.Create(path)
}

func (f flags) options() []drain.Option {
	opts := []drain.Option{
		drain.Foreground(),
		drain.KillOnExit(),
		drain.Grace(f.grace),
		drain.Deadline(f.deadline),
		drain.Logger(slog.New(waitNotice{slog.DiscardHandler})),
	}
	if f.noKill {
		opts = append(opts, drain.NoKill())
	}
	if f.all {
		opts = append(opts, drain.All())
	}
	return opts
}

func errorStatus(cmd *exec.Cmd, err error) int {
	path, ok := errors.AsType[*fs.PathError](err)
	switch {
	case cmd.Err == nil && (!ok || path.Path != cmd.Path):
		return exitFailed
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return exitNotFound
	}
	return exitNotRunnable
}

// reportProcesses names each process on stderr, and returns the list for the
// JSON report.
func reportProcesses(verb string, found []drain.Process) []process {
	list := make([]process, len(found))
	for i, p := range found {
		logf("%s %v", verb, p)
		list[i] = process(p)
	}
	return list
}

// waitNotice prints the record that package drain logs when it starts to wait.
// It drops the warnings, because reportProcesses names the same processes.
type waitNotice struct{ slog.Handler }

func (waitNotice) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelInfo }

func (waitNotice) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	record.Attrs(func(a slog.Attr) bool {
		if a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(strconv.Quote(a.Value.String()))
		}
		line += " " + a.String()
		return true
	})
	logf("%s", line)
	return nil
}

func logf(format string, args ...any) { fmt.Fprintf(os.Stderr, "drain: "+format+"\n", args...) }
