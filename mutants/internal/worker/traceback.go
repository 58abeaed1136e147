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

// A traceback finds the test in which a process has crashed. After each panic or fatal error, it reads
// the frames of the first running goroutine, which is the one that crashed.
type traceback struct {
	// awaited is set between the message and those frames, and inFrames while they last.
	awaited, inFrames bool
	// test is the outermost test among the frames so far.
	test string
}

// read handles the next line of the output.
func (t *traceback) read(line string) {
	switch {
	case strings.Contains(line, "panic: ") || strings.Contains(line, "fatal error: "):
		*t = traceback{awaited: true}
	case t.awaited && runningGoroutine.MatchString(line):
		t.awaited, t.inFrames = false, true
	case line == "":
		t.inFrames = false
	case t.inFrames:
		if match := testFrame.FindStringSubmatch(line); match != nil {
			t.test = match[1]
		}
	}
}
