package drain

import (
	"context"
	"os"
	"time"
)

// KillWriters kills the processes that hold a write end of any of the pipes,
// and returns how many it killed. It is for callers that create their own
// pipes. Call it after the command has exited, and then read to EOF. It does
// not wait for a holder that is still working.
//
// The argument since is the time when the command was started. An older holder
// received the pipe from someone else, and is left alive. The kernel records
// start times to 10 ms. Readers, this process and its ancestors are also left
// alive. The error names each writer that remains, other than this process. The
// search ends when ctx is done, or after [DefaultDeadline].
//
// KillWriters skips files that are nil, closed or not anonymous pipes. On
// systems other than Linux, it returns 0 at once.
func KillWriters(ctx context.Context, since time.Time, pipes ...*os.File) (int, error) {
	return killWriters(ctx, since, pipes)
}
