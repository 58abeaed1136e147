package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A baseline is the text of a baseline file.
type baseline struct {
	comments []string          // the lines that hold only a comment
	entries  map[string]string // the other lines, by their IDs
}

var baselineEntry = regexp.MustCompile(`^([\w-]+)\s*(#.*)?$`)

func parseBaseline(r io.Reader) (baseline, error) {
	b := baseline{entries: map[string]string{}}
	if r == nil {
		return b, nil
	}
	data, err := readText(r, "baseline", maxBaselineSize)
	if err != nil {
		return b, err
	}
	for i, line := range lines(string(data)) {
		line = strings.TrimSpace(line)
		switch match := baselineEntry.FindStringSubmatch(line); {
		case match != nil:
			b.entries[match[1]] = line
		case strings.HasPrefix(line, "#"):
			b.comments = append(b.comments, line)
		case line != "":
			return b, fmt.Errorf("line %d: want a mutant's ID and perhaps a # comment, found %q", i+1, clip(line, 40))
		}
	}
	return b, nil
}

// ReadBaseline returns the IDs in a baseline file, for a [mutant.Gate]. A line
// holds an ID, a comment after "#", or both. The map is never nil. A file
// over 128 MiB is refused.
func ReadBaseline(r io.Reader) (map[string]bool, error) {
	b, err := parseBaseline(r)
	if err != nil {
		return nil, err
	}
	ids := make(map[string]bool, len(b.entries))
	for id := range b.entries {
		ids[id] = true
	}
	return ids, nil
}

// WriteBaseline writes the baseline that accepts the generated mutants which
// the tests missed in r, sorted by ID.
//
// Old is the file so far, or nil. Its comments stay, and so do its entries for
// mutants without a verdict in r. Whole says that r has every generated mutant
// of the module, so that an entry which r lacks is for code that is gone, and
// is dropped. A shard is never taken for whole.
func WriteBaseline(w io.Writer, r *mutant.Result, old io.Reader, whole bool) error {
	b, err := parseBaseline(old)
	if err != nil {
		return err
	}
	entries := map[string]string{}
	if !whole || r.Shard != nil {
		maps.Copy(entries, b.entries)
	}
	for _, o := range r.Outcomes {
		if !o.Generated() {
			continue
		}
		line, listed := b.entries[o.ID]
		switch undecided := !o.Passes(); {
		case listed && (o.Status.Missed() || undecided):
			entries[o.ID] = line
		case o.Status.Missed():
			// With a line number here, every edit would change the file.
			entries[o.ID] = fmt.Sprintf("%s  # %s: %s", o.ID, escape(join(" ", o.Edits[0].File, o.Func)), change(o.Mutant))
		default:
			delete(entries, o.ID)
		}
	}
	out := bufio.NewWriter(w)
	for _, line := range b.comments {
		fmt.Fprintln(out, line)
	}
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintln(out, entries[id])
	}
	return out.Flush()
}
