package baseline

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Renamed returns the IDs of the missed mutants in r that the baseline lists
// under an earlier ID.
//
// A mutant's ID changes when its function is renamed or moves to another
// package, and when the mutated code calls a function that is renamed. An entry
// stands for such a mutant if all of the following hold:
//
//   - The change is the same, apart from the names of called functions.
//   - The old name of each renamed function is no longer declared.
//   - The fingerprint is the same. An entry without a fingerprint must instead
//     have the mutant's file or the name of its function.
//
// Each entry stands for at most one mutant, and each old function for at most
// one new function.
func (f *File) Renamed(r *mutant.Result) map[string]bool {
	ids := map[string]bool{}
	for id := range f.match(r, newSource(r)) {
		ids[id] = true
	}
	return ids
}

// Refresh is like [File.Update], but it also gives the entries of renamed
// mutants their new IDs, and records the fingerprints that [File.Renamed] uses.
func (f *File) Refresh(r *mutant.Result, whole bool) {
	src := newSource(r)
	renamed := f.match(r, src)
	before := f.IDs()
	for _, o := range r.Outcomes {
		if old := renamed[o.ID]; old != nil {
			delete(f.entries, old.id)
			f.entries[o.ID] = describe(o.Mutant) + old.rest
		}
	}
	f.Update(r, whole)
	for _, o := range r.Outcomes {
		line, listed := f.entries[o.ID]
		if !listed {
			continue
		}
		// An old entry without a fingerprint is left exactly as it was.
		mark := "  [" + src.fingerprint(o.Mutant) + "]"
		if fingerprintMark.MatchString(line) {
			f.entries[o.ID] = fingerprintMark.ReplaceAllString(line, mark)
		} else if !before[o.ID] {
			f.entries[o.ID] = line + mark
		}
	}
}

// A function identifies a top-level declaration by its directory and its name.
type function struct{ dir, name string }

func functionOf(m mutant.Mutant) function { return function{path.Dir(m.Edits[0].File), m.Func} }

// An entry is what the comment of a baseline line says about its mutant.
type entry struct {
	id, file, change, fingerprint string
	function
	// rest holds the marks and the user's own words that follow the change.
	rest string
}

var (
	// A change never holds two spaces in a row, so two spaces end it.
	describedEntry  = regexp.MustCompile(`^[\w-]+\s*# (.+?\.go) (\S+): (.+?)(  .*)?$`)
	fingerprintMark = regexp.MustCompile(`  \[([0-9a-f]{8})\]`)
)

// parseEntry returns nil if the user has replaced the comment that describe wrote.
func parseEntry(id, line string) *entry {
	parts := describedEntry.FindStringSubmatch(line)
	if parts == nil {
		return nil
	}
	e := &entry{id: id, file: parts[1], change: parts[3], rest: parts[4]}
	e.function = function{path.Dir(e.file), parts[2]}
	if mark := fingerprintMark.FindStringSubmatch(e.rest); mark != nil {
		e.fingerprint = mark[1]
	}
	return e
}

// match maps the ID of each renamed survivor to its old entry.
func (f *File) match(r *mutant.Result, src *source) map[string]*entry {
	unused := maps.Clone(f.entries)
	var unlisted []mutant.Mutant
	hasEntries := map[function]bool{}
	for _, o := range r.Outcomes {
		if _, listed := f.entries[o.ID]; listed {
			delete(unused, o.ID)
			hasEntries[functionOf(o.Mutant)] = true
		} else if o.Generated() && (o.Status.Missed() || o.Flaky) {
			unlisted = append(unlisted, o.Mutant)
		}
	}
	if len(unlisted) == 0 {
		return nil
	}
	byChange := map[string][]*entry{}
	for _, id := range slices.Sorted(maps.Keys(unused)) {
		if e := parseEntry(id, unused[id]); e != nil {
			key := withoutCallees(e.change)
			byChange[key] = append(byChange[key], e)
		}
	}

	matches := map[string]*entry{}
	successors := map[function]function{}
	for _, m := range unlisted {
		now := functionOf(m)
		change := text.Change(m.Before, m.After)
		key := withoutCallees(change)
		i := slices.IndexFunc(byChange[key], func(e *entry) bool {
			if successor, known := successors[e.function]; known && successor != now {
				return false
			}
			if e.function == now {
				// With the same change, m is a second mutant beside the accepted one.
				return e.change != change && src.sameMutant(e, m, change)
			}
			// A function that has entries of its own is not the result of a rename.
			return !hasEntries[now] && src.replaced(e, now) && src.sameMutant(e, m, change)
		})
		if i >= 0 {
			matches[m.ID] = byChange[key][i]
			successors[byChange[key][i].function] = now
			byChange[key] = slices.Delete(byChange[key], i, i+1)
		}
	}
	return matches
}

// sameMutant reports whether the entry and m, whose change is given, have the
// same surroundings, and call the same functions under their old and new names.
func (s *source) sameMutant(e *entry, m mutant.Mutant, change string) bool {
	if e.fingerprint != "" && e.fingerprint != s.fingerprint(m) {
		return false
	}
	if e.fingerprint == "" && e.file != m.Edits[0].File && e.name != m.Func {
		return false
	}
	oldCallees, callees := callee.FindAllString(e.change, -1), callee.FindAllString(change, -1)
	return slices.EqualFunc(oldCallees, callees, func(old, now string) bool {
		return old == now || s.renamed(strings.TrimSuffix(old, "("), strings.TrimSuffix(now, "("))
	})
}

var callee = regexp.MustCompile(`[\pL_][\pL\pN_]*\(`)

// withoutCallees removes the names of the functions that code calls.
func withoutCallees(code string) string { return callee.ReplaceAllString(code, "f(") }
