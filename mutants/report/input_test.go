package report

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALargeFileIsRefused(t *testing.T) {
	sized := func(size int64) *os.File {
		f, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
		require.NoError(t, err)
		t.Cleanup(func() { f.Close() })
		require.NoError(t, f.Truncate(size))
		return f
	}
	_, err := ReadJSON(sized(512<<20 + 1))
	assert.EqualError(t, err, "the report is larger than the limit of 512 MiB")
	_, err = ReadBaseline(sized(128<<20 + 1))
	assert.EqualError(t, err, "the baseline is larger than the limit of 128 MiB")
	_, err = ReadBaseline(sized(0))
	assert.NoError(t, err)
}
