package mutants_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// tested has one named mutant, which its one test kills unless it is short.
const tested = `
-- a/mutants.toml --
[[mutant]]
name    = "always"
find    = "n > 1"
replace = "true"
-- a/a.go --
package a

func Over(n int) bool { return n > 1 }
-- a/a_test.go --
package a

import "testing"

func TestOver(t *testing.T) {
	if !Over(2) || !testing.Short() && Over(1) {
		t.Fail()
	}
}

func TestNothing(*testing.T) {}
`

// The run stands in for go test in CI, so a kill from the cache must not hide a broken package.
func TestAWholeRunFailsForAPackageThatNoMutantNeeds(t *testing.T) {
	for cause, archive := range map[string]string{
		"TestRed":            "-- b/b_test.go --\npackage b\nimport \"testing\"\nfunc TestRed(t *testing.T) { t.Fail() }\n",
		"undefined: missing": "-- b/b.go --\npackage b\nvar _ = missing\n",
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			opts := mutants.Options{Dir: modtest.New(t, tested), Only: mutants.Named, Cache: t.TempDir(), Jobs: 1}
			_, err := mutants.Run(t.Context(), opts)
			require.NoError(t, err)

			modtest.Write(t, opts.Dir, archive)
			_, err = mutants.Run(t.Context(), opts)
			require.ErrorContains(t, err, cause)

			opts.IDs = []string{"always"}
			result, err := mutants.Run(t.Context(), opts)
			require.NoError(t, err)
			assert.Equal(t, "always:Killed", listed(result))
		})
	}
}

func TestAKillIsNotCarriedToOtherOptions(t *testing.T) {
	t.Parallel()
	dir, cache := modtest.New(t, tested), t.TempDir()
	for _, c := range []struct {
		opts mutants.Options
		want mutant.Status
	}{
		{mutants.Options{MaxTime: time.Nanosecond}, mutant.Pending},
		{mutants.Options{MaxTime: time.Hour}, mutant.Killed},
		{mutants.Options{Short: true}, mutant.Survived},
		{mutants.Options{Skip: []mutant.Test{{Package: "example.com/m/a", Name: "TestOver"}}}, mutant.NoCoverage},
	} {
		c.opts.Dir, c.opts.Cache, c.opts.Only, c.opts.Jobs = dir, cache, mutants.Named, 1
		result, err := mutants.Run(t.Context(), c.opts)
		require.NoError(t, err)
		assert.Equal(t, c.want, result.Outcomes[0].Status, "%+v", c.opts)
	}
}

func TestANamedMutantIsTheOneThatWasGenerated(t *testing.T) {
	t.Parallel()
	opts := mutants.Options{Dir: modtest.New(t, tested+"-- b/b.go --\npackage b\n"), Only: mutants.Generated, Operators: []string{"boundary"}}
	all, err := mutants.List(t.Context(), opts)
	require.NoError(t, err)
	id := all.Outcomes[0].ID

	// Whatever narrows a run is no reason not to find a mutant.
	root := opts.Dir
	opts.Dir, opts.Operators, opts.Exclude = filepath.Join(root, "b"), []string{"statement"}, []string{"a"}
	found, err := mutants.Find(t.Context(), opts, id)
	require.NoError(t, err)
	assert.Equal(t, all.Outcomes, found.Outcomes)

	_, err = mutants.Name(t.Context(), opts, id, "always", "")
	require.ErrorContains(t, err, "is taken")
	_, err = mutants.Name(t.Context(), opts, "always", "again", "")
	require.ErrorContains(t, err, "named mutant already")
	file, err := mutants.Name(t.Context(), opts, id, "one-is-over", "one is not over one")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(root, "a", "mutants.toml"), file)

	for _, id := range []string{id, "one-is-over"} {
		var out strings.Builder
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "cat ../a/a.go; exit 3")
		cmd.Stdout = &out
		status, err := mutants.Exec(t.Context(), opts, id, cmd)
		require.NoError(t, err)
		assert.Equal(t, 3, status)
		assert.Contains(t, out.String(), "return n >= 1")
	}
}
