package gocache

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestMain(m *testing.M) {
	Init()
	m.Run()
}

func TestBuildsReadTheSharedCacheAndWriteThePrivateOne(t *testing.T) {
	dir := modtest.New(t, "-- dep/dep.go --\npackage dep\n-- a.go --\npackage a\n\nimport _ \"example.com/m/dep\"\n")
	shared, private := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	compiled := func(env ...string) []string {
		cmd := exec.Command("go", "build", "-v", "./...")
		cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "GOCACHE="+shared, "GOCACHEPROG="), env...)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return strings.Fields(string(out))
	}
	entries := func() []string {
		names, err := fs.Glob(os.DirFS(shared), "*/*")
		require.NoError(t, err)
		return names
	}
	require.Len(t, compiled(), 2)
	before := entries()

	setting, err := Setting(shared, private)
	require.NoError(t, err)
	modtest.Write(t, dir, "-- b.go --\npackage a\n\nvar Mutant int\n")
	assert.Equal(t, []string{"example.com/m"}, compiled(setting))
	assert.Empty(t, compiled(setting))
	assert.Equal(t, before, entries())
}
