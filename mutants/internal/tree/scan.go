package tree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// An amount is a number of files and their total size.
type amount struct{ files, bytes int64 }

func (a amount) plus(size int64) amount    { return amount{a.files + 1, a.bytes + size} }
func (a amount) exceeds(limit amount) bool { return a.files > limit.files || a.bytes > limit.bytes }

var (
	// maxPrivate is the most that is worth copying for each worker, of the
	// files that git ignores and the files outside the modules.
	maxPrivate = amount{files: 1000, bytes: 16 << 20}
	// maxOuter is the most that is copied from outside the modules.
	maxOuter = amount{files: 100_000, bytes: 2 << 30}
)

// A scanner builds a Snapshot.
type scanner struct {
	*Snapshot
	modules []string
	// ignored returns the paths that git ignores.
	ignored    func() map[string]bool
	all, outer amount
}

// Scan lists the directories of some modules, and the rest of the git repository
// that contains the first, since tests often read files above their module. The
// paths must be absolute and free of symbolic links.
func Scan(modules []string) (*Snapshot, error) {
	repo := repository(modules[0])
	own := cmp.Or(workTree(modules[0]), repo) // It differs from repo in a submodule.
	s := scanner{
		Snapshot: &Snapshot{Base: repo, entries: map[string]entry{}, children: map[string][]string{}},
		modules:  outermost(modules),
		ignored:  sync.OnceValue(func() map[string]bool { return ignoredPaths(repo, own) }),
	}
	s.roots = outermost(append([]string{repo}, modules...))
	for _, root := range s.roots {
		for !Within(s.Base, root) && filepath.Dir(s.Base) != s.Base {
			s.Base = filepath.Dir(s.Base)
		}
	}
	if err := s.scan(s.modules, false); err != nil {
		return nil, err
	}
	if !withinAny(s.modules, repo) {
		if err := s.scan([]string{repo}, true); err != nil {
			return nil, err
		}
	}
	s.chooseShared()
	return s.Snapshot, nil
}

// scan lists directories breadth first. Outside the modules it leaves those that
// git ignores until last. So if a limit is reached, the files that a test is
// most likely to read have been listed.
func (s *scanner) scan(dirs []string, outer bool) error {
	var postponed []string
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil { // A module may be missing from an earlier commit.
			s.add(s.Rel(dir), directoryEntry(info))
		}
	}
	for queue := slices.Clone(dirs); len(queue) > 0; {
		dir := queue[0]
		subdirs, err := s.scanDirectory(dir, outer)
		if err != nil {
			return err
		}
		queue = queue[1:]
		for _, subdir := range subdirs {
			if outer && s.outer.exceeds(maxPrivate) && s.isIgnored(subdir) {
				postponed = append(postponed, subdir)
			} else {
				queue = append(queue, subdir)
			}
		}
		if len(queue) == 0 {
			queue, postponed = postponed, nil
		}
	}
	return nil
}

// scanDirectory lists the entries of dir, and returns the subdirectories to scan next.
func (s *scanner) scanDirectory(dir string, outer bool) (subdirs []string, err error) {
	if outer && !s.hasRoom(0) {
		s.Omitted = append(s.Omitted, dir)
		return nil, nil
	}
	list, err := os.ReadDir(dir)
	if err != nil && !unreadable(err) {
		return nil, err
	}
	for _, d := range list {
		path := filepath.Join(dir, d.Name())
		info, err := d.Info()
		switch {
		case err != nil:
		case d.Name() == ".git":
			err = s.addGit(path)
		case slices.Contains(s.modules, path) || d.IsDir() && scratchName.MatchString(d.Name()):
		case outer && !d.IsDir() && !s.hasRoom(info.Size()):
			s.Omitted = append(s.Omitted, path)
		default:
			err = s.addFile(path, info, outer)
			if d.IsDir() {
				subdirs = append(subdirs, path)
			}
		}
		if err != nil && !unreadable(err) {
			return nil, err
		}
	}
	return subdirs, nil
}

// hasRoom reports whether one more file from outside the modules may be copied.
// Little is copied from a repository that ignores the module, as one for the
// user's home directory does.
func (s *scanner) hasRoom(size int64) bool {
	total := s.outer.plus(size)
	return !total.exceeds(maxPrivate) || !total.exceeds(maxOuter) && !s.isIgnored(s.modules[0])
}

// unreadable reports whether an error means that tests could not read the file either.
func unreadable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)
}

func directoryEntry(info fs.FileInfo) entry {
	return entry{mode: fs.ModeDir | info.Mode().Perm() | 0o700}
}

// addFile lists a file, a directory or a symbolic link. It leaves out sockets, pipes and devices.
func (s *scanner) addFile(path string, info fs.FileInfo, outer bool) (err error) {
	var e entry
	switch mode := info.Mode(); {
	case mode.IsDir():
		e = directoryEntry(info)
	case mode&fs.ModeSymlink != 0:
		if e, err = s.linkEntry(path, outer); err != nil {
			return err
		}
	case !mode.IsRegular():
		return nil
	case IsOwnOutput(info):
		e = written("")
		e.output = true
	default:
		e = entry{mode: mode.Perm(), size: info.Size(), modified: info.ModTime()}
	}
	// The directories on the way to a module were listed with the module.
	_, listed := s.entries[s.Rel(path)]
	e.outer = outer && !listed
	s.add(s.Rel(path), e)
	s.all = s.all.plus(e.size)
	if outer {
		s.outer = s.outer.plus(e.size)
	}
	return nil
}

// linkEntry describes a symbolic link. A link to a file of the snapshot leads to
// the copy of that file, and any other link keeps its target.
func (s *scanner) linkEntry(path string, outer bool) (entry, error) {
	text, err := os.Readlink(path)
	if err != nil {
		return entry{}, err
	}
	target := text
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), text)
	}
	resolved := Resolve(target)
	isOuter := func(path string) bool { return s.Holds(path) && !withinAny(s.modules, path) }
	if !outer && (isOuter(target) || isOuter(resolved)) {
		s.outerNeeded = true
	}
	switch {
	case !filepath.IsAbs(text) && s.Holds(target) && filepath.IsLocal(filepath.Join(s.Rel(filepath.Dir(path)), text)):
		return entry{mode: fs.ModeSymlink, link: text}, nil
	case s.Holds(resolved):
		return entry{mode: fs.ModeSymlink, link: s.Rel(resolved), inside: true}, nil
	}
	return entry{mode: fs.ModeSymlink, link: target}, nil
}

// isIgnored reports whether git ignores path or a directory above it.
func (s *scanner) isIgnored(path string) bool {
	for ; len(path) > len(s.Base); path = filepath.Dir(path) {
		if s.ignored()[path] {
			return true
		}
	}
	return false
}

// chooseShared marks the files that git ignores and the files outside the
// modules as shared, if there are too many to copy for each worker.
func (s *scanner) chooseShared() {
	if !s.all.exceeds(maxPrivate) {
		return
	}
	var (
		names []string
		total amount
	)
	for name, e := range s.entries {
		if e.mode.IsRegular() && e.text == nil && (e.outer || s.isIgnored(filepath.Join(s.Base, name))) {
			names = append(names, name)
			total = total.plus(e.size)
		}
	}
	if !total.exceeds(maxPrivate) {
		return
	}
	for _, name := range names {
		e := s.entries[name]
		e.shared = true
		s.entries[name] = e
	}
}
