package worker

import (
	"regexp"
	"strings"
)

var (
	// runningGoroutine matches the first line of the traceback of a goroutine that was running.
	runningGoroutine = regexp.MustCompile(`^goroutine \d+ .*\[running.*\]:$`)
	// testFrame matches a frame of a test or of one of its closures, and captures the name of the test.
	testFrame = regexp.MustCompile(`^(?:created by )?(?:\S+/)?[^\s/.]+\.((?:Test|Fuzz|Example)[^\s/.(]*)([.( ]|$)`)
)

// A traceback finds the test in which a process has crashed. It reads the first
// traceback of a running goroutine, which is the one that crashed.
type traceback struct {
	started, ended bool
	// test is the outermost test among the frames so far.
	test string
}

// read handles the next line of the output.
func (t *traceback) read(line string) {
	switch {
	case t.ended:
	case !t.started:
		t.started = strings.HasPrefix(line, "goroutine ") && runningGoroutine.MatchString(line)
	case line == "":
		t.ended = true
	default:
		if match := testFrame.FindStringSubmatch(line); match != nil {
			t.test = match[1]
		}
	}
}
