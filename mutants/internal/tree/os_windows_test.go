package tree

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRemoveWaitsForAnOpenFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.Mkdir(dir, 0o700))
	f, err := os.Create(filepath.Join(dir, "open"))
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		assert.Error(t, Remove(dir), "the file stays open")
		time.AfterFunc(3*time.Second, func() { f.Close() })
		assert.NoError(t, Remove(dir))
	})
	assert.NoDirExists(t, dir)
}
