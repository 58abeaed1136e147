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

// find resolves an edit that has the key find.
func (r *Resolver) find(e config.Entry, spec config.Edit) (mutant.Edit, error) {
	pattern, err := match.Parse(spec.Find)
	if err != nil {
		return mutant.Edit{}, fmt.Errorf("find is not Go syntax: %w", err)
	}
	files, below, err := r.searched(e, spec)
	if err != nil {
		return mutant.Edit{}, err
	}
	matches := map[span]match.Match{}
	search := func(files []*file) (scope, []span) {
		in := newScope(spec.Func, files)
		var found []span
		for _, f := range files {
			if f.Syntax == nil || !in.touches(f) {
				continue
			}
			for _, m := range pattern.Find(f.File) {
				if s := (span{f, m.Start, m.End}); in.contains(s) {
					found = append(found, s)
					matches[s] = m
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

// searched returns the files in which to look for an edit, and the names of further files to search
// if those contain no match.
func (r *Resolver) searched(e config.Entry, spec config.Edit) (files []*file, below []string, err error) {
	if spec.File != "" {
		f, err := r.named(e, spec)
		return []*file{f}, nil, err
	}
	files, below, err = r.inDir(e.Dir)
	if len(files) > 0 && e.Dir != "." && e.Dir != e.Module {
		below = nil
	}
	return files, below, err
}

// inDir returns the Go files in dir, and the names of the Go files in its subdirectories.
func (r *Resolver) inDir(dir string) (files []*file, below []string, err error) {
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

// preferBuilt drops the matches in files that the build excludes, so that code with a version for
// each platform matches once. If all are excluded, it keeps the matches of the first file.
func (r *Resolver) preferBuilt(found []span) []span {
	if built := filter(found, func(s span) bool { return !r.leftOut(s.file.name) }); len(built) > 0 {
		return built
	}
	return filter(found, func(s span) bool { return s.file == found[0].file })
}

func filter(spans []span, keep func(span) bool) []span {
	return slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return !keep(s) })
}

func candidates(pattern *match.Pattern, files []*file) []span {
	var spans []span
	for _, f := range files {
		if f.Syntax != nil {
			for start, end := range pattern.Candidates(f.File) {
				spans = append(spans, span{f, start, end})
			}
		}
	}
	return spans
}

// text resolves an edit that has the key text.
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
	found := filter(f.occurrences(wanted), in.contains)
	if len(found) != 1 {
		return mutant.Edit{}, in.notOnce(wanted, found, f.windows(wanted))
	}
	return mutant.Edit{File: f.name, Start: found[0].start, End: found[0].end, Text: f.withEndings(*spec.Replace)}, nil
}

// occurrences returns every occurrence of text, including overlapping ones. A line break in text
// matches both LF and CRLF.
func (f *file) occurrences(text string) []span {
	plain := unixLines(f.Text)
	// dropped holds the offset in plain of each line break that lost its \r.
	var dropped []int
	for i, at := range crlf.FindAllStringIndex(f.Text, -1) {
		dropped = append(dropped, at[0]-i)
	}
	original := func(offset int) int {
		n, _ := slices.BinarySearch(dropped, offset)
		return offset + n
	}
	var found []span
	for from := 0; ; from++ {
		i := strings.Index(plain[from:], text)
		if i < 0 {
			return found
		}
		from += i
		found = append(found, span{f, original(from), original(from + len(text))})
	}
}

var crlf = regexp.MustCompile("\r\n")

// A scope is the part of some files that the key func selects.
type scope struct {
	// name is empty if the scope is unrestricted.
	name  string
	spans []span
	// where describes the scope at the end of a message, as in " in Refund".
	where string
}

// decoration matches the characters that distinguish (*List[T]).Push from List.Push.
var decoration = regexp.MustCompile(`\[.*\]|[()*\s]`)

// newScope returns the declarations with the given name. If there are none, a name without a
// receiver selects every method of that name.
func newScope(name string, files []*file) scope {
	if name == "" {
		return scope{}
	}
	s := scope{name: name, where: " in " + name}
	name = decoration.ReplaceAllString(name, "")
	var methods []span
	for _, f := range files {
		for _, d := range f.decls() {
			if d.name == name {
				s.spans = append(s.spans, span{f, d.start, d.end})
			} else if strings.HasSuffix(d.name, "."+name) {
				methods = append(methods, span{f, d.start, d.end})
			}
		}
	}
	if s.spans == nil {
		s.spans = methods
	}
	return s
}

func (s scope) touches(f *file) bool {
	return s.name == "" || slices.ContainsFunc(s.spans, func(d span) bool { return d.file == f })
}

func (s scope) contains(at span) bool {
	return s.name == "" || slices.ContainsFunc(s.spans, at.overlaps)
}
