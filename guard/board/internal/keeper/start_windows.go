package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// chooseGroup does nothing. The worker is in the keeper's console process group.
func (*setup) chooseGroup() {}

// A pipePair is a connection that is made of a pipe in each direction.
type pipePair struct{ in, out *os.File }

func (p pipePair) Read(b []byte) (int, error)  { return p.in.Read(b) }
func (p pipePair) Write(b []byte) (int, error) { return p.out.Write(b) }
func (p pipePair) Close() error                { return errors.Join(p.out.Close(), p.in.Close()) }

// attach gives the command that starts a keeper its files and its attributes. It
// returns the connection to the keeper, and the files to close after the start.
func attach(l *exec.Cmd, _ *os.File, opts Options) (_ io.ReadWriteCloser, theirs []*os.File, _ error) {
	sys := cmp.Or(l.SysProcAttr, new(syscall.SysProcAttr))
	if sys.Token != 0 || sys.ParentProcess != 0 || len(sys.AdditionalInheritedHandles) > 0 ||
		sys.ProcessAttributes != nil || sys.ThreadAttributes != nil {
		return nil, nil, fmt.Errorf("passing handles or security attributes to a worker: %w", errors.ErrUnsupported)
	}
	// The ends of an os.Pipe are inherited only by a child for which they are listed.
	orders, out, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	in, events, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, orders.Close(), out.Close())
	}
	own := new(syscall.SysProcAttr)
	l.SysProcAttr = own
	if opts.Service {
		own.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP // Ctrl-C is for the dispatcher alone.
	}
	theirs = []*os.File{orders, events}
	for _, file := range theirs {
		l.Args = append(l.Args, strconv.Itoa(int(file.Fd())))
		own.AdditionalInheritedHandles = append(own.AdditionalInheritedHandles, syscall.Handle(file.Fd()))
	}
	return pipePair{in, out}, theirs, nil
}

// An orphanWatch is empty, because a worker does not outlive its keeper.
type orphanWatch struct{}

func watchOrphan(int) orphanWatch   { return orphanWatch{} }
func (orphanWatch) close()          {}
func (orphanWatch) result() *Result { return nil }

// Wake does nothing. The keeper reads its file several times a second.
func Wake(int) {}
