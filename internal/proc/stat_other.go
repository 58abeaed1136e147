//go:build !linux

package proc

// ReadStat describes a process. The error wraps [ErrGone] when there is none.
func ReadStat(pid int) (Stat, error) { return portableStat(pid) }

// List returns the PID of every process that can be seen.
func List() ([]int, error) { return portableList() }

// Descendants returns the processes below root, parents first.
func Descendants(root int) []Stat {
	stats, _ := All()
	return Below(root, stats)
}
