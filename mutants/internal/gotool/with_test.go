package gotool

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyNewFilesBelowTheRootCanBeAdded(t *testing.T) {
	p := &Project{Root: t.TempDir(), Rewritten: map[string]string{}}
	require.NoError(t, os.WriteFile(filepath.Join(p.Root, "old.go"), nil, 0o600))
	for _, name := range []string{"old.go", "../new.go", ""} {
		_, err := p.With(map[string]string{name: "text"})
		require.ErrorContains(t, err, "must be a new file", name)
	}
	with, err := p.With(map[string]string{"a/new.go": "text"})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{filepath.Join(p.Root, "a", "new.go"): "text"}, with.Rewritten)
	assert.Empty(t, p.Rewritten)
}
