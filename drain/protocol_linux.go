package drain

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A request is a message to a supervisor. Exactly one field is set.
type request struct {
	Start    *startRequest
	Signal   syscall.Signal
	Resume   *resumeRequest
	KillTree *killTreeRequest
}

// A startRequest is sent together with the command's descriptors.
type startRequest struct {
	Path, Dir  string
	Args, Env  []string
	Open       []bool // which of the command's descriptors are sent, in order
	Setsid     bool
	Foreground bool
}

type resumeRequest struct{ Foreground bool }

type killTreeRequest struct {
	Within time.Duration
	NoKill bool
}

// A report is a message from a supervisor. Each field lists the events that set
// it.
type report struct {
	Event      event
	Errno      syscall.Errno  // ready, started
	PID        int            // started
	Stop       syscall.Signal // stopped
	Result     Result         // ended (the exit status), treeKilled (Killed and Left)
	TreeEmpty  bool           // ended, treeKilled: no descendant is left
	Unfinished bool           // treeKilled: see looksUnfinished
}

type event int

const (
	ready event = iota
	started
	stopped
	ended
	treeKilled
)

// maxFiles is the kernel's SCM_MAX_FD.
const maxFiles = 253

// A conn carries messages and descriptors over a Unix socket. Both ends are the
// same program, so the format can change freely.
type conn[Out, In request | report] struct {
	socket
	encoder *gob.Encoder
	decoder *gob.Decoder
	unread  *bufio.Reader
}

func newConn[Out, In request | report](f *os.File) *conn[Out, In] {
	raw, _ := f.SyscallConn() // This fails only for a nil file.
	w := &conn[Out, In]{socket: socket{raw: raw, control: make([]byte, unix.CmsgSpace(4*maxFiles))}}
	w.unread = bufio.NewReaderSize(&w.socket, 32<<10)
	w.encoder, w.decoder = gob.NewEncoder(&w.socket), gob.NewDecoder(w.unread)
	return w
}

func (w *conn[Out, In]) send(message Out, fds ...int) error {
	if len(fds) > 0 {
		w.outgoing = unix.UnixRights(fds...)
	}
	return w.encoder.Encode(message)
}

func (w *conn[Out, In]) receive() (message In, err error) {
	err = w.decoder.Decode(&message)
	return message, err
}

// A socket is a byte stream that can also carry descriptors.
type socket struct {
	raw      syscall.RawConn
	control  []byte
	outgoing []byte // sent with the next bytes
	incoming []int  // received so far
}

func (s *socket) Write(p []byte) (n int, err error) {
	closed := s.raw.Write(func(fd uintptr) bool {
		err = restart(func() error {
			for n < len(p) {
				sent, err := unix.SendmsgN(int(fd), p[n:], s.outgoing, nil, unix.MSG_NOSIGNAL)
				if err != nil {
					return err
				}
				n += sent
				s.outgoing = nil
			}
			return nil
		})
		return !errors.Is(err, unix.EAGAIN) //mutate:ignore error: the kernel's errors come unwrapped
	})
	return n, cmp.Or(closed, err)
}

func (s *socket) Read(p []byte) (n int, err error) {
	var size int
	closed := s.raw.Read(func(fd uintptr) bool {
		err = restart(func() (err error) {
			n, size, _, _, err = unix.Recvmsg(int(fd), p, s.control, unix.MSG_CMSG_CLOEXEC)
			return err
		})
		return !errors.Is(err, unix.EAGAIN) //mutate:ignore error: the kernel's errors come unwrapped
	})
	if err := cmp.Or(closed, err); err != nil {
		return 0, err
	}
	messages, _ := unix.ParseSocketControlMessage(s.control[:size])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m)
		s.incoming = append(s.incoming, fds...)
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}
