package tree

import (
	"cmp"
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

// A Copy has a snapshot's files in a directory of its own, with an overlay
// applied. It is not safe for concurrent use.
type Copy struct {
	Dir      string
	snapshot *Snapshot
	watch    watcher
	overlay  *Overlay
	// applied has the entries that the overlay replaces or adds.
	applied map[string]entry
	// saved has the entries that differ from the snapshot's. Among them are those
	// that an overlay has replaced, with their text, so that they can be restored
	// even if the user has edited the original.
	saved map[string]entry
	// absent has the files that could not be read when the copy was filled.
	absent map[string]bool
	// filling is set while files are copied for the first time. At any other
	// time it is an error if the user's file has changed.
	filling bool
	// partial is set while the copy lacks the files outside the modules.
	partial bool
	// unshared counts the shared files that this copy has replaced with its own.
	unshared int
}

// An Overlay replaces or adds files. It maps a name in the snapshot to the file's
// text. Overlays are compared by address, and must not be modified.
type Overlay map[string]string

// Copy writes the snapshot's files into dir.
func (s *Snapshot) Copy(dir string) (*Copy, error) { return s.copy(dir, newWatcher()) }

// UnwatchedCopy is like [Snapshot.Copy], but each Reset examines all files. A user may
// have only a few watchers of files, and tests and editors need some of them.
func (s *Snapshot) UnwatchedCopy(dir string) (*Copy, error) { return s.copy(dir, noWatcher{}) }

func (s *Snapshot) copy(dir string, watch watcher) (*Copy, error) {
	c := &Copy{Dir: dir, snapshot: s, watch: watch, saved: map[string]entry{}, absent: map[string]bool{}}
	c.partial = s.store != nil && !s.outerNeeded
	if err := c.fill(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Complete adds the files outside the modules, if the copy lacks them. Loading
// packages does not need them, so a run that starts no test need not copy them.
func (c *Copy) Complete() error {
	if !c.partial {
		return nil
	}
	c.partial = false
	return c.fill()
}

func (c *Copy) fill() error {
	c.filling = true
	err := c.repair(".", changes{all: true})
	c.filling = false
	c.watch.changed() // Discard the events that the repair caused.
	return err
}

// Close stops watching the copy. It does not remove the files.
func (c *Copy) Close() { c.watch.close() }

// Path returns where a path of the user's is in the copy.
func (c *Copy) Path(path string) string { return filepath.Join(c.Dir, c.snapshot.Rel(path)) }

// Disturbed reports whether a test, in any copy, has written to a shared file
// since the last Reset. A run in this copy may then have read what another run
// wrote, and must be repeated. Reset gives the copy its own instance of the file.
func (c *Copy) Disturbed() bool { return len(c.snapshot.store.writtenSince(c.unshared)) > 0 }

// Reset undoes all changes to the copy, and applies overlay, which may be nil.
func (c *Copy) Reset(overlay *Overlay) error {
	if err := c.reset(overlay); err != nil {
		c.watch.close()
		c.watch = noWatcher{} // Any file may now be wrong.
		return err
	}
	c.watch.changed() // Discard the events that the repair caused.
	return nil
}

func (c *Copy) reset(overlay *Overlay) error {
	changed := c.watch.changed()
	// A repair starts at the top, and must find its way to each changed directory.
	for _, dir := range slices.Collect(maps.Keys(changed.dirs)) {
		for ; dir != "."; dir = filepath.Dir(dir) {
			changed.dirs[filepath.Dir(dir)] = true
		}
	}
	written := c.snapshot.store.writtenSince(c.unshared)
	if changed.all || len(changed.dirs) > 0 {
		if err := c.repair(".", changed); err != nil {
			return err
		}
	}
	if err := c.recreate(written); err != nil {
		return err
	}
	c.unshared += len(written)
	if overlay == c.overlay {
		return nil
	}
	return c.apply(overlay)
}

// want returns what the copy should have at name.
func (c *Copy) want(name string) (entry, bool) {
	if e, ok := c.applied[name]; ok {
		return e, true
	}
	return c.original(name)
}

// original returns what the copy should have at name without an overlay.
func (c *Copy) original(name string) (entry, bool) {
	if e, ok := c.saved[name]; ok {
		return e, true
	}
	e, ok := c.snapshot.entries[name]
	return e, ok && !c.absent[name] && (!c.partial || !e.outer)
}

// apply replaces the current overlay.
func (c *Copy) apply(overlay *Overlay) error {
	var texts Overlay
	if overlay != nil {
		texts = *overlay
	}
	applied := map[string]entry{}
	for name, text := range texts {
		if dir, _ := c.original(filepath.Dir(name)); !dir.mode.IsDir() {
			applied[filepath.Dir(name)] = entry{mode: fs.ModeDir | 0o755}
		}
		e := written(text)
		if old, ok := c.original(name); ok && old.mode.IsRegular() {
			e.mode = old.mode
			if err := c.save(name, old); err != nil {
				return err
			}
		}
		applied[name] = e
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.applied)), maps.Keys(applied))
	slices.Sort(names)
	c.overlay = overlay
	c.applied = applied
	return c.recreate(slices.Compact(names))
}

// save keeps the text of a file that an overlay is about to replace.
func (c *Copy) save(name string, e entry) error {
	if e.text != nil {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(c.Dir, name))
	if err == nil {
		e.text = new(string(data))
		c.saved[name] = e
	}
	return err
}

// recreate removes the named files, and creates those that should exist.
func (c *Copy) recreate(names []string) error {
	for _, name := range names {
		if err := Remove(filepath.Join(c.Dir, name)); err != nil {
			return err
		}
		if e, ok := c.want(name); ok {
			if err := c.create(name, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// repair restores what should be at name. It descends into a directory only if
// the directory is among the changes or had to be created.
func (c *Copy) repair(name string, changed changes) error {
	path := filepath.Join(c.Dir, name)
	want, wanted := c.want(name)
	info, err := os.Lstat(path)
	if err == nil && (!wanted || !c.intact(path, info, want)) {
		if err := Remove(path); err != nil {
			return err
		}
		info = nil
	}
	if !wanted {
		return nil
	}
	if info == nil {
		if err := c.create(name, want); err != nil {
			return err
		}
	}
	if !want.mode.IsDir() || info != nil && !changed.all && !changed.dirs[name] {
		return nil
	}
	c.watch.add(path, name) // It may be a new directory with the old name.
	found, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	names := slices.Clone(c.snapshot.children[name])
	for added := range c.applied {
		if filepath.Dir(added) == name {
			names = append(names, added)
		}
	}
	for _, d := range found {
		names = append(names, filepath.Join(name, d.Name()))
	}
	slices.Sort(names)
	for _, child := range slices.Compact(names) {
		if err := c.repair(child, changed); err != nil {
			return err
		}
	}
	return nil
}

// intact reports whether the file at path is as wanted. It corrects the
// permissions of a directory, since that is cheaper than replacing it.
func (c *Copy) intact(path string, info fs.FileInfo, want entry) bool {
	switch {
	case info.Mode().Type() != want.mode.Type():
		return false
	case want.mode.Type() == fs.ModeSymlink:
		link, _ := os.Readlink(path)
		return link == c.target(want)
	case want.mode.IsDir():
		return info.Mode() == want.mode || os.Chmod(path, want.mode.Perm()) == nil
	}
	return info.Mode() == want.mode && want.matches(info)
}

func (c *Copy) target(link entry) string {
	if link.inside {
		return filepath.Join(c.Dir, link.link)
	}
	return link.link
}

func (c *Copy) create(name string, e entry) error {
	path := filepath.Join(c.Dir, name)
	fetch := func(to string) error { return c.fetch(name, e, to, false) }
	switch {
	case e.mode.Type() == fs.ModeSymlink:
		return os.Symlink(c.target(e), path)
	case e.mode.IsDir():
		if err := os.MkdirAll(path, e.mode.Perm()); err != nil {
			return err
		}
		defer c.watch.add(path, name)
		return os.Chmod(path, e.mode.Perm())
	case e.text != nil || e.pinned != nil:
		data := []byte(*cmp.Or(e.text, e.pinned))
		return errors.Join(WriteFile(path, data, e.mode), os.Chtimes(path, e.modified, e.modified))
	case e.shared && c.snapshot.store != nil && c.snapshot.store.link(name, path, fetch):
		return nil
	}
	err := c.fetch(name, e, path, c.filling)
	if errors.Is(err, errUnreadable) {
		c.absent[name] = true
		return nil
	}
	return err
}

var errUnreadable = errors.New("the file cannot be read")

// fetch copies the user's file to the path to. Unless mayDiffer is set, it is an
// error if the file has changed since it was listed.
func (c *Copy) fetch(name string, e entry, to string, mayDiffer bool) error {
	if e.size == 0 {
		// The original is not needed. It may be a log that is growing, as with "| tee run.log".
		return errors.Join(WriteFile(to, nil, e.mode), os.Chtimes(to, e.modified, e.modified))
	}
	from, err := os.Open(filepath.Join(c.snapshot.Base, name))
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) && mayDiffer {
		return errUnreadable
	} else if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if !mayDiffer && !e.matches(info) {
		return fmt.Errorf("%s was changed during the run: run again", from.Name())
	}
	var size int64
	if err := write(to, e.mode, func(f *os.File) (err error) { size, err = io.Copy(f, from); return err }); err != nil {
		return err
	}
	if size != e.size {
		// Remember the size, or the next repair would take the file for damaged.
		e.size = size
		e.shared = false
		c.saved[name] = e
	}
	return os.Chtimes(to, e.modified, e.modified)
}

// WriteFile is like [os.WriteFile], but sets exactly the given permissions, and
// the file can be executed as soon as WriteFile returns.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return write(path, mode, func(f *os.File) error { _, err := f.Write(data); return err })
}

func write(path string, mode fs.FileMode, fill func(*os.File) error) error {
	if mode&0o111 != 0 {
		// A child that was forked meanwhile would hold the file open for writing,
		// and executing the file would fail with ETXTBSY.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Chmod(mode), f.Close())
}
