package drain

import (
	"context"
	"os"
	"time"
)

// KillWriters kills the processes that hold a write end of any of the pipes,
// and returns how many. It is for callers who own their pipes: call it when
// the command has exited, then read to EOF.
//
// since is when the command was started. A holder that is older, by the
// kernel's clock of 10 ms, was handed the pipe and is spared, as are readers,
// this process and its ancestors. The error names each writer that is left,
// other than this process. The search ends with ctx, or after
// [DefaultDeadline].
//
// Files that are nil, closed or not anonymous pipes are skipped. Off Linux it
// returns 0 at once.
func KillWriters(ctx context.Context, since time.Time, pipes ...*os.File) (int, error) {
	return killWriters(ctx, since, pipes)
}
