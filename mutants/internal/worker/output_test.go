package worker

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func record(t *testing.T, framed bool, text string, chunk int) Output {
	r := &recorder{framed: framed}
	for part := range slices.Chunk([]byte(text), chunk) {
		n, err := r.Write(part)
		require.NoError(t, err)
		require.Len(t, part, n)
	}
	return r.output()
}

func TestAFailureIsFoundInTheMiddleOfAFlood(t *testing.T) {
	flood := strings.Repeat("x", 50_000)
	for _, chunk := range []int{7, 4096, 1 << 20} {
		out := record(t, false, "first\n"+flood+"--- FAIL: TestA (0.00s)\n    a_test.go:3: why\n"+flood+"\nlast", chunk)
		assert.Equal(t, []string{"TestA"}, out.Failures)
		assert.Equal(t, "a_test.go:3: why", out.Cause)
		assert.Less(t, len(out.Text), 3*keep)
		assert.Regexp(t, `^first\nx+\n\[\.\.\.\]\nx+\nlast$`, out.Text)
	}
}

func TestFramedOutputCannotBeForgedByPrinting(t *testing.T) {
	out := record(t, true, "\x16=== RUN   TestA\n--- FAIL: TestA (0.00s)\n\x16--- PASS: TestA (0.00s)\n\x16=== RUN   TestB/x\n", 5)
	assert.Equal(t, map[string]End{"TestA": Passed, "TestB/x": Running}, out.Ends)
	assert.Empty(t, out.Failures)
}
