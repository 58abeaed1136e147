// These tests began as drafts of mutate draft.

package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChange(t *testing.T) {
	tests := []struct {
		name   string
		before string
		after  string
		want   string
	}{
		{name: "empty after", before: "a", after: "", want: "drop a"},
		{name: "empty before and empty after", before: "", after: "", want: ""},
		{name: "both", before: "a", after: "b", want: "a → b"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := Change(tt.before, tt.after)
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestClip(t *testing.T) {
	tests := []struct {
		name string
		s    string
		n    int
		want string
	}{
		{name: "invalid UTF-8", s: "\x80", n: 0, want: "…"},
		{name: "inside a character", s: "é", n: 1, want: "…"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := Clip(tt.s, tt.n)
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestClipStart(t *testing.T) {
	got := ClipStart("a", 0)
	assert.Equal(t, "…", got)
}

func TestCodeSpan(t *testing.T) {
	got := CodeSpan("`")
	assert.Equal(t, "`` ` ``", got)
}

func TestEscape(t *testing.T) {
	tests := []struct {
		name string
		s    string
		want string
	}{
		{name: "tab", s: "\t", want: "\t"},
		{name: "control character", s: "\x00", want: `\x00`},
		{name: "backslash", s: `\`, want: `\`},
		{name: "byte order mark", s: "\ufeff", want: "\ufeff"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := Escape(tt.s)
			assert.Equal(t, tt.want, got)
		})
	}
}
