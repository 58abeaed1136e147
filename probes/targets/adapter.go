package targets

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/drain"
)

// These limit what one process of a target may write. A case needs about a
// kilobyte.
const (
	maxStdout = 1 << 20
	maxStderr = 16 << 20
)

// exitTime is how long a target has to exit once its stdin is closed.
const exitTime = 2 * time.Second

// wrapperScript runs the target's command, prints its exit status, and then
// waits until stdin is closed. If the script exited with the target, drain
// would end the processes that the target left before the case had seen them.
const (
	exitMark      = "probes: exit status "
	wrapperScript = `/bin/sh -c "$1"; printf '\n` + exitMark + `%d\n' $?; while read -r _; do :; done`
)

// An adapter is one process of an external target.
type adapter struct {
	execution *drain.Execution
	ctx       context.Context // done once the process is being ended; its cause says why
	end       context.CancelCauseFunc
	stdin     *os.File
	lines     chan string // the lines of stdout; closed at EOF
	stderr    tail
	lastID    int
}

func startAdapter(ctx context.Context, command string) (*adapter, error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirStdin.Close()
	p := &adapter{stdin: stdin, lines: make(chan string)}
	p.ctx, p.end = context.WithCancelCause(ctx)
	p.stderr.flooded = p.end

	stdout, theirStdout := io.Pipe()
	cmd := exec.Command("/bin/sh", "-c", wrapperScript, "probes", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirStdin, theirStdout, &p.stderr
	if p.execution, err = drain.Start(p.ctx, cmd, drain.All(), drain.Grace(0)); err != nil {
		p.end(nil)
		stdin.Close()
		return nil, err
	}
	go func() {
		_, _ = p.execution.Wait() // The script's status says nothing about the target.
		theirStdout.Close()
	}()
	go p.read(stdout)
	return p, nil
}

func (p *adapter) read(stdout *io.PipeReader) {
	defer close(p.lines)
	defer stdout.Close()
	limited := &io.LimitedReader{R: stdout, N: maxStdout}
	for r := bufio.NewReader(limited); ; {
		line, err := r.ReadString('\n')
		if err != nil {
			if limited.N == 0 {
				p.end(fmt.Errorf("the target flooded its stdout: over %d MiB", maxStdout>>20))
			}
			return
		}
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line == "" {
			continue
		}
		select {
		case p.lines <- line:
		case <-p.ctx.Done():
			return
		}
	}
}

// send sends a request and returns its reply. Any failure other than
// "unsupported" ends the process, because later replies could not be trusted.
func (p *adapter) send(ctx context.Context, req request) (reply, error) {
	defer context.AfterFunc(ctx, func() { p.end(context.Cause(ctx)) })()
	p.lastID++
	req.ID = p.lastID
	_ = json.NewEncoder(p.stdin).Encode(req) // If the target is gone, its stdout shows why.

	line, ok := <-p.lines
	if !ok {
		p.end(errors.New("the target was killed before it replied"))
		return reply{}, p.explain(context.Cause(p.ctx))
	}
	answer, err := parseReply(line, req.ID)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		p.end(err)
		err = p.explain(err)
	}
	return answer, err
}

func parseReply(line string, id int) (answer reply, err error) {
	if status, ok := strings.CutPrefix(line, exitMark); ok {
		return answer, fmt.Errorf("the target exited with status %s before it replied", status)
	}
	// A misspelled "error" field must not look like success.
	dec := json.NewDecoder(strings.NewReader(line))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&answer); err != nil {
		return answer, fmt.Errorf("the reply %.80q is broken JSON: %w", line, err)
	}
	switch {
	case dec.InputOffset() < int64(len(line)):
		return answer, fmt.Errorf("the reply %.80q is broken JSON: text follows the object", line)
	case answer.ID != id:
		return answer, fmt.Errorf(`the reply %.80q does not have its request's "id", %d`, line, id)
	case answer.Error != nil:
		return answer, fmt.Errorf("the target failed: %s", *answer.Error)
	case answer.Unsupported != nil:
		return answer, unsupported(*answer.Unsupported)
	}
	return answer, nil
}

// unsupported is a target's reason for not doing something.
type unsupported string

func (u unsupported) Error() string { return "unsupported: " + string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }

// explain waits for the process to exit, and adds the last line of its stderr
// to err.
func (p *adapter) explain(err error) error {
	_, _ = p.execution.Wait()
	if last := p.stderr.lastLine(); last != "" {
		return fmt.Errorf("%w; its stderr ends: %s", err, last)
	}
	return err
}

// Close ends the process and every process that it started. It fails if the
// target crashed, or wrote anything after its last reply.
func (p *adapter) Close() error {
	p.stdin.Close()
	var err error
	select {
	case line, ok := <-p.lines:
		if status, exited := strings.CutPrefix(line, exitMark); exited && status != "0" {
			err = fmt.Errorf("the target exited with status %s", status)
		} else if ok && !exited {
			err = fmt.Errorf("the target wrote %.80q unasked", line)
		} else if !ok {
			err = context.Cause(p.ctx)
		}
	case <-time.After(exitTime):
	}
	p.end(nil)
	_, _ = p.execution.Wait()
	if err == nil {
		return nil
	}
	return p.explain(err)
}

// A tail keeps the end of stderr. Read it only after the process has exited.
type tail struct {
	flooded func(error)
	last    []byte
	total   int
}

func (t *tail) Write(b []byte) (int, error) {
	const keep = 4096
	t.last = append(t.last, b[max(0, len(b)-keep):]...)
	t.last = t.last[max(0, len(t.last)-keep):]
	t.total += len(b)
	if t.total > maxStderr {
		t.flooded(fmt.Errorf("the target flooded its stderr: over %d MiB", maxStderr>>20))
	}
	return len(b), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.last)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}
