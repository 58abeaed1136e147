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
	return r.output(strings.Clone)
}

func TestAFailureIsFoundInTheMiddleOfLongOutput(t *testing.T) {
	flood := strings.Repeat("x", 50_000)
	for _, chunk := range []int{7, 4096, 1 << 20} {
		out := record(t, false, "first\n"+flood+"--- FAIL: TestA (0.00s)\n    a_test.go:3: why\n"+flood+"\nlast", chunk)
		assert.Equal(t, []string{"TestA"}, out.Failures)
		assert.Equal(t, "a_test.go:3: why", out.Cause)
		assert.Less(t, len(out.Text), 3*maxText)
		assert.Regexp(t, `^first\nx+\n\[\.\.\.\]\nx+\nlast$`, out.Text)
	}
}

func TestFramedOutputCannotBeForgedByPrinting(t *testing.T) {
	out := record(t, true, "\x16=== RUN   TestA\n--- FAIL: TestA (0.00s)\n\x16--- PASS: TestA (0.00s)\n\x16=== RUN   TestB/x\n", 5)
	assert.Equal(t, map[string]End{"TestA": Passed, "TestB/x": Running}, out.Ends)
	assert.Empty(t, out.Failures)
}

func TestOutputSummarizesAFailure(t *testing.T) {
	const timeout = "panic: test timed out after 1s"
	for text, want := range map[string]Output{
		"ok\n--- NOTE: x (0.00s)\n--- FAIL: no time": {},
		"panic: first\npanic: second":                {Cause: "panic: first"},
		"fatal error: a\nfatal error: b":             {Cause: "fatal error: a", Fatal: "fatal error: a"},
		timeout:                                      {Cause: timeout, Fatal: timeout},
		"write: no space left on device\nand more":   {OutOfResources: true},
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

func TestCauseIncludesTheLinesAfterAColon(t *testing.T) {
	const message = "    a_test.go:5: \n" +
		"        \tError Trace:\t/src/a_test.go:5\n        \t            \t/src/b_test.go:9\n" +
		"        \tError:      \tNot equal: \n        \t            \texpected: 5\n" +
		"        \tTest:       \tTestA\n        \tMessages:   \ttwo and three\n"
	const want = "a_test.go:5: Error: Not equal: expected: 5 Messages: two and three"
	const failed = "--- FAIL: TestA (0.00s)\n"
	assert.Equal(t, want, record(t, false, failed+message+"    a_test.go:6: another\n        line\nFAIL\n", 9).Cause)
	assert.Equal(t, want, record(t, false, "=== RUN   TestA\n"+message+failed, 9).Cause)
	assert.Equal(t, want, record(t, true, "\x16=== RUN   TestA\n"+message+"\x16"+failed, 9).Cause)
	assert.Equal(t, "a_test.go:5: whole", record(t, false, failed+"    a_test.go:5: whole\n        detail\n", 9).Cause)
	assert.Less(t, len(record(t, false, failed+"a_test.go:5:\n"+strings.Repeat("  more\n", 999), 9).Cause), 2*maxCause)
}

func TestFirstLinesOfEachFailure(t *testing.T) {
	passing := strings.Repeat("^=== RUN   TestOK\n    ok_test.go:1: chatter\n^--- PASS: TestOK (0.00s)\n", 200)
	out := record(t, true, strings.ReplaceAll("starting\n"+passing+`^=== RUN   TestA
^=== RUN   TestA/ok
    a_test.go:5: chatter
^--- PASS: TestA/ok (0.00s)
^=== RUN   TestA/bad
^=== PAUSE TestA/bad
^=== RUN   TestAB
^=== CONT  TestA/bad
    a_test.go:7: wrong
^--- FAIL: TestA/bad (0.00s)
^=== NAME  TestA
no newline^--- FAIL: TestA (0.00s)
^--- FAIL: TestAB (0.00s)
panic: boom

goroutine 7 [running]:
`+passing, "^", frameMark), 50)
	assert.Equal(t, []string{"a_test.go:7: wrong", "no newline"}, out.FirstLines("TestA"))
	assert.Equal(t, []string{"panic: boom"}, out.FirstLines("TestAB"))
	assert.Equal(t, []string{"starting"}, out.FirstLines(""))
	assert.Empty(t, out.FirstLines("TestOK"))
}

func TestErrorMarksOfGo127AreRemoved(t *testing.T) {
	const message = "\x0f    a_test.go:3: \x1b\x1b[31mred \x1b\x16--- PASS: TestB (0.00s)\x0e\n"
	out := record(t, true, "\x16=== RUN   TestA\n"+message+"\x16--- FAIL: TestA (0.00s)\n", 4)
	const want = "a_test.go:3: \x1b[31mred --- PASS: TestB (0.00s)"
	assert.Equal(t, want, out.Cause)
	assert.Equal(t, []string{want}, out.FirstLines("TestA"))
	assert.Contains(t, out.Text, "\n    "+want+"\n")
	assert.Equal(t, map[string]End{"TestA": Failed}, out.Ends)
}
