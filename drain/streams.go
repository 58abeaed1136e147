package drain

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/internal/childpipe"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

// maxTrailingBytes limits how much output may follow the command's exit while a
// slow sink pauses the clock. Without a limit, a writer that is always faster
// than the sink would pause the clock forever.
const maxTrailingBytes = 4 << 20

// streams connects a command's standard input, output and error to the caller's
// readers and writers. A sink is a writer that the caller set as cmd.Stdout or
// cmd.Stderr.
type streams struct {
	stdio      [3]*os.File // the files that the command gets
	childFiles []*os.File  // the files in stdio that this package opened
	outputs    []*output
	terminal   *os.File // a sink that the command writes to directly, or nil
	stdinName  string   // the kernel's name for the command's stdin, if cmd.Stdin is set

	source   io.Reader // a cmd.Stdin that is not a file
	input    *os.File  // the pipe that source is copied to
	inputErr chan error

	open   atomic.Int32  // outputs that are still being copied
	ended  chan struct{} // closed when open reaches zero
	failed chan error    // receives the error of each sink that fails
}

// An output is one pipe and the sink that it is copied to.
type output struct {
	pipe    *os.File
	sink    io.Writer
	failed  chan<- error
	writing atomic.Bool
	total   atomic.Int64
	eof     atomic.Bool
	err     error
}

// connect creates the pipes. If lendTerminal is true, a sink that is a terminal
// is passed to the command without a pipe.
func connect(cmd *exec.Cmd, lendTerminal bool) (*streams, error) {
	s := &streams{ended: make(chan struct{}), failed: make(chan error, 2), inputErr: make(chan error, 1)}
	var errs [3]error
	s.stdio[0], errs[0] = s.from(cmd.Stdin)
	s.stdio[1], errs[1] = s.to(cmd.Stdout, lendTerminal)
	if sameWriter(cmd.Stdout, cmd.Stderr) {
		s.stdio[2] = s.stdio[1]
	} else {
		s.stdio[2], errs[2] = s.to(cmd.Stderr, lendTerminal)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		s.closeAll()
		return nil, err
	}
	if cmd.Stdin != nil {
		s.stdinName = fileName(s.stdio[0])
	}
	return s, nil
}

// sameWriter reports whether two sinks are the same, as after 2>&1. Such sinks
// share a pipe, which keeps their lines in order.
func sameWriter(a, b io.Writer) bool {
	fileA, _ := a.(*os.File)
	fileB, _ := b.(*os.File)
	infoA, _ := fileA.Stat()
	infoB, _ := fileB.Stat()
	return os.SameFile(infoA, infoB) || reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) from(source io.Reader) (*os.File, error) {
	if source == nil {
		return s.null(os.O_RDONLY)
	}
	if f, ok := source.(*os.File); ok {
		return f, nil
	}
	r, w, err := os.Pipe()
	s.source = source
	s.input = w
	s.childFiles = append(s.childFiles, r)
	return r, err
}

func (s *streams) to(sink io.Writer, lendTerminal bool) (*os.File, error) {
	if sink == nil {
		return s.null(os.O_WRONLY)
	}
	if f, _ := sink.(*os.File); lendTerminal && jobcontrol.IsTerminal(f) {
		s.terminal = f
		return f, nil
	}
	r, w, err := childpipe.New()
	s.outputs = append(s.outputs, &output{pipe: r, sink: sink, failed: s.failed})
	s.childFiles = append(s.childFiles, w)
	return w, err
}

func (s *streams) null(flag int) (*os.File, error) {
	f, err := os.OpenFile(os.DevNull, flag, 0)
	s.childFiles = append(s.childFiles, f)
	return f, err
}

// closeAll closes the files of a command that did not start.
func (s *streams) closeAll() {
	for _, f := range slices.Concat(s.childFiles, s.readEnds(), []*os.File{s.input}) {
		f.Close()
	}
}

