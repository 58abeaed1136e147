package keeper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A setup is the claimer's first message. It holds bytes instead of strings,
// because JSON would damage text that is not UTF-8.
type setup struct {
	Options
	File, Path, Dir []byte
	Args, Env       [][]byte
	Sys             syscall.SysProcAttr
}

// A reply is the keeper's answer to the setup, and to the order to release.
type reply struct {
	Worker int
	Failed bool
	Errno  syscall.Errno
}

// A Process is the claimer's handle on a keeper.
type Process struct {
	Link
	// Keeper and Worker are the PIDs of the two processes.
	Keeper, Worker int

	cmd      *exec.Cmd // the caller's command
	launcher *exec.Cmd // the command that started the keeper
	streams  *streams
	socket   io.ReadWriteCloser
	decoder  *json.Decoder
	events   chan Event
	closed   chan struct{}
	orphan   orphanWatch
}

// Start starts a keeper for cmd, and returns when the worker is waiting at the
// start barrier. The keeper inherits the lock. The caller must call
// [Process.Close].
//
// Start sets cmd.Process to the worker. The caller must not call cmd.Wait.
func Start(cmd *exec.Cmd, file File, lock *os.File, opts Options) (*Process, error) {
	if cmd.Process != nil {
		return nil, errors.New("exec: already started")
	}
	// Without this check, the error would blame the program.
	if _, err := os.Stat(cmp.Or(cmd.Dir, ".") + "/."); err != nil {
		return nil, &fs.PathError{Op: "chdir", Path: cmd.Dir, Err: errors.Unwrap(err)}
	}
	p := &Process{cmd: cmd, events: make(chan Event), closed: make(chan struct{})}
	started := make(chan struct{})
	defer close(started)
	if err := p.startKeeper(lock, opts, started); err != nil {
		return nil, err
	}
	var sending sync.Mutex
	encoder := json.NewEncoder(p.socket)
	p.Events = p.events
	p.Send = func(o Order) {
		sending.Lock()
		defer sending.Unlock()
		_ = encoder.Encode(o) // If the keeper is gone, Events is closed.
	}

	err := encoder.Encode(newSetup(cmd, file, opts))
	var r reply
	if err == nil {
		r, err = p.readReply()
	}
	if r.Failed {
		err = &fs.PathError{Op: "fork/exec", Path: cmd.Path, Err: r.Errno}
	}
	if err != nil {
		return nil, errors.Join(err, p.Close(nil, false))
	}
	p.Worker = r.Worker
	p.orphan = watchOrphan(r.Worker)
	cmd.Process, _ = os.FindProcess(r.Worker) // It fails only on Windows, if the keeper was killed.
	return p, nil
}

func newSetup(cmd *exec.Cmd, file File, opts Options) setup {
	s := setup{Options: opts, File: []byte(file), Path: []byte(cmd.Path), Dir: []byte(cmd.Dir)}
	if opts.SearchPath {
		s.Path = nil
	}
	for _, arg := range cmd.Args {
		s.Args = append(s.Args, []byte(arg))
	}
	if len(s.Args) == 0 {
		s.Args = [][]byte{s.Path}
	}
	for _, entry := range cmd.Environ() {
		s.Env = append(s.Env, []byte(entry))
	}
	if cmd.SysProcAttr != nil {
		s.Sys = *cmd.SysProcAttr
	}
	s.chooseGroup()
	return s
}

// startKeeper starts the keeper with a copy of the caller's command. The copy
// keeps the command's context, and the pipes from calls such as StdoutPipe.
func (p *Process) startKeeper(lock *os.File, opts Options, started <-chan struct{}) error {
	self, err := proc.OwnProgram()
	if err != nil {
		return err
	}
	l := new(*p.cmd)
	l.Path = self
	l.Args = []string{string(opts.Role)}
	l.Dir = ""
	l.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=25") // These keep the keeper's memory small.
	ours, theirs, err := attach(l, lock, opts)
	if err != nil {
		return err
	}
	for _, file := range theirs {
		defer file.Close()
	}
	l.WaitDelay = 0
	if l.Cancel != nil {
		l.Cancel = func() error {
			<-started
			return cancel(p.cmd)
		}
	}
	if p.streams, err = connect(l); err == nil {
		err = l.Start()
		p.streams.start()
	}
	if err != nil {
		return errors.Join(err, ours.Close())
	}
	p.launcher = l
	p.Keeper = l.Process.Pid
	p.socket = ours
	p.decoder = json.NewDecoder(ours)
	return nil
}

// cancel does to the worker what os/exec does when a command's context is done.
func cancel(cmd *exec.Cmd) error {
	if cmd.Process == nil {
		return os.ErrProcessDone
	}
	if cmd.WaitDelay > 0 {
		time.AfterFunc(cmd.WaitDelay, func() { _ = cmd.Process.Kill() })
	}
	return cmd.Cancel()
}

func (p *Process) readReply() (r reply, err error) {
	if err := p.decoder.Decode(&r); err != nil {
		return r, fmt.Errorf("the keeper has exited: %w", err)
	}
	return r, nil
}

// Release lets the worker execute its command. An error means that the command
// could not be executed. If the keeper was killed instead, the command may be
// running, so Release returns nil and closes Events.
func (p *Process) Release() error {
	p.Send(Order{Release: true})
	r, _ := p.readReply()
	go p.readEvents()
	if !r.Failed {
		return nil
	}
	if r.Errno == 0 {
		return &exec.Error{Name: p.cmd.Args[0], Err: exec.ErrNotFound}
	}
	return &fs.PathError{Op: "exec", Path: p.cmd.Path, Err: r.Errno}
}

func (p *Process) readEvents() {
	defer close(p.events)
	for {
		var e Event
		if p.decoder.Decode(&e) != nil {
			return
		}
		select {
		case p.events <- e:
		case <-p.closed:
			return
		}
	}
}

// OrphanResult returns the result of a worker that exited after its keeper was
// killed. It returns nil if the system cannot tell.
func (p *Process) OrphanResult() *Result { return p.orphan.result() }

// Close disconnects from the keeper, delivers the rest of the worker's output,
// and returns any error from copying its input or output. A worker that has not
// been released exits.
//
// The argument stays says that the keeper has more work to do, so that Close
// must not wait for it. If result is not nil, Close sets the command's
// ProcessState to match.
func (p *Process) Close(result *Result, stays bool) error {
	close(p.closed)
	p.socket.Close()
	p.orphan.close()
	err := p.streams.finish()
	var state *os.ProcessState
	if stays {
		go p.launcher.Wait() //nolint:errcheck // it only reaps the keeper
	} else {
		_ = p.launcher.Wait() // The keeper exits as the worker did.
		state = p.launcher.ProcessState
	}
	if result == nil {
		return err
	}
	exit := Result{Code: result.Code, Signal: result.Signal}
	if state == nil || resultOf(state.Sys().(syscall.WaitStatus)) != exit {
		// Only the exit of a child can produce an os.ProcessState.
		args := []string{string(replay), strconv.Itoa(result.Code), strconv.Itoa(int(result.Signal))}
		standIn := &exec.Cmd{Path: p.launcher.Path, Args: args}
		_ = standIn.Run()
		state = standIn.ProcessState
	}
	p.cmd.ProcessState = state
	return err
}
