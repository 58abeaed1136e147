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

// An order goes to a supervisor. One field is set.
type order struct {
	Start  *startOrder
	Signal syscall.Signal
	Resume *resumeOrder
	Sweep  *sweepOrder
}

// A startOrder comes with the command's descriptors.
type startOrder struct {
	Path, Dir  string
	Args, Env  []string
	Open       []bool // which of the command's descriptors are sent, in order
	Setsid     bool
	Foreground bool
}

type resumeOrder struct{ Foreground bool }

type sweepOrder struct {
	Within time.Duration
	NoKill bool
}

// A report comes from a supervisor.
type report struct {
	Event  event
	Errno  syscall.Errno  // ready, started
	PID    int            // started
	Stop   syscall.Signal // stopped
	Result Result         // ended: the exit; swept: Killed and Left
	Alone  bool           // ended, swept: no descendant is left
}

type event int

const (
	ready event = iota
	started
	stopped
	ended
	swept
)

// maxFiles is the kernel's SCM_MAX_FD.
const maxFiles = 253

// A wire carries messages and descriptors over a Unix socket. Both ends are
// the same program, so the format can change freely.
type wire[Out, In order | report] struct {
	socket
	encoder *gob.Encoder
	decoder *gob.Decoder
	unread  *bufio.Reader
}

func newWire[Out, In order | report](f *os.File) *wire[Out, In] {
	conn, _ := f.SyscallConn() // fails only for a nil file
	w := &wire[Out, In]{socket: socket{conn: conn, control: make([]byte, unix.CmsgSpace(4*maxFiles))}}
	w.unread = bufio.NewReaderSize(&w.socket, 32<<10)
	w.encoder, w.decoder = gob.NewEncoder(&w.socket), gob.NewDecoder(w.unread)
	return w
}

func (w *wire[Out, In]) send(message Out, fds ...int) error {
	if len(fds) > 0 {
		w.outgoing = unix.UnixRights(fds...)
	}
	return w.encoder.Encode(message)
}

func (w *wire[Out, In]) receive() (message In, err error) {
	err = w.decoder.Decode(&message)
	return message, err
}

// A socket is a stream that descriptors travel along with.
type socket struct {
	conn     syscall.RawConn
	control  []byte
	outgoing []byte // sent with the next bytes
	incoming []int  // received so far
}

func (s *socket) Write(p []byte) (n int, err error) {
	closed := s.conn.Write(func(fd uintptr) bool {
		err = restart(func() error {
			for n < len(p) {
				sent, err := unix.SendmsgN(int(fd), p[n:], s.outgoing, nil, unix.MSG_NOSIGNAL)
				if err != nil {
					return err
				}
				n, s.outgoing = n+sent, nil
			}
			return nil
		})
		return !errors.Is(err, unix.EAGAIN) //mutate:ignore error: the kernel's errors come unwrapped
	})
	return n, cmp.Or(closed, err)
}

func (s *socket) Read(p []byte) (n int, err error) {
	var size int
	closed := s.conn.Read(func(fd uintptr) bool {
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
