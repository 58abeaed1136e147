package proc

import (
	"os"
	"strconv"
	"strings"
)

// Descendants returns the processes below root, parents first. If the kernel
// lists the children of a process, the cost depends only on the size of that
// tree.
func Descendants(root int) []Stat {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		stats, _ := All()
		return Below(root, stats)
	}
	below := children(root)
	for i := 0; i < len(below); i++ {
		below = append(below, children(below[i].PID)...)
	}
	return below
}

func children(pid int) []Stat {
	var found []Stat
	threads, _ := numbers(path(pid, "task"))
	for _, thread := range threads {
		text, _ := os.ReadFile(path(pid, "task/"+strconv.Itoa(thread)+"/children"))
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			if s, err := ReadStat(child); err == nil && s.Parent == pid {
				found = append(found, s)
			}
		}
	}
	return found
}
