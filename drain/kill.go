package drain

import (
	"context"
	"os"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// list returns the result of find, or nil if ctx is done first.
func list(ctx context.Context, find func() []proc.Stat) []proc.Stat {
	var found []proc.Stat
	if within(ctx, func() { found = find() }) {
		return found
	}
	return nil
}

// killDescendants kills each process in below. Call it after signaling the
// command. Otherwise the command could see its children end and exit
// successfully.
func killDescendants(ctx context.Context, kills *killLog, below []proc.Stat) {
	within(ctx, func() {
		for _, s := range below {
			killIfSame(ctx, kills, s, isDescendant, func() bool { return true })
		}
	})
}

// killIfSame kills s if its PID has not been reused and shouldKill still
// returns true. On Linux, os.FindProcess opens a pidfd, so the signal cannot
// reach a later process with the same PID.
func killIfSame(ctx context.Context, kills *killLog, s proc.Stat, reason string, shouldKill func() bool) {
	p, err := os.FindProcess(s.PID)
	//mutate:ignore branch: FindProcess fails only on Windows
	if err != nil {
		return
	}
	defer p.Release() //nolint:errcheck // it only closes the handle
	now, err := proc.ReadStat(s.PID)
	if err != nil || now.StartTicks != s.StartTicks || now.Dead() || !shouldKill() || ctx.Err() != nil {
		return
	}
	if err := p.Kill(); err == nil {
		kills.record(now, true, reason)
	} else if os.IsPermission(err) {
		kills.record(now, false, survived)
	}
}
