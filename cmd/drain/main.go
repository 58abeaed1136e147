// Drain runs a command, delivers all of its output, and ends the processes that
// it left holding that output. See docs/drain.md.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/internal/version"
	"github.com/redhanded-go/redhanded/internal/wrapper"
)

const long = `Run a command, deliver all of its output, and end what it left behind.

After the command exits, another process may still hold its stdout or stderr.
drain waits for that process: for the grace period if it is idle, and until the
deadline if it is still working. Then drain ends the command's process group,
kills any other holder, and reads the output to its end. It names each such
process on stderr, and says if the output may be incomplete.

Stdin, signals and the terminal are passed on to the command.

Exit status:
  the command's; if a signal ended it, drain dies by the same signal
  1    it succeeded but left a process, with --fail-on-leak
  124  it timed out
  125  drain itself failed
  126  it could not be run
  127  it was not found`

const example = `  # Do not hang on a helper that a hook leaves behind
  drain --timeout 5m -- git push

  # Fail each package whose tests leave a process running
  go test -exec 'drain --all --fail-on-leak --' ./...

  # See what a script leaves, and kill nothing
  drain --all --no-kill --json left.json -- ./deploy.sh`

type flags struct {
	timeout, grace, deadline time.Duration
	noKill, all, failOnLeak  bool
	json                     string
}

func main() {
	drain.Init()
	wrapper.Main(execute)
}

// execute parses the command line and runs the command.
func execute() wrapper.Status {
	var f flags
	var status wrapper.Status
	root := &cobra.Command{
		Use:           "drain [flags] -- COMMAND [ARG...]",
		Short:         "Run a command, get all of its output, and leave nothing running",
		Long:          long,
		Example:       example,
		Version:       version.String(),
		Args:          cobra.ArbitraryArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 || args[0] == "":
				return errors.New("no command to run")
			case f.timeout < 0:
				return errors.New("--timeout must not be negative")
			case f.grace < 0:
				return errors.New("--grace must not be negative")
			case f.deadline <= 0:
				return errors.New("--deadline must be positive")
			}
			status = run(cmd.Context(), f, args)
			return nil
		},
	}
	set := root.Flags()
	set.SetInterspersed(false) // Flags after the command's name belong to the command.
	set.DurationVar(&f.timeout, "timeout", 0, "end the command after this long, as in 90s or 5m (default: never)")
	set.DurationVar(&f.grace, "grace", drain.DefaultGrace,
		"how long an idle process may hold the output; also the time from TERM to KILL on a timeout")
	set.DurationVar(&f.deadline, "deadline", drain.DefaultDeadline,
		"how long after the grace period a working process may hold the output")
	set.BoolVar(&f.noKill, "no-kill", false, "report what the command left, and leave it running")
	set.BoolVar(&f.all, "all", false, "end every descendant, even one that does not hold the output")
	set.BoolVar(&f.failOnLeak, "fail-on-leak", false, "exit 1 if the command succeeded but left a process")
	set.StringVar(&f.json, "json", "", "write the outcome as JSON to `FILE`")
	if err := root.Execute(); err != nil {
		fmt.Fprintf(os.Stderr, "drain: %v; see drain --help\n", err)
		status.Code = exitFailed
	}
	return status
}
