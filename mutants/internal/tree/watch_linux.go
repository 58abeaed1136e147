package tree

import (
	"encoding/binary"
	"maps"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/platform"
)

// inotify is the watcher on Linux. The kernel queues an event before the system
// call that caused it returns. So once a test's processes have ended, the queue
// has all their changes.
type inotify struct {
	fd int
	// names has the name of the directory for each watch descriptor.
	names map[int32]string
	// unwatched has the directories for which the kernel refused a watch.
	unwatched map[string]bool
}

func newWatcher() watcher {
	if platform.Name != "linux" {
		return noWatcher{}
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return noWatcher{}
	}
	return &inotify{fd: fd, names: map[int32]string{}, unwatched: map[string]bool{}}
}

func (w *inotify) add(path, name string) {
	// IN_CLOSE_WRITE is for writes through mmap, which cause no IN_MODIFY.
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE |
		unix.IN_DELETE | unix.IN_DELETE_SELF | unix.IN_MOVE | unix.IN_MOVE_SELF
	if descriptor, err := unix.InotifyAddWatch(w.fd, path, events); err != nil {
		w.unwatched[name] = true
	} else {
		w.names[int32(descriptor)] = name
	}
}

func (w *inotify) changed() changes {
	c := changes{dirs: maps.Clone(w.unwatched)}
	var buffer [4096]byte
	for {
		n, _ := unix.Read(w.fd, buffer[:])
		if n <= 0 {
			return c
		}
		for events := buffer[:n]; len(events) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(events, binary.NativeEndian, &event)
			events = events[size+int(event.Len):]
			if name, ok := w.names[event.Wd]; ok {
				c.dirs[name] = true
			}
			// What takes the place of a moved directory is not watched, at any depth.
			c.all = c.all || event.Mask&(unix.IN_Q_OVERFLOW|unix.IN_MOVE_SELF) != 0
			if event.Mask&unix.IN_IGNORED != 0 {
				delete(w.names, event.Wd)
			}
		}
	}
}

// close does not wait, because the kernel takes some milliseconds to free the watches.
func (w *inotify) close() { go unix.Close(w.fd) }
