// Package tree keeps disposable copies of the user's files, and repairs a copy
// that a test has changed.
package tree

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Snapshot lists the files to copy, as they were when the run began.
type Snapshot struct {
	// Base is the nearest folder that holds all the others. Paths in a
	// snapshot and its copies start from it.
	Base    string
	roots   []string
	entries map[string]entry
}

type entry struct {
	mode     fs.FileMode
	size     int64
	modified time.Time
	// link is where a symbolic link leads: a path from Base if inside is set,
	// and otherwise the link's text.
	link   string
	inside bool
	// text stands in for the user's file, if it is not nil.
	text *string
}

// Scan lists the given folders, which are absolute and free of links.
func Scan(roots []string) (*Snapshot, error) {
	s := &Snapshot{Base: roots[0], entries: map[string]entry{}}
	for _, root := range roots {
		for !Within(s.Base, root) && filepath.Dir(s.Base) != s.Base {
			s.Base = filepath.Dir(s.Base)
		}
		if !slices.ContainsFunc(roots, func(other string) bool { return other != root && Within(other, root) }) {
			s.roots = append(s.roots, root)
		}
	}
	for _, root := range s.roots {
		s.addFolders(s.Rel(root))
		if err := filepath.WalkDir(root, s.visit); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Holds reports whether a path of the user's lies in the folders that are copied.
func (s *Snapshot) Holds(path string) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool { return Within(root, path) })
}

// Rel turns an absolute path below Base into a path from Base.
func (s *Snapshot) Rel(path string) string {
	rel, _ := filepath.Rel(s.Base, path)
	return rel
}

// Names returns the paths of all files, links and folders, sorted.
func (s *Snapshot) Names() []string { return slices.Sorted(maps.Keys(s.entries)) }

// Changed reports whether the user's file at a path from Base, of which info is
// the Lstat or nil, has been edited, made or removed since it was listed.
func (s *Snapshot) Changed(name string, info fs.FileInfo) bool {
	e, listed := s.entries[name]
	switch {
	case !listed:
		dir, ok := s.entries[filepath.Dir(name)]
		return ok && dir.mode.IsDir() && info != nil && info.Mode().IsRegular() && info.Name() != ".git" && s.Holds(filepath.Join(s.Base, name))
	case e.text != nil || !e.mode.IsRegular():
		return false
	}
	return info == nil || info.Size() != e.size || !info.ModTime().Equal(e.modified)
}

// Rewrite gives every copy the text in place of the user's file.
func (s *Snapshot) Rewrite(path, text string) {
	s.addFolders(filepath.Dir(s.Rel(path)))
	s.entries[s.Rel(path)] = written(text)
}

// written describes a file of our own. Its time is in the past, so that any
// later write shows, and is new, because the go command's index of a folder
// trusts size and time.
func written(text string) entry {
	return entry{mode: 0o644, size: int64(len(text)), modified: time.Now().Add(-time.Second), text: &text}
}

func (s *Snapshot) addFolders(rel string) {
	for ; ; rel = filepath.Dir(rel) {
		if _, ok := s.entries[rel]; !ok {
			s.entries[rel] = entry{mode: fs.ModeDir | 0o755}
		}
		if rel == "." {
			return
		}
	}
}

func (s *Snapshot) visit(path string, d fs.DirEntry, err error) error {
	var info fs.FileInfo
	if err == nil {
		info, err = d.Info()
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil // tests could not have read it either
	} else if err != nil {
		return err
	}
	inGit := filepath.Base(filepath.Dir(path)) == ".git"
	switch mode := info.Mode(); {
	case mode.IsDir() && (scratchName.MatchString(d.Name()) || inGit && d.Name() != "refs" && d.Name() != "objects"):
		return fs.SkipDir
	case mode.IsDir() && inGit && d.Name() == "objects":
		// Git can borrow objects, and never writes to the lender.
		s.Rewrite(filepath.Join(path, "info", "alternates"), path+"\n")
		return fs.SkipDir
	case mode.IsDir():
		s.entries[s.Rel(path)] = entry{mode: fs.ModeDir | mode.Perm() | 0o700}
	case d.Name() == ".git":
		// A worktree's pointer would lead git back to the user's index.
	case mode.IsRegular() && inGit && d.Name() == "index":
		// Even git status writes it, in a copy and at home, so it must not be fetched again.
		data, err := os.ReadFile(path)
		s.entries[s.Rel(path)] = entry{mode: mode.Perm(), size: int64(len(data)), modified: info.ModTime(), text: new(string(data))}
		return err
	case mode.IsRegular():
		s.entries[s.Rel(path)] = entry{mode: mode.Perm(), size: info.Size(), modified: info.ModTime()}
	case mode&fs.ModeSymlink != 0:
		return s.addLink(path)
	}
	return nil
}

// addLink arranges that a link into the tree leads into the copy, and that
// any other link leads where it did.
func (s *Snapshot) addLink(path string) error {
	text, err := os.Readlink(path)
	if err != nil {
		return err
	}
	target := text
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), text)
	}
	e := entry{mode: fs.ModeSymlink, link: target}
	if resolved := Resolve(target); !filepath.IsAbs(text) && s.Holds(target) && filepath.IsLocal(filepath.Join(s.Rel(filepath.Dir(path)), text)) {
		e.link = text
	} else if s.Holds(resolved) {
		e.link, e.inside = s.Rel(resolved), true
	}
	s.entries[s.Rel(path)] = e
	return nil
}
