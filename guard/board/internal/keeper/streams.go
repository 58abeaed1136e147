package keeper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/internal/childpipe"
)

// streams copies a command's input and output, where they are not files.
// Package os/exec would copy them until the keeper exits, which can be long
// after the worker has exited. Files reach the worker directly, so that they
// keep working if this process is killed.
type streams struct {
	childEnds []*os.File
	outputs   map[*os.File]io.Writer // by the read end of the pipe
	source    io.Reader
	input     *os.File
	inputErr  chan error
	copying   errgroup.Group
}

// outputGrace is how long processes that the worker left may go on writing.
const outputGrace = time.Second

// connect replaces the streams of cmd that are not files with pipes.
func connect(cmd *exec.Cmd) (*streams, error) {
	s := &streams{outputs: make(map[*os.File]io.Writer), inputErr: make(chan error, 1)}
	var errs error
	pipeTo := func(w io.Writer) io.Writer {
		if _, isFile := w.(*os.File); isFile || w == nil {
			return w
		}
		ours, theirs, err := childpipe.New()
		errs = errors.Join(errs, err)
		s.outputs[ours] = w
		s.childEnds = append(s.childEnds, theirs)
		return theirs
	}
	shared := reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stdout == cmd.Stderr
	cmd.Stdout = pipeTo(cmd.Stdout)
	if shared {
		cmd.Stderr = cmd.Stdout
	} else {
		cmd.Stderr = pipeTo(cmd.Stderr)
	}
	if _, isFile := cmd.Stdin.(*os.File); !isFile && cmd.Stdin != nil {
		theirs, ours, err := os.Pipe()
		errs = errors.Join(errs, err)
		s.source = cmd.Stdin
		s.input = ours
		s.childEnds = append(s.childEnds, theirs)
		cmd.Stdin = theirs
	}
	return s, errs
}

// start begins to copy. It must be called after the command has its files.
func (s *streams) start() {
	for _, f := range s.childEnds {
		f.Close()
	}
	for pipe, w := range s.outputs {
		s.copying.Go(func() error { return copyOutput(w, pipe) })
	}
	if s.source == nil {
		return
	}
	// Nothing waits for this copy, because a Read cannot be interrupted.
	go func() {
		defer s.input.Close()
		_, err := io.Copy(s.input, s.source)
		if err != nil && !childpipe.Broken(err) && !errors.Is(err, os.ErrClosed) {
			s.inputErr <- fmt.Errorf("reading the command's input: %w", err)
		}
	}()
}

func copyOutput(w io.Writer, pipe *os.File) error {
	defer pipe.Close()
	_, err := io.Copy(w, pipe)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// The pipe may still hold output that a slow writer has kept waiting.
		_, err = w.Write(childpipe.ReadBuffered(pipe))
	}
	if err != nil {
		return fmt.Errorf("delivering the command's output: %w", err)
	}
	return nil
}

// finish waits for the end of the output, or for outputGrace.
func (s *streams) finish() error {
	s.input.Close()
	for pipe := range s.outputs {
		_ = pipe.SetReadDeadline(time.Now().Add(outputGrace)) // It fails if the copy has ended.
	}
	err := s.copying.Wait()
	if len(s.inputErr) > 0 {
		err = errors.Join(err, <-s.inputErr)
	}
	return err
}