// startCopying starts copying input and output. Call it after the command has
// started.
func (s *streams) startCopying(job *jobcontrol.Job) {
	for _, f := range s.childFiles {
		f.Close()
	}
	if s.source != nil {
		go s.copyInput()
	}
	if s.open.Add(int32(len(s.outputs))) == 0 {
		close(s.ended)
	}
	for _, o := range s.outputs {
		go func() {
			job.AllowWrites(o.copy)
			if s.open.Add(-1) == 0 {
				close(s.ended)
			}
		}()
	}
}

// copyInput copies cmd.Stdin to the command. Nothing waits for it to return,
// because a Read cannot be interrupted and a command need not read all of its
// input.
func (s *streams) copyInput() {
	defer s.input.Close()
	w := &inputPipe{pipe: s.input}
	if _, err := io.Copy(w, s.source); err != nil && !w.broken {
		s.inputErr <- fmt.Errorf("reading the command's input: %w", err)
	}
}

// An inputPipe records a failed write, so that it can be told from a failed
// read.
type inputPipe struct {
	pipe   *os.File
	broken bool
}

func (w *inputPipe) Write(p []byte) (int, error) {
	n, err := w.pipe.Write(p)
	w.broken = err != nil
	return n, err
}

// copy delivers the pipe's bytes until EOF, or until finish sets a read
// deadline.
func (o *output) copy() {
	_, err := io.Copy(o, o.pipe)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// Check for writers first. If there is none, the count of buffered bytes is final.
		open := hasWriter(o.pipe)
		_ = o.pipe.SetReadDeadline(time.Time{})
		if _, rest := io.CopyN(o, o.pipe, buffered(o.pipe)); !open {
			err = rest
		}
	}
	o.eof.Store(err == nil)
}

// Write writes to the sink and never fails. After the sink has failed, the pipe
// must still be read, so that EOF shows when the last writer is gone.
func (o *output) Write(p []byte) (int, error) {
	o.total.Add(int64(len(p)))
	if o.err != nil {
		return len(p), nil
	}
	o.writing.Store(true)
	n, err := o.sink.Write(p)
	o.writing.Store(false)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		o.err = fmt.Errorf("delivering the command's output: %w", err)
		o.failed <- o.err
	}
	return len(p), nil
}

func (o *output) held() bool { return !o.eof.Load() && hasWriter(o.pipe) }

// held reports whether any process still has a write end of an output pipe.
func (s *streams) held() bool { return slices.ContainsFunc(s.outputs, (*output).held) }

// stalled reports whether a slow sink may be blocking a writer.
func (s *streams) stalled() bool {
	return slices.ContainsFunc(s.outputs, func(o *output) bool { return o.writing.Load() && backedUp(o.pipe) })
}

// written returns how many bytes have been written to the output pipes.
func (s *streams) written() (total int64) {
	for _, o := range s.outputs {
		total += o.total.Load() + buffered(o.pipe)
	}
	return total
}

func (s *streams) readEnds() []*os.File {
	pipes := make([]*os.File, len(s.outputs))
	for i, o := range s.outputs {
		pipes[i] = o.pipe
	}
	return pipes
}

// finish delivers the rest of the output, however long the sinks take. From a
// pipe that is still held, it reads only the bytes that are already there.
func (s *streams) finish() (complete bool, err error) {
	s.input.Close()
	for _, o := range s.outputs {
		if o.held() && o.pipe.SetReadDeadline(time.Now()) != nil {
			o.pipe.Close()
		}
	}
	<-s.ended
	complete = true
	for _, o := range s.outputs {
		o.pipe.Close()
		complete = complete && o.eof.Load() && o.err == nil
		err = cmp.Or(err, o.err)
	}
	if err == nil && len(s.inputErr) > 0 {
		err = <-s.inputErr
	}
	return complete, err
}

// control calls f with the file's descriptor, unless the file is nil or closed.
// Unlike Fd, it does not disable the file's deadlines.
func control(file *os.File, f func(fd uintptr)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(f)
	}
}
