// These tests began as drafts of mutate draft.

package gotool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseFlags(t *testing.T) {
	got, err := ParseFlags("", []string{"-tags", " ,", "-race"})
	require.NoError(t, err)
	assert.Equal(t, []string{"-tags= ,", "-race=true"}, got.Build)
	assert.Equal(t, []string{"race"}, got.Tags())
}
