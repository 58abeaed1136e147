//go:build unix

package gate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A waiting copy has the arguments: marker, its descriptors, the program's
// path, and the program's own arguments.
const (
	marker      = "redhanded-guard-gate"
	descriptors = "socket=%d,stdout=%d,stderr=%d"
)

// This is in init so that no program can forget it, and run its main twice.
func init() {
	if len(os.Args) < 4 || os.Args[0] != marker {
		return
	}
	var socket, stdout, stderr int
	_, err := fmt.Sscanf(os.Args[1], descriptors, &socket, &stdout, &stderr)
	// A set-id program must not run whatever its caller names.
	if err == nil && os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid() &&
		move(stdout, 1) == nil && move(stderr, 2) == nil {
		waitThenExec(socket, os.Args[2], os.Args[3:])
	}
	os.Exit(125)
}

func move(from, to int) error {
	if from == to {
		return nil
	}
	syscall.CloseOnExec(from)
	return unix.Dup2(from, to)
}

func waitThenExec(fd int, path string, args []string) {
	socket := os.NewFile(uintptr(fd), "gate")
	if _, err := socket.Read(make([]byte, 1)); err != nil {
		return
	}
	syscall.CloseOnExec(fd) // so that EOF tells the parent of success
	errno, _ := errors.AsType[syscall.Errno](syscall.Exec(path, args, os.Environ()))
	_, _ = socket.Write([]byte{byte(errno)}) // the parent may be gone
}

// A Gate is the parent's hold on a waiting process.
type Gate struct {
	socket *os.File
	path   string
}

// Start calls start, which is to start cmd, with cmd changed so that the
// process waits for [Gate.Open].
//
// A Stdout or Stderr that is a file reaches the command itself, even if start
// puts a pipe in between: that would break when this process is killed.
func Start(cmd *exec.Cmd, start func() error) (*Gate, error) {
	self, err := proc.OwnProgram()
	if err != nil {
		return nil, err
	}
	// The error of a start that fails for this reason would blame the copy.
	if _, err := os.Stat(cmp.Or(cmd.Dir, ".") + "/."); err != nil {
		return nil, &fs.PathError{Op: "chdir", Path: cmd.Dir, Err: errors.Unwrap(err)}
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	temporary := []*os.File{theirs}
	path, args, extra := cmd.Path, cmd.Args, cmd.ExtraFiles
	defer func() {
		cmd.Path, cmd.Args, cmd.ExtraFiles = path, args, extra
		for _, file := range temporary {
			_ = file.Close()
		}
	}()

	cmd.ExtraFiles = slices.Clone(extra)
	pass := func(w io.Writer, otherwise int) (fd int) {
		file, ok := w.(*os.File)
		if !ok || file == nil {
			return otherwise
		}
		// It must not take the number of a descriptor that the command would
		// inherit, as in "guard run task -- command 3<file".
		for {
			fd = 3 + len(cmd.ExtraFiles)
			kept := inherited(fd)
			if kept == nil {
				cmd.ExtraFiles = append(cmd.ExtraFiles, file)
				return fd
			}
			cmd.ExtraFiles, temporary = append(cmd.ExtraFiles, kept), append(temporary, kept)
		}
	}
	fds := fmt.Sprintf(descriptors, pass(theirs, 0), pass(cmd.Stdout, 1), pass(cmd.Stderr, 2))
	cmd.Path, cmd.Args = self, append([]string{marker, fds, path}, args...)
	if len(args) == 0 {
		cmd.Args = append(cmd.Args, path)
	}
	if err := start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return &Gate{ours, path}, nil
}

// Open lets the process become its command, and returns the error if it cannot.
func (g *Gate) Open() error {
	if _, err := g.socket.Write([]byte{1}); err != nil {
		return err
	}
	reply, err := io.ReadAll(g.socket)
	if len(reply) > 0 {
		return &fs.PathError{Op: "exec", Path: g.path, Err: syscall.Errno(reply[0])}
	}
	return err
}

// Close makes a process that is still waiting exit.
func (g *Gate) Close() { _ = g.socket.Close() }

// OwnSession returns the attributes of a process that leads a new session.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func socketPair() (ours, theirs *os.File, err error) {
	// No other child may inherit an end, or it would keep the gate from closing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "gate"), os.NewFile(uintptr(fds[1]), "gate"), nil
}

// inherited returns a copy of a descriptor that stays open across exec, or nil.
func inherited(fd int) *os.File {
	syscall.ForkLock.Lock() // none is then between its creation and CloseOnExec
	defer syscall.ForkLock.Unlock()
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(dup), "inherited")
}
