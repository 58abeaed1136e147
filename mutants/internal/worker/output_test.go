package worker

import (
	"slices"
	"strings"
	"testing"
	"time"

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

func TestWhatOutputSaysOfAFailure(t *testing.T) {
	const timeout = "panic: test timed out after 1s"
	for text, want := range map[string]Output{
		"ok\n--- NOTE: x (0.00s)\n--- FAIL: no time": {},
		"panic: first\npanic: second":                {Cause: "panic: first"},
		"fatal error: a\nfatal error: b":             {Cause: "fatal error: a", Fatal: "fatal error: a"},
		timeout:                                      {Cause: timeout, Fatal: timeout},
		"write: no space left on device\nand more":   {Starved: true},
		"FAIL\tm/a [build failed]\nFAIL":             {Unbuilt: true},
		"FAIL\tm/a [setup failed]":                   {Unbuilt: true},
		"FAIL\tm/a\t0.1s\nit says [build failed]":    {},
		"--- FAIL: TestA (0.00s)\nFAIL":              {Failures: []string{"TestA"}},
		"--- FAIL: TestA (0.00s)\n--- PASS: TestA (0.00s)\n--- FAIL: TestA (0.00s)\n--- FAIL: TestB (0.00s)": {Failures: []string{"TestA", "TestB"}},
		"=== RUN   TestA\na.go:1: fine\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n--- FAIL: TestB (0.00s)":   {Failures: []string{"TestB"}},
		"=== RUN   TestA\na.go:1: why\nnoise\n--- FAIL: TestA (0.00s)\nlater":                                {Failures: []string{"TestA"}, Cause: "a.go:1: why"},
	} {
		got := record(t, false, text, 3)
		want.Text, got.Ends, got.Took = text, nil, nil
		assert.Equal(t, want, got)
	}
}

func TestOutputHasEachEndAndTime(t *testing.T) {
	out := record(t, false, "--- SKIP: TestA (0.00s)\n    --- PASS: TestB/x (1.50s)\n", 100)
	assert.Equal(t, map[string]End{"TestA": Skipped, "TestB/x": Passed}, out.Ends)
	assert.Equal(t, map[string]time.Duration{"TestB/x": 1500 * time.Millisecond}, out.Took)
}
