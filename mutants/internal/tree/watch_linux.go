package tree

import "golang.org/x/sys/unix"

// inotify queues an event before the call that caused it returns, so once a
// test's processes have ended, an empty queue proves the copy untouched.
type inotify struct {
	fd int
	// partial is set when a folder could not be watched.
	partial bool
}

func newWatcher() watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return blind{}
	}
	return &inotify{fd: fd}
}

func (w *inotify) add(dir string) {
	// IN_CLOSE_WRITE is for writes through mmap, which cause no IN_MODIFY.
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE |
		unix.IN_DELETE | unix.IN_DELETE_SELF | unix.IN_MOVE | unix.IN_MOVE_SELF
	if _, err := unix.InotifyAddWatch(w.fd, dir, events); err != nil {
		w.partial = true
	}
}

func (w *inotify) touched() bool {
	touched := w.partial
	var events [4096]byte
	for {
		if n, _ := unix.Read(w.fd, events[:]); n <= 0 {
			return touched
		}
		touched = true
	}
}

// close does not wait: the kernel takes some milliseconds to free the watches.
func (w *inotify) close() { go unix.Close(w.fd) }
