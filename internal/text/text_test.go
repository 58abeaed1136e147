package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClipKeepsWholeCharacters(t *testing.T) {
	assert.Equal(t, "größer", Clip("größer", 8))
	assert.Equal(t, "gr…", Clip("größer", 3))
	assert.Equal(t, "…", Clip("größer", 0))
	assert.Equal(t, "größer", ClipStart("größer", 8))
	assert.Equal(t, "…er", ClipStart("größer", 3))
}

func TestCount(t *testing.T) {
	assert.Equal(t, "0 tests fail", Count(0, "test fails", "tests fail"))
	assert.Equal(t, "1 test fails", Count(1, "test fails", "tests fail"))
	assert.Equal(t, "2 tests fail", Count(2, "test fails", "tests fail"))
}

func TestTextCannotEndItsMarkup(t *testing.T) {
	assert.Empty(t, CodeSpan(""))
	assert.Equal(t, "`@name`", CodeSpan("@name"))
	assert.Equal(t, "``` `a``b ```", CodeSpan("`a``b"))
	assert.Equal(t, "```", Fence("a `b`"))
	assert.Equal(t, "`````", Fence("````\n```"))
	assert.Equal(t, `a\|b\ \|c`, TableCell(`a|b\|c`))
}

func TestAStreamIsReadUpToTheLimit(t *testing.T) {
	data, err := Read(strings.NewReader(strings.Repeat("x", 1<<20)), "report", 1<<20)
	require.NoError(t, err)
	assert.Len(t, data, 1<<20)

	long := strings.NewReader(strings.Repeat("x", 2<<20))
	_, err = Read(long, "report", 1<<20)
	assert.EqualError(t, err, "the report is larger than the limit of 1 MiB")
	assert.Equal(t, 1<<20-1, long.Len(), "the rest is left unread")
}
