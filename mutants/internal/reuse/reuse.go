// Package reuse drives a woven test binary that makes several runs in one process.
// Fuzzers call this persistent mode. The other end is in package again.
package reuse

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// A Process is a test binary that waits for requests. Its methods must not be called concurrently.
type Process struct {
	requests *os.File
	output   *bufio.Reader
	stop     func()
	// exited is closed once result and err are set.
	exited chan struct{}
	result drain.Result
	err    error
	// cpu is the CPU time that the process had used at its last reply.
	cpu time.Duration
	// ready is set while the process waits for a request.
	ready bool
}

// A Request describes one run. Empty patterns leave those of the command line in force.
type Request struct {
	Run, Skip string
	FailFast  bool
	Settings  weave.Settings
}

// Start starts a test binary whose settings file holds reuse.Start. The caller must
// call [Process.Wait] before the first request, and [Process.Close] in the end.
func Start(cmd *exec.Cmd, reuse *weave.Reuse, opts ...drain.Option) (*Process, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	ctx, cancel := context.WithCancel(context.Background())
	p := &Process{requests: requests, output: bufio.NewReader(output), exited: make(chan struct{}), stop: cancel}
	go func() {
		p.result, p.err = drain.Run(ctx, cmd, opts...)
		_, _ = stdin.Close(), stdout.Close()
		close(p.exited)
	}()
	// The list may not fit into the pipe, and the process reads it only after its initialization.
	go fmt.Fprintf(requests, "%q\n", reuse.Variables)
	return p, nil
}

// Ready reports whether the process waits for a request.
func (p *Process) Ready() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.ready
	}
}

// Run makes a run and waits for it.
func (p *Process) Run(ctx context.Context, req Request, output io.Writer) (drain.Result, error) {
	// Wait notices a process that has exited.
	_, _ = fmt.Fprintf(p.requests, rt.RequestFormat, req.Run, req.Skip, req.FailFast, req.Settings)
	return p.Wait(ctx, output)
}

// Wait copies the output of the process until that has finished its initialization or a
// run. It returns what [drain.Run] would return for a process that had done only that.
// It ends the process if ctx is done.
func (p *Process) Wait(ctx context.Context, output io.Writer) (drain.Result, error) {
	p.ready = false
	stopped := context.AfterFunc(ctx, p.stop)
	defer stopped()
	for {
		line, err := p.output.ReadSlice('\n')
		if bytes.HasPrefix(line, []byte(rt.ReplyPrefix)) {
			var status, microseconds int
			if _, err := fmt.Sscanf(string(line), rt.ReplyFormat, &status, &microseconds, &p.ready); err == nil {
				before := p.cpu
				p.cpu = time.Duration(microseconds) * time.Microsecond
				p.ready = stopped() && p.ready
				return drain.Result{ExitCode: status, CPU: p.cpu - before, Complete: true}, nil
			}
		}
		_, _ = output.Write(line) // the output decides nothing
		if errors.Is(err, io.EOF) {
			break
		}
	}
	<-p.exited
	result := p.result
	result.CPU -= p.cpu
	if errors.Is(p.err, context.Canceled) {
		return result, ctx.Err()
	}
	return result, p.err
}

// Close ends the process, and waits until it is gone.
func (p *Process) Close() {
	p.stop()
	_, _ = io.Copy(io.Discard, p.output)
	<-p.exited
	_ = p.requests.Close()
}
