package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// A Copy is a snapshot's files in a folder of their own, with some of them
// replaced. It serves one goroutine at a time.
type Copy struct {
	Dir      string
	snapshot *Snapshot
	// want is what each path should be now.
	want map[string]entry
	// under is what the overlay hides, with nil where it adds a file.
	under   map[string]*entry
	overlay *Overlay
	watch   watcher
	// filled is set once the copy has been whole. From then on, a file that
	// must be fetched again has to be what it was.
	filled bool
}

// An Overlay gives files another text, or adds them. Its keys are paths from
// the snapshot's Base. It is compared by address, and must not change.
type Overlay map[string]string

// A watcher spares a walk over a copy that nothing has touched.
type watcher interface {
	add(dir string)
	// touched reports whether anything may have changed since it was last asked.
	touched() bool
	close()
}

// blind is the watcher where the system offers none.
type blind struct{}

func (blind) add(string)    {}
func (blind) touched() bool { return true }
func (blind) close()        {}

// Copy writes the snapshot's files into dir.
func (s *Snapshot) Copy(dir string) (*Copy, error) {
	return s.copy(dir, newWatcher())
}

func (s *Snapshot) copy(dir string, watch watcher) (*Copy, error) {
	c := &Copy{Dir: dir, snapshot: s, want: maps.Clone(s.entries), under: map[string]*entry{}, watch: watch}
	if err := c.repair(); err != nil {
		c.Close()
		return nil, err
	}
	c.filled = true
	c.watch.touched()
	return c, nil
}

// Close stops watching the copy. Its files go with the scratch folder.
func (c *Copy) Close() { c.watch.close() }

// Path returns where a path of the user's is in the copy.
func (c *Copy) Path(path string) string { return filepath.Join(c.Dir, c.snapshot.Rel(path)) }

// Reset undoes whatever has happened to the copy, and lays overlay, which may
// be nil, over it.
func (c *Copy) Reset(overlay *Overlay) error {
	if c.watch.touched() {
		if err := c.repair(); err != nil {
			return err
		}
	}
	if overlay != c.overlay {
		if err := c.lay(overlay); err != nil {
			c.watch.close()
			c.watch = blind{} // the files are now in no known state
			return err
		}
	}
	c.watch.touched()
	return nil
}

func (c *Copy) lay(overlay *Overlay) error {
	changed := slices.Collect(maps.Keys(c.under))
	for name, hidden := range c.under {
		if delete(c.want, name); hidden != nil {
			c.want[name] = *hidden
		}
	}
	clear(c.under)
	c.overlay = overlay
	if overlay != nil {
		for name, text := range *overlay {
			if dir := filepath.Dir(name); !c.want[dir].mode.IsDir() {
				c.under[dir], c.want[dir] = nil, entry{mode: fs.ModeDir | 0o755}
				changed = append(changed, dir)
			}
			hidden, err := c.remember(name)
			if err != nil {
				return err
			}
			e := written(text)
			if hidden != nil && hidden.mode.IsRegular() {
				e.mode = hidden.mode
			}
			c.under[name], c.want[name] = hidden, e
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	for _, name := range slices.Compact(changed) {
		if err := Remove(filepath.Join(c.Dir, name)); err != nil {
			return err
		}
		if _, ok := c.want[name]; ok {
			if err := c.create(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// remember keeps the text of a file that is about to be hidden, so that the
// user may go on editing theirs.
func (c *Copy) remember(name string) (*entry, error) {
	e, ok := c.want[name]
	if !ok {
		return nil, nil
	}
	if e.text == nil && e.mode.IsRegular() {
		data, err := os.ReadFile(filepath.Join(c.Dir, name))
		if err != nil {
			return nil, err
		}
		e.text = new(string(data))
	}
	return &e, nil
}

// repair removes what differs from want, and creates what is then missing.
func (c *Copy) repair() error {
	missing := maps.Clone(c.want)
	err := filepath.WalkDir(c.Dir, func(path string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		name, _ := filepath.Rel(c.Dir, path)
		if want, ok := c.want[name]; ok && c.intact(path, d, want) {
			delete(missing, name)
			if d.IsDir() {
				c.watch.add(path) // it may be a new folder of the old name
			}
			return nil
		}
		if err := Remove(path); err != nil || !d.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return err
	}
	for _, name := range slices.SortedFunc(maps.Keys(missing), func(a, b string) int { return depthKey(a) - depthKey(b) }) {
		if err := c.create(name); err != nil {
			return err
		}
	}
	return nil
}

// depthKey puts a folder before what it holds.
func depthKey(name string) int {
	if name == "." {
		return 0
	}
	return len(name)
}

func (c *Copy) intact(path string, d fs.DirEntry, want entry) bool {
	info, err := d.Info()
	switch {
	case err != nil || info.Mode().Type() != want.mode.Type():
		return false
	case want.mode.Type() == fs.ModeSymlink:
		link, _ := os.Readlink(path)
		return link == c.target(want)
	case want.mode.IsDir():
		return info.Mode() == want.mode || os.Chmod(path, want.mode.Perm()) == nil
	}
	return info.Mode() == want.mode && info.Size() == want.size && info.ModTime().Equal(want.modified)
}

func (c *Copy) target(link entry) string {
	if link.inside {
		return filepath.Join(c.Dir, link.link)
	}
	return link.link
}

func (c *Copy) create(name string) error {
	path, e := filepath.Join(c.Dir, name), c.want[name]
	switch e.mode.Type() {
	case fs.ModeSymlink:
		return os.Symlink(c.target(e), path)
	case fs.ModeDir:
		if err := os.MkdirAll(path, e.mode.Perm()); err != nil {
			return err
		}
		defer c.watch.add(path)
		return os.Chmod(path, e.mode.Perm())
	}
	if e.text != nil {
		if err := WriteFile(path, []byte(*e.text), e.mode); err != nil {
			return err
		}
		return os.Chtimes(path, e.modified, e.modified)
	}
	from, err := os.Open(filepath.Join(c.snapshot.Base, name))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) && !c.filled {
		delete(c.want, name)
		return nil
	} else if err != nil {
		return err
	}
	defer from.Close()
	if info, err := from.Stat(); err != nil {
		return err
	} else if c.filled && (info.Size() != e.size || !info.ModTime().Equal(e.modified)) {
		return fmt.Errorf("%s was changed during the run: run again", from.Name())
	}
	if err := write(path, e.mode, func(to *os.File) error { _, err := io.Copy(to, from); return err }); err != nil {
		return err
	}
	return os.Chtimes(path, e.modified, e.modified)
}

// WriteFile is [os.WriteFile] with exactly the given permissions, for a file
// that may be run as soon as it is written.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return write(path, mode, func(f *os.File) error { _, err := f.Write(data); return err })
}

func write(path string, mode fs.FileMode, fill func(*os.File) error) error {
	if mode&0o111 != 0 {
		// A child forked meanwhile would hold the file open for writing, and
		// running it would fail with ETXTBSY.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Chmod(mode), f.Close())
}
