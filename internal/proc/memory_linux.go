package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// FreeMemory returns the number of bytes that new processes can use without swapping, and
// without passing a limit of this process's control group. It returns 0 if that is unknown.
func FreeMemory() int64 { return freeMemory(os.DirFS("/")) }

func freeMemory(root fs.FS) int64 {
	// number reads the number that follows key in a file. A limit may be the word "max" instead.
	number := func(file, key string) (n int64, ok bool) {
		data, _ := fs.ReadFile(root, file) // a missing file has no number
		_, rest, _ := strings.Cut("\n"+string(data), "\n"+key)
		_, err := fmt.Sscan(rest, &n)
		return n, err == nil
	}
	kilobytes, _ := number("proc/meminfo", "MemAvailable:")
	free := kilobytes << 10
	if limit, ok := number("sys/fs/cgroup/memory/memory.limit_in_bytes", ""); ok { // version 1
		free = min(free, limit)
	}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	_, group, _ := strings.Cut("\n"+string(groups), "\n0::")
	group, _, _ = strings.Cut(group, "\n")
	for dir := filepath.Join("/", group); ; dir = filepath.Dir(dir) {
		if limit, ok := number(filepath.Join("sys/fs/cgroup", dir, "memory.max"), ""); ok {
			used, _ := number(filepath.Join("sys/fs/cgroup", dir, "memory.stat"), "anon ")
			free = min(free, max(limit-used, 1))
		}
		if dir == "/" {
			return free
		}
	}
}
