package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A run names at most missesPerTick missed mutants in each missInterval. A short run
// therefore prints only its report.
const (
	missInterval  = 3 * time.Second
	missesPerTick = 3
)

// runLive is runWithProgress that also names missed mutants while the run goes on.
func runLive(ctx context.Context, opts options) (*mutant.Result, error) {
	stopProgress := showProgress(&opts)
	defer stopProgress()
	stopMisses := showMisses(&opts, time.Tick(missInterval))
	defer stopMisses()
	return mutants.Run(ctx, opts)
}

// showMisses sets opts.Missed. At each tick it passes a few missed mutants to opts.Warn,
// at most one for each function. The caller must call stop after the run.
func showMisses(opts *options, ticks <-chan time.Time) (stop func()) {
	var (
		mu      sync.Mutex
		waiting []string
		seen    = map[[2]string]bool{}
	)
	opts.Missed = func(o mutant.Outcome, line int) {
		mu.Lock()
		defer mu.Unlock()
		file := o.Edits[0].File
		if function := [2]string{file, o.Func}; !seen[function] {
			seen[function] = true
			change := text.Change(o.Before, o.After)
			waiting = append(waiting, fmt.Sprintf("missed %s:%d  %s  %s  %s", file, line, o.Func, o.ID, change))
		}
	}
	log := opts.Warn
	return onEachTick(ticks, func() {
		mu.Lock()
		defer mu.Unlock()
		n := min(len(waiting), missesPerTick)
		for _, message := range waiting[:n] {
			log(message)
		}
		waiting = waiting[n:]
	})
}
