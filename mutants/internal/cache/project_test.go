package cache

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// loadProject copies and loads the module in dir as a run does, for a cache in cacheDir.
func loadProject(t *testing.T, dir, cacheDir string) Config {
	project, err := gotool.Locate(t.Context(), dir)
	require.NoError(t, err)
	pool, err := worker.NewPool(worker.Config{Project: project, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	root := pool.Workers[0].Path(dir)
	program, err := load.Load(t.Context(), load.Request{Dir: root, Root: root, Env: pool.Workers[0].Env(), Arch: runtime.GOARCH, Patterns: []string{"./..."}})
	require.NoError(t, err)
	concerns := func(s *load.Suite, m *generate.Mutant) bool {
		return m.Named != nil || s.Files[program.Files[m.Edits[0].File]]
	}
	return Config{Dir: cacheDir, Program: program, Pool: pool, Concerns: concerns, Warn: func(message string) { t.Error(message) }}
}

// within opens the cache as one run would, calls use, and closes the cache.
func within(t *testing.T, config Config, use func(*Cache)) {
	c := Open(config)
	require.NotNil(t, c)
	defer c.Close()
	use(c)
}
