// Package baseline reads and updates the file that lists accepted survivors.
//
// A line of the file holds a mutant's ID, a comment after "#", or both:
//
//	a41f09c2  # pay/fee.go Fee: cents > limit → cents >= limit  [5d1e0b77]
//
// The ID decides whether a mutant is accepted. The comment describes the mutant
// for people, and lets [File.Renamed] recognize it after its ID has changed.
package baseline

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxSize is room for about a million entries.
const maxSize = 128 << 20

// flakyMark is added to the entry of a mutant that is killed only sometimes.
// It keeps the entry in the file when a later run happens to kill the mutant.
const flakyMark = "  [killed only sometimes]"

// A File is the content of a baseline file.
type File struct {
	// comments are the lines that hold only a comment.
	comments []string
	// entries maps each ID to its whole line.
	entries map[string]string
}

// New returns an empty baseline.
func New() *File { return &File{entries: map[string]string{}} }

var (
	entryLine = regexp.MustCompile(`^([\w-]+)\s*(#.*)?$`)
	lineEnd   = regexp.MustCompile(`\r*\n|\r`)
)

// Parse reads a baseline.
func Parse(r io.Reader) (*File, error) {
	data, err := text.Read(r, "baseline", maxSize)
	if err != nil {
		return nil, err
	}
	f := New()
	for i, line := range lineEnd.Split(string(data), -1) {
		line = strings.TrimSpace(line)
		switch match := entryLine.FindStringSubmatch(line); {
		case match != nil:
			f.entries[match[1]] = line
		case strings.HasPrefix(line, "#"):
			f.comments = append(f.comments, line)
		case line != "":
			const format = "line %d: want a mutant's ID and perhaps a # comment, found %q"
			return nil, fmt.Errorf(format, i+1, text.Clip(line, 40))
		}
	}
	return f, nil
}

// Load reads the baseline file with the given name.
func Load(name string) (*File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(file)
}

// IDs returns the set of IDs in the baseline. The map is never nil.
func (f *File) IDs() map[string]bool {
	ids := make(map[string]bool, len(f.entries))
	for id := range f.entries {
		ids[id] = true
	}
	return ids
}

// Update makes the baseline accept the generated mutants that the tests missed
// in r, or caught only sometimes. It drops the entries of mutants that are now
// caught or ignored, and keeps those of mutants that have no verdict.
//
// whole means that r has every generated mutant of the project. Only then, and
// only if r is no shard, does Update drop the entries for mutants that r lacks.
func (f *File) Update(r *mutant.Result, whole bool) {
	entries := map[string]string{}
	if !whole || r.Shard != nil {
		maps.Copy(entries, f.entries)
	}
	for _, o := range r.Outcomes {
		if !o.Generated() {
			continue
		}
		line, listed := f.entries[o.ID]
		wasFlaky := strings.Contains(line, flakyMark)
		if !listed && (o.Status.Missed() || o.Flaky) {
			line = describe(o.Mutant)
		}
		switch undecided := !o.Passes(); {
		case o.Flaky && !wasFlaky:
			entries[o.ID] = addMark(line, flakyMark)
		case o.Status.Missed(), o.Status.Caught() && wasFlaky, listed && undecided:
			entries[o.ID] = line
		default:
			delete(entries, o.ID)
		}
	}
	f.entries = entries
}

// describe returns a new entry for m. It has no line number, so that edits
// elsewhere in the source do not change the baseline.
func describe(m mutant.Mutant) string {
	place := strings.TrimSpace(m.Edits[0].File + " " + m.Func)
	return fmt.Sprintf("%s  # %s: %s", m.ID, text.Escape(place), text.Change(m.Before, m.After))
}

// addMark appends a mark to the comment of an entry.
func addMark(line, mark string) string {
	if !strings.Contains(line, "#") {
		line += "  #"
	}
	return line + mark
}

// Write writes the comment lines, and then the entries sorted by ID.
func (f *File) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, line := range f.comments {
		fmt.Fprintln(out, line)
	}
	for _, id := range slices.Sorted(maps.Keys(f.entries)) {
		fmt.Fprintln(out, f.entries[id])
	}
	return out.Flush()
}
