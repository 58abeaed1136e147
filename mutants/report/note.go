package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A note tells the reader about the run as a whole, and not about one mutant.
type note struct {
	// title may come from a report that was read, so it is escaped like the items.
	title string
	items []string
}

// notes returns what a reader needs to know about the limits of r: the code
// that was not judged, and the tests that are flaky.
func notes(r *mutant.Result) []note {
	var all []note
	add := func(title, item string) {
		i := slices.IndexFunc(all, func(n note) bool { return n.title == title })
		if i < 0 {
			i = len(all)
			all = append(all, note{title: title})
		}
		all[i].items = append(all[i].items, item)
	}
	for _, left := range r.LeftOut {
		add("not judged, "+left.Reason, left.Path)
	}
	for _, t := range r.FlakyTests {
		name := cmp.Or(t.Name, "the test binary")
		add("flaky, failed and then passed on the same code", name+" in "+t.Package)
	}
	return all
}

// itemsShown is the number of a note's items that a report names, unless it is verbose.
const itemsShown = 5

// list joins the first limit items, each passed through quote, and counts the rest.
func (n note) list(limit int, quote func(string) string) string {
	var quoted []string
	for _, item := range n.items[:min(limit, len(n.items))] {
		quoted = append(quoted, quote(item))
	}
	if rest := len(n.items) - limit; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), rest)
	}
	return strings.Join(quoted, ", ")
}

// line returns the note as one printable line that names at most limit items.
func (n note) line(limit int) string {
	return printableLine(n.title + ": " + n.list(limit, func(item string) string { return item }))
}
