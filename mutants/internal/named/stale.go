package named

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A stale error says why an entry no longer fits, as [mutant.Named.Stale] does.
type stale string

func (s stale) Error() string { return string(s) }

const (
	// shown is how many places a stale entry lists.
	shown = 3
	// width is how many characters of code stand for each.
	width = 100
)

// A spot is a range of bytes in a file.
type spot struct {
	file       *file
	start, end int
}

func (r *Resolver) spot(e mutant.Edit) spot { return spot{r.files[e.File], e.Start, e.End} }

func (s spot) text() string { return s.file.Text[s.start:s.end] }

func (s spot) overlaps(other spot) bool {
	return s.file == other.file && s.start < other.end && other.start < s.end
}

// staleAt lists spots below a cause.
func staleAt(cause, label string, spots ...spot) stale {
	for _, s := range spots[:min(len(spots), shown)] {
		cause += fmt.Sprintf("\n%-8s %s  %s:%d", label, oneLine(s.text()), s.file.name, s.file.line(s.start))
		if name := s.file.funcAt(s.start); name != "" && label == "found" {
			cause += "  " + name
		}
	}
	return stale(cause)
}

// notOnce explains why wanted was not found exactly once in the scope.
func (s scope) notOnce(wanted string, found, candidates []spot) stale {
	want := "\nwanted   " + oneLine(wanted)
	if len(found) > 1 {
		advice := "add func, or more of what is around it"
		if s.name != "" || found[0].file.Syntax == nil {
			advice = "add more of what is around it"
		}
		return staleAt(fmt.Sprintf("%d matches%s: %s%s", len(found), s.where, advice, want), "found", found...)
	}
	cause := "no match" + s.where
	if s.name != "" && s.spots == nil {
		cause = "there is no func " + s.name
	}
	return staleAt(cause+want, "nearest", s.nearest(wanted, candidates)...)
}

// nearest returns the candidates that are most like wanted. Those in the scope
// have a head start, yet code that has moved out of it is found.
func (s scope) nearest(wanted string, candidates []spot) []spot {
	const (
		least     = 0.3
		headStart = 0.15
		margin    = 0.1
		// sample bounds the cost of each comparison.
		sample = 1000
	)
	type scored struct {
		spot
		score float64
	}
	want := pairs(wanted[:min(len(wanted), sample)])
	var ranked []scored
	for _, c := range candidates {
		text := c.text()
		if len(text) > 4*len(wanted)+40 || 2*len(text) < len(want) {
			continue
		}
		score := likeness(want, pairs(text[:min(len(text), sample)]))
		if s.name != "" && s.holds(c) {
			score += headStart
		}
		if score >= least {
			ranked = append(ranked, scored{c, score})
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var best []spot
	for _, c := range ranked {
		if len(best) == shown || c.score < ranked[0].score-margin {
			break
		}
		if !slices.ContainsFunc(best, c.overlaps) {
			best = append(best, c.spot)
		}
	}
	return best
}

// pairs returns the sorted pairs of neighbouring bytes in text, less its space.
func pairs(text string) []uint16 {
	text = " " + squeeze(text) + " "
	all := make([]uint16, len(text)-1)
	for i := range all {
		all[i] = uint16(text[i])<<8 | uint16(text[i+1])
	}
	slices.Sort(all)
	return all
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// likeness is the share, from 0 to 1, that two sorted lists have in common.
func likeness(a, b []uint16) float64 {
	common := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := cmp.Compare(a[i], b[j])
		if order == 0 {
			common++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return float64(2*common) / float64(len(a)+len(b))
}

// windows returns every run of as many lines as text has.
func (f *file) windows(text string) []spot {
	n := strings.Count(strings.TrimSpace(text), "\n") + 1
	starts := f.lineStarts()
	var spots []spot
	for i := range len(starts) - 1 {
		spots = append(spots, spot{f, starts[i], starts[min(i+n, len(starts)-1)]})
	}
	return spots
}

func oneLine(code string) string {
	line := []rune(strings.Join(strings.Fields(code), " "))
	if len(line) > width {
		return string(line[:width-3]) + "..."
	}
	return string(line)
}
