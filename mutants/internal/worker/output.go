package worker

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An End is the state of a test as the test binary last reported it.
type End string

// The states of a test. A test that started and never finished is Running.
const (
	Running End = "RUN"
	Passed  End = "PASS"
	Failed  End = "FAIL"
	Skipped End = "SKIP"
)

// Output is a summary of what a process printed. It never decides whether the
// process failed, because tests can print anything.
type Output struct {
	// Text has the start and the end of the output.
	Text string
	// Failures names the tests that failed, in order.
	Failures []string
	// Cause is the first failure message, on one line.
	Cause string
	// Ends has the state of every test and subtest that was reported, by name.
	Ends map[string]End
	// Took has the reported duration of each test, unless that was zero.
	Took map[string]time.Duration
	// Fatal is the first fatal error of the runtime, or the test binary's own timeout.
	Fatal string
	// OutOfResources is set if the machine may have lacked disk space, memory or processes.
	OutOfResources bool
	// Unbuilt is set if go test could not build a package.
	Unbuilt bool

	// printed has the first lines of each test that has not passed or been skipped.
	printed map[string][]numberedLine
}

type numberedLine struct {
	number int
	text   string
}

const (
	maxText     = 4 << 10 // bytes kept at each end of the output
	maxLine     = 1 << 10 // bytes kept of a line
	maxCause    = 300     // bytes after which a cause gets no further line
	maxTests    = 100_000 // tests whose state is kept
	maxPrinters = 2_000   // tests whose first lines are kept
	maxPrinted  = 8       // lines kept for a test
)

// FirstLines returns the first lines that a failed test and its failed subtests
// printed in a verbose run. For the name "" it returns the first lines that were
// printed outside any test. It leaves out goroutine stacks.
func (o Output) FirstLines(test string) []string {
	var lines []numberedLine
	for name, printed := range o.printed {
		if name == test || strings.HasPrefix(name, test+"/") {
			lines = append(lines, printed...)
		}
	}
	slices.SortFunc(lines, func(a, b numberedLine) int { return a.number - b.number })
	var texts []string
	for _, line := range lines[:min(len(lines), maxPrinted)] {
		if len(texts) > 0 && strings.HasPrefix(line.text, "goroutine ") {
			break
		}
		texts = append(texts, line.text)
	}
	return texts
}

// A recorder builds an Output from any amount of text in bounded memory.
type recorder struct {
	Output
	// framed is set if the test binary starts its own lines with frameMark.
	framed           bool
	head, tail, line []byte
	dropped          bool
	lines            int
	// current is the test that is printing, or "".
	current string
	// logged is the latest message of the running test, under -v.
	logged string
	// continued points to Cause or logged while the next line may belong to that message.
	continued *string
}

// frameMark starts each line that -test.v=test2json prints about a test.
const frameMark = "\x16"

// errorMarks removes the ^O and ^N that Go 1.27 puts around an error, and undoes
// the escaping of such bytes in a test's own message.
var errorMarks = strings.NewReplacer(
	"\x1b\x1b", "\x1b", "\x1b"+frameMark, "", "\x1b\x0f", "", "\x1b\x0e", "", "\x0f", "", "\x0e", "",
)

func (r *recorder) Write(data []byte) (int, error) {
	room := min(maxText-len(r.head), len(data))
	r.head = append(r.head, data[:room]...)
	r.tail = append(r.tail, data[max(room, len(data)-2*maxText):]...)
	if len(r.tail) > maxText {
		r.tail = append(r.tail[:0], r.tail[len(r.tail)-maxText:]...)
		r.dropped = true
	}
	for line := range bytes.Lines(data) {
		// Keep the end of a long line. A report can follow output that has no newline.
		r.line = append(r.line, line[max(0, len(line)-maxLine):]...)
		r.line = append(r.line[:0], r.line[max(0, len(r.line)-maxLine):]...)
		if line[len(line)-1] == '\n' {
			r.readLine()
		}
	}
	return len(data), nil
}

func (r *recorder) readLine() {
	line := strings.TrimRight(errorMarks.Replace(string(r.line)), " \t\r\n")
	r.line = r.line[:0]
	report := line
	if r.framed {
		line, report, _ = strings.Cut(line, frameMark)
		r.readText(line)
	}
	if r.readReport(strings.TrimSpace(report)) {
		r.logged, r.continued = "", nil
	} else if !r.framed {
		r.readText(line)
	}
}

