package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamIsReadUpToTheLimit(t *testing.T) {
	data, err := readText(strings.NewReader(strings.Repeat("x", 1<<20)), "report", 1<<20)
	require.NoError(t, err)
	assert.Len(t, data, 1<<20)

	long := strings.NewReader(strings.Repeat("x", 2<<20))
	_, err = readText(long, "report", 1<<20)
	assert.EqualError(t, err, "the report is larger than the limit of 1 MiB")
	assert.Equal(t, 1<<20-1, long.Len(), "the rest is left unread")
}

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
	_, err = readText(sized(1<<20), "report", 1<<20)
	assert.NoError(t, err)
}
