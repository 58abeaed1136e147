//go:build unix

package keeper

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// chooseGroup makes the worker lead a process group, unless the caller chose
// another group.
func (s *setup) chooseGroup() {
	if s.Service {
		s.Sys.Setsid = true
	} else if !s.Sys.Setsid && !s.Sys.Setpgid && !s.Sys.Foreground {
		s.Sys.Setpgid = true
		s.Sys.Pgid = 0
	}
}

// attach gives the command that starts a keeper its files and its attributes. It
// returns the connection to the keeper, and the files to close after the start.
func attach(l *exec.Cmd, lock *os.File, opts Options) (_ io.ReadWriteCloser, theirs []*os.File, _ error) {
	ours, socket, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	theirs = []*os.File{socket}
	l.SysProcAttr = &syscall.SysProcAttr{Setsid: opts.Service, Setpgid: !opts.Service}
	l.ExtraFiles = slices.Clone(l.ExtraFiles)
	for _, file := range []*os.File{socket, lock} {
		// These files must not take the number of a descriptor that the command
		// would inherit, as in "guard run task -- command 3<file".
		for kept := inherited(3 + len(l.ExtraFiles)); kept != nil; kept = inherited(3 + len(l.ExtraFiles)) {
			theirs = append(theirs, kept)
			l.ExtraFiles = append(l.ExtraFiles, kept)
		}
		l.Args = append(l.Args, strconv.Itoa(3+len(l.ExtraFiles)))
		l.ExtraFiles = append(l.ExtraFiles, file)
	}
	return ours, theirs, nil
}

// inherited returns a duplicate of fd if fd stays open across exec, or nil.
func inherited(fd int) *os.File {
	// The lock excludes descriptors that are about to be marked close-on-exec.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	if !survivesExec(fd) {
		return nil
	}
	dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(dup), "inherited")
}

func survivesExec(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// Wake makes the keeper with the given PID read its file now, even if it is
// stopped. The signal is harmless to any other process that is not stopped.
func Wake(pid int) { _ = syscall.Kill(pid, syscall.SIGCONT) }
