package drain

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A supervisor is started with exactly two arguments, its name and a mode. An
// environment variable would not do, because commands would inherit it.
const supervisorName = "redhanded-drain-supervisor"

type mode string

const (
	subreaper     mode = "subreaper"
	pidNamespace  mode = "pid-namespace"
	userNamespace mode = "user-namespace" // a PID namespace inside a user namespace
	withNetwork   mode = "+network"       // a suffix for those two, which adds a network namespace
)

// A server is the parent's handle on one supervisor process.
type server struct {
	cmd     *exec.Cmd
	socket  *os.File
	conn    *conn[request, report]
	retired atomic.Bool
	stop    func() error
}

func startServer(i isolation) (*server, error) {
	if !i.isolated {
		return spawn(subreaper, &syscall.SysProcAttr{Setpgid: true})
	}
	attr := &syscall.SysProcAttr{Setpgid: true, Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	var network mode
	if i.offline {
		network = withNetwork
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	if s, err := spawn(pidNamespace+network, attr); err == nil {
		return s, nil
	}
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	// The supervisor mounts /proc, starts the loopback interface, and then drops every capability.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
	s, err := spawn(userNamespace+network, attr)
	if err != nil {
		return nil, fmt.Errorf("no PID namespace: %w (%w)", err, errors.ErrUnsupported)
	}
	return s, nil
}

func spawn(m mode, attr *syscall.SysProcAttr) (*server, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("starting a supervisor: %w", err)
	}
	_ = unix.SetNonblock(fds[0], true) // This lets Close interrupt a read.
	ours, theirs := os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "parent")
	// The socket is the supervisor's stdin, so that commands inherit descriptors 3 and
	// above unchanged.
	cmd := &exec.Cmd{
		Path:        proc.Self,
		Args:        []string{supervisorName, string(m)},
		Stdin:       theirs,
		Stderr:      os.Stderr,
		SysProcAttr: attr,
	}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("starting a supervisor: %w", err)
	}
	s := &server{cmd: cmd, socket: ours, conn: newConn[request, report](ours)}
	s.stop = sync.OnceValue(s.shutDown)
	r, err := s.conn.receive()
	if r.Errno != 0 {
		err = r.Errno
	}
	if err != nil {
		return nil, fmt.Errorf("starting a supervisor: %w", errors.Join(err, s.stop()))
	}
	return s, nil
}

func (s *server) pid() int { return s.cmd.Process.Pid }

// usable reports whether the process is alive and has no survivors of an
// earlier command.
func (s *server) usable() bool { return !s.retired.Load() && hasWriter(s.socket) }

// sendContinue continues the supervisor, in case its command has stopped it.
func (s *server) sendContinue() { _ = s.cmd.Process.Signal(unix.SIGCONT) }

// shutDown closes the socket, which tells the supervisor to kill every
// descendant and exit.
func (s *server) shutDown() error {
	s.socket.Close()
	s.sendContinue()
	defer time.AfterFunc(DefaultDeadline+time.Second, func() { _ = s.cmd.Process.Kill() }).Stop()
	if err := s.cmd.Wait(); err != nil {
		// Do not wrap err, or it would look like the command's exit status.
		return fmt.Errorf("the supervisor died: %s", err.Error())
	}
	return nil
}