// readReport records a line such as "--- FAIL: TestFee/zero (0.00s)", and reports
// whether it was a test's start or end.
func (r *recorder) readReport(line string) bool {
	if rest, ok := strings.CutPrefix(line, "=== "); ok {
		action, rest, _ := strings.Cut(rest, " ")
		r.current, _, _ = strings.Cut(strings.TrimSpace(rest), " ")
		if End(action) == Running {
			r.setEnd(r.current, Running, 0)
		}
		return End(action) == Running
	}
	at := strings.LastIndex(line, "--- ")
	if at < 0 || !strings.HasSuffix(line, "s)") {
		return false
	}
	word, rest, _ := strings.Cut(line[at+len("--- "):], ": ")
	name, rest, _ := strings.Cut(rest, " (")
	took, _ := time.ParseDuration(strings.TrimSuffix(rest, ")"))
	switch End(word) {
	case Failed:
		r.current = name // A panic, and an example's output, follow the report.
	case Passed, Skipped:
		r.current = name[:max(strings.LastIndex(name, "/"), 0)]
	default:
		return false
	}
	r.setEnd(name, End(word), took)
	return true
}

func (r *recorder) setEnd(name string, end End, took time.Duration) {
	if r.Ends == nil {
		r.Ends, r.Took = map[string]End{}, map[string]time.Duration{}
	}
	if len(r.Ends) >= maxTests || r.Ends[name] == Failed {
		return
	}
	r.Ends[name] = end
	if took > 0 {
		r.Took[name] = took
	}
	switch end {
	case Failed:
		r.Failures = append(r.Failures, name)
		r.Cause = cmp.Or(r.Cause, r.logged)
	case Passed, Skipped:
		delete(r.printed, name)
	}
}

var resourceErrors = []string{
	"no space left on device", "disk quota exceeded", "resource temporarily unavailable",
	"cannot allocate memory", "failed to create new OS thread",
	// These are the words of Windows, in English.
	"not enough space on the disk", "paging file is too small", "Insufficient system resources",
	"Not enough memory resources",
}

// readText records a line that is not a report about a test.
func (r *recorder) readText(indented string) {
	line := strings.TrimSpace(indented)
	if line == "" {
		return
	}
	r.keepPrinted(indented)
	fatal := strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: test timed out after ")
	if fatal && r.Fatal == "" {
		r.Fatal = line
	}
	if strings.HasPrefix(line, "FAIL\t") {
		r.Unbuilt = r.Unbuilt || strings.HasSuffix(line, "[build failed]") || strings.HasSuffix(line, "[setup failed]")
	}
	for _, message := range resourceErrors {
		r.OutOfResources = r.OutOfResources || strings.Contains(line, message)
	}

	failing := len(r.Failures) > 0 || fatal || strings.HasPrefix(line, "panic: ")
	switch {
	case r.continued != nil && line != indented && !startsMessage.MatchString(line):
		if len(*r.continued) < maxCause && !onlyLocates.MatchString(line) {
			*r.continued += " " + strings.Join(strings.Fields(line), " ")
		}
	case r.Cause == "" && !r.framed && failing && line != "FAIL":
		r.startMessage(&r.Cause, line)
	case len(r.Ends) > len(r.Failures) && strings.Contains(line, ".go:"):
		r.startMessage(&r.logged, line)
	default:
		r.continued = nil
	}
}

var (
	startsMessage = regexp.MustCompile(`^\S+\.go:\d+:( |$)`)
	// onlyLocates matches the lines of a message that say where the test failed, not why.
	onlyLocates = regexp.MustCompile(`\.go:\d+$|^Test:\s`)
)

// startMessage stores the first line of a message. If that line ends in a colon,
// as those of testify and go-cmp do, the indented lines after it are added.
func (r *recorder) startMessage(message *string, line string) {
	*message, r.continued = line, nil
	if strings.HasSuffix(line, ":") {
		r.continued = message
	}
}

func (r *recorder) keepPrinted(line string) {
	kept, known := r.printed[r.current]
	full := len(kept) == maxPrinted || !known && len(r.printed) == maxPrinters
	if !r.framed || full || line == "FAIL" || line == "PASS" {
		return
	}
	if r.printed == nil {
		r.printed = map[string][]numberedLine{}
	}
	r.lines++
	r.printed[r.current] = append(kept, numberedLine{r.lines, strings.TrimPrefix(line, "    ")})
}

// output returns the summary, after scrub has been applied to its text.
func (r *recorder) output(scrub func(string) string) Output {
	r.readLine()
	gap := ""
	if r.dropped {
		gap = "\n[...]\n"
	}
	r.Text = scrub(strings.ReplaceAll(errorMarks.Replace(string(r.head)+gap+string(r.tail)), frameMark, ""))
	r.Cause = scrub(r.Cause)
	for _, lines := range r.printed {
		for i := range lines {
			lines[i].text = scrub(lines[i].text)
		}
	}
	return r.Output
}
