package drain

import (
	"os"

	"github.com/redhanded-go/redhanded/internal/childpipe"
)

// hasWriter reports whether any process has the write end of a pipe.
func hasWriter(r *os.File) bool {
	_, has := childpipe.State(r)
	return has
}

// buffered returns how many bytes a pipe holds.
func buffered(r *os.File) int64 {
	n, _ := childpipe.State(r)
	return n
}

// backedUp reports whether a pipe may be too full to write to.
func backedUp(r *os.File) bool { return buffered(r) >= childpipe.Capacity/2 }

// peakMemory returns 0, because only the job knows the figure.
func peakMemory(*os.ProcessState) int64 { return 0 }
