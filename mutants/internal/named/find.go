package named

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// find resolves an edit that is anchored by Go syntax.
func (r *Resolver) find(e config.Entry, spec config.Edit) (mutant.Edit, error) {
	pattern, err := match.Parse(spec.Find)
	if err != nil {
		return mutant.Edit{}, fmt.Errorf("find is not Go syntax: %w", err)
	}
	files, below, err := r.searched(e, spec)
	if err != nil {
		return mutant.Edit{}, err
	}
	matches := map[spot]match.Match{}
	search := func(files []*file) (scope, []spot) {
		in := newScope(spec.Func, files)
		var found []spot
		for _, f := range files {
			if f.Syntax == nil || !in.touches(f) {
				continue
			}
			for _, m := range pattern.Find(f.File) {
				if s := (spot{f, m.Start, m.End}); in.holds(s) {
					found, matches[s] = append(found, s), m
				}
			}
		}
		return in, r.preferBuilt(found)
	}
	in, found := search(files)
	if len(found) == 0 && len(below) > 0 {
		for _, name := range below {
			if files, err = r.add(files, name); err != nil {
				return mutant.Edit{}, err
			}
		}
		in, found = search(files)
	}
	if len(found) != 1 {
		return mutant.Edit{}, in.notOnce(pattern.String(), found, candidates(pattern, files))
	}

	at := found[0]
	edit := matches[at].Replace(*spec.Replace)
	edit.File = at.file.name
	if !strings.Contains(edit.Text, "`") { // space within a raw string is part of its value
		edit.Text = at.file.withEndings(strings.ReplaceAll(edit.Text, "\n", "\n"+at.file.indent(at.start)))
	}
	return edit, nil
}

// searched returns the files in which to look for an edit, and the names of
// those to turn to when they hold no match.
func (r *Resolver) searched(e config.Entry, spec config.Edit) (files []*file, below []string, err error) {
	if spec.File != "" {
		f, err := r.named(e, spec)
		return []*file{f}, nil, err
	}
	files, below, err = r.inFolder(e.Dir)
	if len(files) > 0 && e.Dir != "." && e.Dir != e.Module {
		below = nil
	}
	return files, below, err
}

// inFolder returns the Go files in dir, and the names of those below it.
func (r *Resolver) inFolder(dir string) (files []*file, below []string, err error) {
	names, err := r.goFiles(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		if path.Dir(name) != dir {
			below = append(below, name)
		} else if files, err = r.add(files, name); err != nil {
			return nil, nil, err
		}
	}
	return files, below, nil
}

func (r *Resolver) add(files []*file, name string) ([]*file, error) {
	f, err := r.read(name)
	return append(files, f), err
}

// named returns the file that an edit names.
func (r *Resolver) named(e config.Entry, spec config.Edit) (*file, error) {
	name := path.Join(e.Dir, spec.File)
	info, err := os.Stat(filepath.Join(r.src.Root, name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, stale("there is no file " + name)
	}
	return r.read(name)
}

// goFiles lists the Go files in and below dir that are not tests.
func (r *Resolver) goFiles(dir string) ([]string, error) {
	if names, ok := r.below[dir]; ok {
		return names, nil
	}
	_, err := os.Stat(filepath.Join(r.src.Root, dir, "go.work"))
	names, err := config.Walk(r.src.Root, dir, err == nil)
	if err != nil {
		return nil, err
	}
	r.below[dir] = slices.DeleteFunc(names, func(name string) bool {
		base := path.Base(name)
		return !isCode(name) || base[0] == '.' || base[0] == '_'
	})
	return r.below[dir], nil
}

// preferBuilt drops the matches that the build leaves out, so that code with a
// twin for each system matches once. If it leaves out all, one file's remain.
func (r *Resolver) preferBuilt(found []spot) []spot {
	if built := filter(found, func(s spot) bool { return !r.leftOut(s.file.name) }); len(built) > 0 {
		return built
	}
	return filter(found, func(s spot) bool { return s.file == found[0].file })
}

func filter(spots []spot, keep func(spot) bool) []spot {
	return slices.DeleteFunc(slices.Clone(spots), func(s spot) bool { return !keep(s) })
}

func candidates(pattern *match.Pattern, files []*file) []spot {
	var spots []spot
	for _, f := range files {
		if f.Syntax != nil {
			for start, end := range pattern.Candidates(f.File) {
				spots = append(spots, spot{f, start, end})
			}
		}
	}
	return spots
}

// text resolves an edit that is anchored by plain text.
func (r *Resolver) text(e config.Entry, spec config.Edit) (mutant.Edit, error) {
	f, err := r.named(e, spec)
	if err != nil {
		return mutant.Edit{}, err
	}
	in := newScope(spec.Func, []*file{f})
	if in.name == "" {
		in.where = " in " + f.name
	}
	wanted := unixLines(spec.Text)
	found := filter(f.occurrences(wanted), in.holds)
	if len(found) != 1 {
		return mutant.Edit{}, in.notOnce(wanted, found, f.windows(wanted))
	}
	return mutant.Edit{File: f.name, Start: found[0].start, End: found[0].end, Text: f.withEndings(*spec.Replace)}, nil
}

// occurrences finds text, whose line breaks match those of any system.
// Occurrences that overlap each count.
func (f *file) occurrences(text string) []spot {
	plain := unixLines(f.Text)
	// dropped has the offset in plain of each line break that lost its \r.
	var dropped []int
	for i, at := range crlf.FindAllStringIndex(f.Text, -1) {
		dropped = append(dropped, at[0]-i)
	}
	original := func(offset int) int {
		n, _ := slices.BinarySearch(dropped, offset)
		return offset + n
	}
	var found []spot
	for from := 0; ; from++ {
		i := strings.Index(plain[from:], text)
		if i < 0 {
			return found
		}
		from += i
		found = append(found, spot{f, original(from), original(from + len(text))})
	}
}

var crlf = regexp.MustCompile("\r\n")

// A scope is the part of some files that the key func selects.
type scope struct {
	// name is empty if all is selected.
	name  string
	spots []spot
	// where ends a sentence about the scope.
	where string
}

// decoration is what (*List[T]).Push has beyond List.Push.
var decoration = regexp.MustCompile(`\[.*\]|[()*\s]`)

// newScope takes a bare name for any method of that name, if nothing else has it.
func newScope(name string, files []*file) scope {
	if name == "" {
		return scope{}
	}
	s := scope{name: name, where: " in " + name}
	name = decoration.ReplaceAllString(name, "")
	var methods []spot
	for _, f := range files {
		for _, d := range f.decls() {
			if d.name == name {
				s.spots = append(s.spots, spot{f, d.start, d.end})
			} else if strings.HasSuffix(d.name, "."+name) {
				methods = append(methods, spot{f, d.start, d.end})
			}
		}
	}
	if s.spots == nil {
		s.spots = methods
	}
	return s
}

func (s scope) touches(f *file) bool {
	return s.name == "" || slices.ContainsFunc(s.spots, func(d spot) bool { return d.file == f })
}

func (s scope) holds(at spot) bool {
	return s.name == "" || slices.ContainsFunc(s.spots, at.overlaps)
}
