package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/redhanded-go/redhanded/mutants"
)

// showProgress draws a bar on a terminal, and elsewhere prints a line now and
// then. Calling stop takes the bar away.
func showProgress(opts *mutants.Options) (stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		last := time.Now()
		opts.Progress = func(done, total int) {
			if time.Since(last) > 15*time.Second {
				fmt.Fprintf(os.Stderr, "mutate: %d of %d mutants tried\n", done, total)
				last = time.Now()
			}
		}
		return func() {}
	}
	var bar *progressbar.ProgressBar
	stop = func() { fmt.Fprint(os.Stderr, "\r\x1b[2K") }
	opts.Progress = func(done, total int) {
		if total == 0 {
			return
		}
		if done == 0 {
			stop()
			fmt.Fprintf(os.Stderr, "building and tracing the tests, for %d mutants\r", total)
			return
		}
		if done == 1 {
			stop()
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("mutants"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done)
	}
	warn := opts.Warn
	opts.Warn = func(message string) {
		stop()
		warn(message)
	}
	return stop
}
