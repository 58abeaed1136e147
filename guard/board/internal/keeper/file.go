package keeper

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// A File is the path of a run's file. The claimer locks the file with flock,
// and the keeper and the worker inherit the lock. The lock is therefore free
// once all of them are gone, even if they ran in another PID namespace. On
// Windows the keeper takes a lock of its own, and the worker has none.
//
// The file has its full size from the start, so that a full disk cannot keep
// the keeper from writing a result. Its format is in docs/guard-format.md.
type File string

// The offsets of the file's fields. A flag is one byte, and is set only after
// the fields that it announces have been written.
const (
	requestAt  = 0
	resultFlag = 1
	emptyFlag  = 2
	stopFlag   = 3
	inodeAt    = 8
	resultAt   = 16
	daemonsAt  = 1024
	fileSize   = 4096
)

// A Request asks a keeper to stop its tree.
type Request byte

// The requests.
const (
	Terminate Request = 'T' // SIGTERM now, and SIGKILL after the grace period
	Kill      Request = 'K'
)

// State is what a run's file says.
type State struct {
	Exists bool
	// Copied is true if the file is not the file that the claimer created, but
	// a copy of it.
	Copied bool
	// Locked is true if a process holds the lock, or if that cannot be ruled out.
	Locked bool
	// Result is how the worker ended, or nil.
	Result *Result
	// Empty is true if the keeper has seen the whole tree exit, except for the
	// daemons that it let go.
	Empty bool
	// Daemons names the processes that the keeper let go.
	Daemons string
	// ServiceStopping is true if the dispatcher or the keeper was told to stop.
	ServiceStopping bool
}

// Create creates the file, and returns a read-only descriptor that holds its
// lock. The file gets the owner and the mode of like, unless like is nil.
func (f File) Create(like fs.FileInfo) (lock *os.File, err error) {
	w, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	defer func() {
		if err != nil {
			f.Remove()
		}
	}()
	if like != nil {
		copyPermissions(w, like)
	}
	content := make([]byte, fileSize)
	binary.LittleEndian.PutUint64(content[inodeAt:], inode(w))
	if _, err := w.Write(content); err != nil {
		return nil, err
	}
	if lock, err = f.open(os.O_RDONLY); err != nil {
		return nil, err
	}
	if err := lockExclusive(lock); err != nil {
		return nil, errors.Join(&fs.PathError{Op: "flock", Path: string(f), Err: err}, lock.Close())
	}
	return lock, nil
}

// Read returns the file's state.
func (f File) Read() State {
	file, err := f.open(os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}
	} else if err != nil {
		return State{Exists: true, Locked: true}
	}
	defer file.Close()
	// The lock is tested first, so that a keeper's last write is not missed.
	s := State{Exists: true, Locked: isLocked(file)}
	// A file that a power failure cut short reads as zeros, which claim nothing.
	var flags [resultAt]byte
	_, _ = file.ReadAt(flags[:], 0)
	text := func(from, to int64) []byte {
		field := make([]byte, to-from)
		_, _ = file.ReadAt(field, from)
		return bytes.TrimRight(field, "\x00")
	}
	created := binary.LittleEndian.Uint64(flags[inodeAt:])
	s.Copied = created != 0 && created != inode(file)
	s.ServiceStopping = flags[stopFlag] != 0
	if result := new(Result); flags[resultFlag] != 0 && json.Unmarshal(text(resultAt, daemonsAt), result) == nil {
		s.Result = result
	}
	if flags[emptyFlag] != 0 {
		s.Empty = true
		s.Daemons = string(text(daemonsAt, fileSize))
	}
	return s
}

// Request asks the keeper to stop its tree, and reports whether the request was
// written. The keeper reads requests several times a second, and at SIGCONT.
func (f File) Request(r Request) bool {
	file, err := f.open(os.O_WRONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = file.WriteAt([]byte{byte(r)}, requestAt)
	return err == nil
}

// Remove removes the file. A file that stays behind is harmless.
func (f File) Remove() { _ = os.Remove(string(f)) }

// A fileWriter is the keeper's view of the run's file. It ignores errors: the
// keeper also tells the board what it writes, and a missing flag only makes the
// task stay held for longer.
type fileWriter struct{ *os.File }

func (w fileWriter) set(flag int64) { _, _ = w.WriteAt([]byte{1}, flag) }

func (w fileWriter) writeResult(r Result) {
	text, _ := json.Marshal(r)
	if _, err := w.WriteAt(text, resultAt); err == nil {
		w.set(resultFlag)
	}
}

func (w fileWriter) writeEmpty(daemons string) {
	_, _ = w.WriteAt([]byte(daemons[:min(len(daemons), fileSize-daemonsAt)]), daemonsAt)
	w.set(emptyFlag)
}

func (w fileWriter) request() Request {
	var b [1]byte
	_, _ = w.ReadAt(b[:], requestAt)
	return Request(b[0])
}
