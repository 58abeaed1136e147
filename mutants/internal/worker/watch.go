package worker

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Watch asks which of some files a run reads. Unlike the log of a test binary, it
// also sees what child processes read, because it uses the files' access times.
type Watch struct {
	// Files are named from the project's root, and sorted.
	Files []string
	// ExceptByGo does not count reads by the go command and its compiler.
	ExceptByGo bool
}

// longAgo is an access time that any read will update, even under relatime.
var longAgo = time.Unix(1<<20, 0)

// startWatch resets the access times. It returns the flags that a go command needs
// in GOFLAGS.
func (w *Worker) startWatch(watch Watch) (goFlags []string, err error) {
	originals := map[string]string{}
	for _, name := range watch.Files {
		original := filepath.Join(w.pool.Project.Root, filepath.FromSlash(name))
		originals[w.Path(original)] = original
		if err := os.Chtimes(w.Path(original), longAgo, time.Time{}); err != nil {
			return nil, err
		}
	}
	if !watch.ExceptByGo {
		return nil, nil
	}
	// With this overlay the go command reads the originals in place of the copies.
	// It must not ask git for a version either, since git would read the copies.
	overlay := filepath.Join(w.control(), "overlay.json")
	data, err := json.Marshal(struct{ Replace map[string]string }{originals})
	if err != nil {
		return nil, err
	}
	return []string{"'-overlay=" + overlay + "'", "-buildvcs=false"}, os.WriteFile(overlay, data, 0o600)
}

// endWatch returns the files that have been read. If the file system keeps no access
// times, it returns them all.
func (w *Worker) endWatch(watch Watch) []string {
	unread := slices.DeleteFunc(slices.Clone(watch.Files), w.wasRead)
	if len(unread) == 0 {
		return watch.Files
	}
	_, _ = os.ReadFile(w.copyOf(unread[0]))
	if !w.wasRead(unread[0]) {
		return watch.Files
	}
	return slices.DeleteFunc(slices.Clone(watch.Files), func(name string) bool {
		_, found := slices.BinarySearch(unread, name)
		return found
	})
}

func (w *Worker) copyOf(name string) string {
	return w.Path(filepath.Join(w.pool.Project.Root, filepath.FromSlash(name)))
}

func (w *Worker) wasRead(name string) bool {
	info, err := os.Stat(w.copyOf(name))
	return err != nil || !accessTime(info).Equal(longAgo)
}
