package drain

import (
	"context"
	"os"
	"slices"
	"time"
)

// within calls f and reports whether f returned before ctx was done. It does
// not wait any longer, because a read in /proc can block for as long as the
// process that it describes is stuck.
func within(ctx context.Context, f func()) (finished bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return await(ctx, done)
}

// await reports whether done was closed before ctx was done.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return isClosed(done)
	}
}

// pause sleeps for d or until ctx is done. It reports whether ctx is still
// active.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// awaitWriters waits up to a second for the last writer of each pipe to close it.
func awaitWriters(ctx context.Context, pipes []*os.File) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel() //mutate:ignore it only frees a timer early
	for slices.ContainsFunc(pipes, hasWriter) && pause(ctx, time.Millisecond) {
		continue
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
