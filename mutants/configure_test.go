package mutants_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestEachSettingReachesTheOptions(t *testing.T) {
	cache := t.TempDir()
	root := modtest.New(t, `
-- mutants.toml --
only        = "named"
operators   = ["boundary"]
exclude     = ["gen"]
min-score   = 80
baseline    = "baseline.json"
tags        = ["a"]
race        = true
short       = true
tests       = ["./e2e", "example.com/m/app"]
build-flags = ["-trimpath"]
test-flags  = ["-v"]
jobs        = 3
engine      = "compile"
timeout     = "2s"
max-time    = "3m"
memory      = "1MiB"
isolate     = "require"
no-cache    = true
cache       = '`+cache+`'
-- below/p.go --
package p
`)
	dir := filepath.Join(root, "below")
	opts, err := mutants.Configure(t.Context(), dir)
	require.NoError(t, err)
	assert.EqualExportedValues(t, mutants.Options{
		Dir: dir, Tests: []string{filepath.Join(root, "e2e"), "example.com/m/app"},
		Only: mutants.Named, Operators: []string{"boundary"}, Exclude: []string{"gen"},
		MinScore: 80, Baseline: filepath.Join(root, "baseline.json"),
		Tags: []string{"a"}, Race: true, Short: true, BuildFlags: []string{"-trimpath"}, TestFlags: []string{"-v"},
		Jobs: 3, Engine: mutants.CompileEngine, Isolate: mutants.RequireIsolation,
		Timeout: 2 * time.Second, MaxTime: 3 * time.Minute, Memory: 1 << 20, Cache: cache, NoCache: true,
	}, opts)

	modtest.Write(t, root, "-- mutants.toml --\n")
	opts, err = mutants.Configure(t.Context(), dir)
	require.NoError(t, err)
	assert.EqualExportedValues(t, mutants.Options{Dir: dir}, opts)

	opts.Dir = t.TempDir()
	_, err = mutants.List(t.Context(), opts)
	assert.ErrorIs(t, err, mutants.ErrUsage)
	assert.ErrorContains(t, err, "no go.mod", "the options still lead to the module that they came from")

	modtest.Write(t, root, "-- mutants.toml --\njobs = true\n")
	_, err = mutants.Configure(t.Context(), dir)
	assert.ErrorIs(t, err, mutants.ErrUsage)
}
