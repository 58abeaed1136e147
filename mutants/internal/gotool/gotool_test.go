package gotool

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestFlagsArePartedAsGoTestPartsThem(t *testing.T) {
	f, err := ParseFlags(`-mod=mod -short -w '-exec=env A=1'`, []string{"-tags", "a,b", "--race", "-run", "X", "-vet=all", "-update", "yes", "-args", "-tags"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-tags=a,b", "-race=true"}, f.Build)
	assert.Equal(t, []string{"-test.short=true", "-test.run=X", "-update", "yes", "-tags"}, f.Test)
	assert.Equal(t, []string{"env", "A=1"}, f.Exec)
	assert.True(t, f.Has("mod") && f.Has("race") && !f.Has("skip"))

	_, err = ParseFlags("", []string{"-run"})
	assert.ErrorContains(t, err, "-run needs a value")
}

func TestAbsoluteReplacementsAreMadeRelative(t *testing.T) {
	t.Setenv("GOWORK", "off")
	dir := modtest.New(t, "-- fork/go.mod --\nmodule example.com/fork\n")
	fork, app := filepath.Join(dir, "fork"), filepath.Join(dir, "app")
	modtest.Write(t, app, fmt.Sprintf("-- go.mod --\nmodule example.com/app\n\nreplace example.com/fork => %q\n", fork))
	p, err := Locate(t.Context(), app)
	require.NoError(t, err)
	assert.Equal(t, app, p.Root)
	assert.Equal(t, []string{fork}, p.Replacements)
	assert.Contains(t, p.Rewritten[filepath.Join(app, "go.mod")], "=> ./../fork\n")
}
