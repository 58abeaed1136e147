package drain

import (
	"context"
	"time"
)

// within runs f, and stops waiting for it when ctx is done: a read in /proc
// can block for as long as the process that it describes is stuck.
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

// pause sleeps for d, and reports whether ctx has time left.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
