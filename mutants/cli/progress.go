package cli

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// logInterval is the time between progress lines in a log.
const logInterval = 15 * time.Second

// runWithProgress is [mutants.Run] with its progress shown on standard error.
func runWithProgress(ctx context.Context, opts options) (*mutant.Result, error) {
	stop := showProgress(&opts)
	defer stop()
	return mutants.Run(ctx, opts)
}

// showProgress sets opts.Progress. It draws a bar on a terminal, and otherwise
// prints a line at regular intervals. The caller must call stop after the run.
func showProgress(opts *options) (stop func()) {
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		return drawBar(opts)
	}
	return logProgress(opts, time.Tick(logInterval))
}

// logProgress reports the progress at each tick, even if nothing has happened.
// A CI job that prints nothing looks as if it hangs.
func logProgress(opts *options, ticks <-chan time.Time) (stop func()) {
	var mu sync.Mutex
	state := "building and running the tests without mutants"
	opts.Progress = func(done, total int) {
		mu.Lock()
		defer mu.Unlock()
		if done > 0 {
			state = fmt.Sprintf("%d of %d mutants tried", done, total)
		}
	}
	log := opts.Warn
	return onEachTick(ticks, func() {
		mu.Lock()
		defer mu.Unlock()
		log(state)
	})
}

// onEachTick calls do at each tick, until stop is called.
func onEachTick(ticks <-chan time.Time, do func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			case <-ticks:
				do()
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

func drawBar(opts *options) (stop func()) {
	clearLine := func() { fmt.Fprint(os.Stderr, "\r\x1b[2K") }
	var bar *progressbar.ProgressBar
	opts.Progress = func(done, total int) {
		if total == 0 {
			return
		}
		if done == 0 {
			clearLine()
			fmt.Fprintf(os.Stderr, "building and tracing the tests, for %d mutants\r", total)
			return
		}
		if bar == nil || done == 1 {
			clearLine()
			bar = progressbar.NewOptions(total,
				progressbar.OptionSetWriter(os.Stderr),
				progressbar.OptionSetDescription("mutants"),
				progressbar.OptionShowCount(),
				progressbar.OptionSetPredictTime(false), // mutants differ too much in cost
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(),
			)
		}
		_ = bar.Set(done)
	}
	opts.Warn = func(message string) {
		clearLine()
		warn(message)
	}
	return clearLine
}
