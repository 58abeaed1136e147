package worker

import (
	"bytes"
	"cmp"
	"strings"
	"time"
)

// An End is how go test said that a test ended.
type End string

// The ends. A test that began and has no other end is Running.
const (
	Running End = "RUN"
	Passed  End = "PASS"
	Failed  End = "FAIL"
	Skipped End = "SKIP"
)

// Output is what is kept of a process's output. None of it decides whether the
// process failed, since tests can print anything.
type Output struct {
	// Text is its two ends.
	Text string
	// Failures names the tests that failed, in order, and Cause is the first
	// line that says why.
	Failures []string
	Cause    string
	// Ends has every test that was reported, by name.
	Ends map[string]End
	// Took has the time of those that took any to speak of.
	Took map[string]time.Duration
	// Fatal is the run time's first fatal error, or go test's own timeout.
	Fatal string
	// Starved says that the machine may have lacked disk, memory or processes.
	Starved bool
	// Unbuilt says that go test could not build a package.
	Unbuilt bool
}

const (
	keep     = 4 << 10
	maxLine  = 1 << 10
	maxTests = 100_000
)

// A recorder takes any amount of output in constant memory.
type recorder struct {
	Output
	// framed says that go test's own lines begin with its marker.
	framed           bool
	head, tail, line []byte
	dropped          bool
	// logged is the last line of the test that is running, under -v.
	logged string
}

func (r *recorder) Write(data []byte) (int, error) {
	room := min(keep-len(r.head), len(data))
	r.head = append(r.head, data[:room]...)
	if r.tail = append(r.tail, data[max(room, len(data)-2*keep):]...); len(r.tail) > keep {
		r.tail, r.dropped = append(r.tail[:0], r.tail[len(r.tail)-keep:]...), true
	}
	for line := range bytes.Lines(data) {
		// A report may follow output that did not end its line.
		r.line = append(r.line, line[max(0, len(line)-maxLine):]...)
		r.line = append(r.line[:0], r.line[max(0, len(r.line)-maxLine):]...)
		if line[len(line)-1] == '\n' {
			r.read(strings.TrimSpace(string(r.line)))
			r.line = r.line[:0]
		}
	}
	return len(data), nil
}

var starvation = []string{"no space left on device", "disk quota exceeded", "resource temporarily unavailable", "cannot allocate memory", "failed to create new OS thread"}

func (r *recorder) read(line string) {
	if end, name, took := r.report(line); end != "" {
		if r.Ends == nil {
			r.Ends, r.Took = map[string]End{}, map[string]time.Duration{}
		}
		if len(r.Ends) < maxTests && r.Ends[name] != Failed {
			if took > 0 {
				r.Took[name] = took
			}
			if r.Ends[name] = end; end == Failed {
				r.Failures, r.Cause = append(r.Failures, name), cmp.Or(r.Cause, r.logged)
			}
		}
		r.logged = ""
		return
	}
	if len(r.Ends) > len(r.Failures) && strings.Contains(line, ".go:") {
		r.logged = line
	}
	fatal := strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: test timed out after ")
	if fatal && r.Fatal == "" {
		r.Fatal = line
	}
	if r.Cause == "" && !r.framed && (len(r.Failures) > 0 || fatal || strings.HasPrefix(line, "panic: ")) && line != "FAIL" {
		r.Cause = line
	}
	r.Unbuilt = r.Unbuilt || strings.HasPrefix(line, "FAIL\t") && (strings.HasSuffix(line, " [build failed]") || strings.HasSuffix(line, " [setup failed]"))
	for _, sign := range starvation {
		r.Starved = r.Starved || strings.Contains(line, sign)
	}
}

// report takes apart a line such as "--- FAIL: TestFee/zero (0.00s)".
func (r *recorder) report(line string) (end End, name string, took time.Duration) {
	if r.framed {
		_, line, _ = strings.Cut(line, "\x16")
	}
	if name, ok := strings.CutPrefix(line, "=== RUN "); ok {
		return Running, strings.TrimSpace(name), 0
	}
	at := strings.LastIndex(line, "--- ")
	if at < 0 || !strings.HasSuffix(line, "s)") {
		return "", "", 0
	}
	word, rest, _ := strings.Cut(line[at+len("--- "):], ": ")
	name, rest, _ = strings.Cut(rest, " (")
	took, _ = time.ParseDuration(strings.TrimSuffix(rest, ")"))
	if end = End(word); end != Passed && end != Failed && end != Skipped {
		return "", "", 0
	}
	return end, name, took
}

func (r *recorder) output() Output {
	r.read(strings.TrimSpace(string(r.line)))
	gap := ""
	if r.dropped {
		gap = "\n[...]\n"
	}
	r.Text = strings.ReplaceAll(string(r.head)+gap+string(r.tail), "\x16", "")
	return r.Output
}
