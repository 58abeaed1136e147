package probes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
)

const (
	// returnTime is how long a runner may take to return after its command has exited.
	returnTime = 3 * time.Second
	// writerTime replaces returnTime while a process keeps writing to the output,
	// because a runner should give such a process time to finish.
	writerTime = 15 * time.Second
)

// An execution is one job of the target's runner.
type execution struct {
	s      *Scene
	call   *call[string]
	output sink

	mu       sync.Mutex
	cleanups []func() error
}

// newExecution must be called before the job's processes are created, so that
// its cleanup runs after theirs. A runner may be waiting for them to end.
func newExecution(s *Scene) *execution {
	if s.target.Run == nil {
		s.Skipf("the target is not a runner")
	}
	e := &execution{s: s}
	s.Cleanup(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, f := range e.cleanups {
			if err := f(); err != nil {
				s.Errorf("close: %v", err)
			}
		}
	})
	s.Cleanup(func() {
		if e.call != nil {
			e.call.result(s)
		}
	})
	return e
}

func (e *execution) start(command []string, stdout io.Writer) {
	job := Job{Command: command, Stdout: stdout, Cleanup: func(f func() error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.cleanups = append(e.cleanups, f)
	}}
	e.call = startCall(e.s.ctx, "run", func(ctx context.Context) (string, error) { return e.s.target.Run(ctx, job) })
}

// reaches waits until there reports true. It returns false if the runner
// returns first.
func (e *execution) reaches(there func() bool) bool {
	for !there() {
		select {
		case <-e.call.done:
			e.call.result(e.s)
			return there()
		case <-e.s.ctx.Done():
			e.call.result(e.s)
		case <-time.After(pollInterval):
		}
	}
	return true
}

// returns reports whether the runner returns within limit, counted from when over
// reports that the command has done its work.
func (e *execution) returns(limit time.Duration, over func() bool) bool {
	e.reaches(over)
	if !e.s.within(limit, e.call.returned) {
		e.s.logVerbatim(fmt.Sprintf("the runner has not returned after %d s", limit/time.Second))
		return false
	}
	e.finish()
	return true
}

func (e *execution) finish() { e.s.logReply("the runner returned", e.call.result(e.s)) }

func (e *execution) expectBothLines() {
	e.s.Expect("sentinel", e.output.hasLine(fixtures.Sentinel), true)
	e.s.Expect("last_line", e.output.hasLine(fixtures.LastLine), true)
}

// maxOutput is far more than any job prints.
const maxOutput = 4 << 20

// A sink collects a job's output.
type sink struct {
	mu   sync.Mutex
	data []byte
}

func (k *sink) Write(b []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.data)+len(b) > maxOutput {
		return 0, errors.New("the target flooded the job's output")
	}
	k.data = append(k.data, b...)
	return len(b), nil
}

func (k *sink) bytes() []byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	return bytes.Clone(k.data)
}

func (k *sink) hasLine(line string) bool {
	return strings.Contains("\n"+string(k.bytes()), "\n"+line+"\n")
}

// A pidFile is a file in which a job's script writes a PID, to show how far it
// has run.
type pidFile string

func newPIDFile(s *Scene) pidFile { return pidFile(filepath.Join(s.TempDir(), "pid")) }

func (f pidFile) pid() int {
	text, _ := os.ReadFile(string(f))
	line, _, _ := strings.Cut(string(text), "\n")
	pid, _ := strconv.Atoi(line) // 0 until it is written
	return pid
}

func (f pidFile) written() bool { return f.pid() != 0 }

func (f pidFile) exited() bool { return f.written() && !alive(f.pid()) }

// script returns the command for a shell script in which $0 is the file's path.
func (f pidFile) script(text string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", text, string(f)}, args...)
}
