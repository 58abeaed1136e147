//go:build unix

package keeper

import (
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/guard/board/internal/barrier"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// lockDescriptor is the lowest number of the lock in the worker. Shell
// scripts reuse the numbers below 10, which would close the lock.
const lockDescriptor = 100

// connect returns the connection to the claimer, and arranges for wake to receive
// a value whenever the tree may have changed.
func (s *server) connect(socketFD, lockFD int, wake chan<- os.Signal) io.ReadWriter {
	signal.Notify(wake, syscall.SIGCHLD, syscall.SIGCONT)
	syscall.CloseOnExec(socketFD)
	syscall.CloseOnExec(lockFD) // The keeper holds this descriptor until it exits.
	s.lockFD = lockFD
	return os.NewFile(uintptr(socketFD), "claimer")
}

// fork starts the worker behind the barrier.
func (s *server) fork(first setup) error {
	s.subreaper = proc.AdoptOrphans()
	s.deathSignal = takeDeathSignal(&first.Sys)
	self, err := proc.OwnProgram()
	if err != nil {
		return err
	}
	if s.file.File, err = os.OpenFile(string(first.File), os.O_RDWR, 0); err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	s.barrier = ours
	// The worker inherits these duplicates, along with the claimer's files.
	barrierFD, err := syscall.Dup(int(theirs.Fd()))
	if err != nil {
		return err
	}
	if _, err := unix.FcntlInt(uintptr(s.lockFD), unix.F_DUPFD, lockDescriptor); err != nil {
		if _, err := syscall.Dup(s.lockFD); err != nil { // The limit on descriptors is low.
			return err
		}
	}
	args := []string{barrier.Role, strconv.Itoa(barrierFD), string(first.Path)}
	for _, arg := range first.Args {
		args = append(args, string(arg))
	}
	attr := &syscall.ProcAttr{Dir: string(first.Dir), Files: []uintptr{0, 1, 2}, Sys: &first.Sys}
	for _, entry := range first.Env {
		attr.Env = append(attr.Env, string(entry))
	}
	if s.worker, err = syscall.ForkExec(self, args, attr); err != nil {
		return err
	}
	s.session, err = unix.Getsid(s.worker)
	return err
}

// detach gives up the files and the directory that the keeper got for the
// worker, so that the keeper keeps no pipe open and no file system busy.
func detach() {
	proc.SetName("keeper")
	for _, fd := range proc.Descriptors() {
		if fd > 2 && survivesExec(fd) {
			syscall.Close(fd)
		}
	}
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		for fd := range 3 {
			_ = unix.Dup2(int(null.Fd()), fd)
		}
		null.Close()
	}
	_ = os.Chdir("/")
}

// openBarrier lets the worker run, and reports whether its exec failed.
func (t *tree) openBarrier() (_ syscall.Errno, failed bool) {
	defer t.barrier.Close()
	_, _ = t.barrier.Write([]byte{1})
	// A worker that was stopped at the barrier must not block the keeper.
	_ = t.barrier.SetReadDeadline(time.Now().Add(recordWait))
	errno, _ := io.ReadAll(t.barrier)
	if len(errno) == 0 {
		return 0, false
	}
	return syscall.Errno(errno[0]), true
}
