package keeper

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A tree is the job that holds the worker and its descendants.
type tree struct {
	worker  int
	process *os.Process
	job     *proc.Job
	exits   chan Result // receives the worker's result
	wake    chan<- os.Signal
	exit    *Result
	// No process can leave a job, so these two stay false.
	subreaper, spareDaemons bool
}

// connect returns the connection to the claimer, and arranges for wake to receive
// a value when the worker exits.
func (s *server) connect(orders, events int, wake chan<- os.Signal) io.ReadWriter {
	s.wake = wake
	return pipePair{os.NewFile(uintptr(orders), "orders"), os.NewFile(uintptr(events), "events")}
}

// fork starts the worker in a new job, as a suspended process.
func (s *server) fork(first setup) (err error) {
	if s.file.File, err = File(first.File).open(os.O_RDWR); err != nil {
		return err
	}
	if err := lockByte(s.file.File, keeperByte); err != nil {
		return err
	}
	if s.job, err = proc.NewPublicJob(); err != nil {
		return err
	}
	cmd, err := first.command()
	if err != nil {
		return err
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return syscall.ERROR_FILE_NOT_FOUND
	} else if err != nil {
		return err
	}
	if err := s.job.Add(cmd.Process); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	s.worker = cmd.Process.Pid
	s.process = cmd.Process
	s.exits = make(chan Result, 1)
	go func() {
		_ = cmd.Wait() // Without a state, the code is -1.
		// The job may go on counting the worker for a moment.
		for end := time.Now().Add(settleTime); !s.job.Empty() && len(s.job.Members()) == 0 && time.Now().Before(end); {
			time.Sleep(time.Millisecond)
		}
		s.exits <- Result{Code: cmd.ProcessState.ExitCode()}
		s.wake <- nil
	}()
	return nil
}

// command returns the worker's command. It changes to the command's directory, from
// which a relative path starts.
func (s *setup) command() (*exec.Cmd, error) {
	if err := os.Chdir(cmp.Or(string(s.Dir), ".")); err != nil {
		return nil, err
	}
	cmd := exec.Command(cmp.Or(string(s.Path), string(s.Args[0])))
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // As under "guard run", which looks for the program as a shell does.
	}
	cmd.Args = nil
	for _, arg := range s.Args {
		cmd.Args = append(cmd.Args, string(arg))
	}
	for _, entry := range s.Env {
		cmd.Env = append(cmd.Env, string(entry))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = proc.Suspended(&s.Sys)
	return cmd, nil
}

// detach gives up the files and the directory that the keeper got for the
// worker, so that the keeper keeps no pipe open and no directory busy.
func detach() {
	os.Stdin.Close()
	os.Stdout.Close()
	os.Stderr.Close()
	_ = os.Chdir("/")
}

// openBarrier lets the worker run, and reports whether that failed.
func (t *tree) openBarrier() (_ syscall.Errno, failed bool) {
	errno, failed := errors.AsType[syscall.Errno](proc.Resume(t.process))
	if failed {
		t.job.Kill()
	}
	return errno, failed
}

// reap notes the worker's exit, and reports whether no process of the tree is left.
func (t *tree) reap(func(syscall.Signal)) (gone bool) {
	select {
	case result := <-t.exits:
		t.exit = &result
	default:
	}
	return t.exit != nil && t.job.Empty()
}

func (*tree) onlyDaemons() (names string, ok bool) { return "", false }

// signalWorker kills the tree for SIGKILL, and ignores the other signals. The
// console sends Ctrl-C to the worker too.
func (t *tree) signalWorker(sig syscall.Signal) { t.signalAll(sig) }

// terminateAll kills the tree, because Windows cannot ask a process to exit.
func (t *tree) terminateAll() { t.job.Kill() }

func (t *tree) signalAll(sig syscall.Signal) {
	if sig == syscall.SIGKILL {
		t.job.Kill()
	}
}
