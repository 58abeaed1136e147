package proc

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestFreeMemory(t *testing.T) {
	assert.Positive(t, FreeMemory())
	assert.Zero(t, freeMemory(fstest.MapFS{}))
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no limit":             {map[string]string{"sys/fs/cgroup/jobs/one/memory.max": "max\n"}, 8192},
		"a higher limit":       {map[string]string{"sys/fs/cgroup/jobs/one/memory.max": "9000\n"}, 8192},
		"a limit on the root":  {map[string]string{"sys/fs/cgroup/memory.max": "5000\n"}, 5000},
		"a limit of version 1": {map[string]string{"sys/fs/cgroup/memory/memory.limit_in_bytes": "3000\n"}, 3000},
		"a parent's limit, partly used": {map[string]string{
			"sys/fs/cgroup/jobs/memory.max": "5000\n", "sys/fs/cgroup/jobs/memory.stat": "anon_thp 7\nanon 1000\n",
		}, 4000},
	} {
		root := fstest.MapFS{
			"proc/meminfo":     {Data: []byte("MemTotal:  16 kB\nMemAvailable:   8 kB\n")},
			"proc/self/cgroup": {Data: []byte("1:cpu:/other\n0::/jobs/one\n")},
		}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, c.want, freeMemory(root), name)
	}
}
