package drain

import (
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// These bound the time between two measurements of a command's memory.
const (
	minMemoryPoll = 10 * time.Millisecond
	maxMemoryPoll = 250 * time.Millisecond
)

// nextMemoryPoll returns how long a fast allocator would need to fill room
// bytes.
func nextMemoryPoll(room int64) time.Duration {
	const bytesPerMillisecond = 4 << 20
	milliseconds := min(room/bytesPerMillisecond, maxMemoryPoll.Milliseconds())
	return max(minMemoryPoll, time.Duration(milliseconds)*time.Millisecond)
}

// resident returns the total resident memory of a process tree. Parents must
// come before their children.
func resident(tree []proc.Stat) (total int64) {
	sizes := make(map[int]int64, len(tree))
	for _, s := range tree {
		sizes[s.PID] = s.Resident
		if s.Forked {
			// Until it calls exec, a child counts its parent's pages as its own.
			total += max(0, s.Resident-sizes[s.Parent])
		} else {
			total += s.Resident
		}
	}
	return total
}

// family returns a process and its descendants, parents first.
func family(pid int) []proc.Stat {
	s, err := proc.ReadStat(pid)
	if err != nil {
		return nil
	}
	return append([]proc.Stat{s}, proc.Descendants(pid)...)
}
