package named

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A stale error says why an entry no longer matches the source; see [mutant.Named.Stale].
type stale string

func (s stale) Error() string { return string(s) }

const (
	// maxShown is the number of matches or candidates that a stale error lists.
	maxShown = 3
	// maxWidth is the number of characters of code that it shows for each.
	maxWidth = 100
)

// A span is a range of bytes in a file.
type span struct {
	file       *file
	start, end int
}

func (r *Resolver) span(e mutant.Edit) span { return span{r.files[e.File], e.Start, e.End} }

func (s span) text() string { return s.file.Text[s.start:s.end] }

func (s span) overlaps(other span) bool {
	return s.file == other.file && s.start < other.end && other.start < s.end
}

// staleAt returns an error with the cause on its first line, followed by a line for each span.
func staleAt(cause, label string, spans ...span) stale {
	for _, s := range spans[:min(len(spans), maxShown)] {
		cause += fmt.Sprintf("\n%-8s %s  %s:%d", label, oneLine(s.text()), s.file.name, s.file.line(s.start))
		if name := s.file.funcAt(s.start); name != "" && label == "found" {
			cause += "  " + name
		}
	}
	return stale(cause)
}

// notOnce explains why wanted was not found exactly once in the scope.
func (s scope) notOnce(wanted string, found, candidates []span) stale {
	want := "\nwanted   " + oneLine(wanted)
	if len(found) > 1 {
		advice := "add func, or more of what is around it"
		if s.name != "" || found[0].file.Syntax == nil {
			advice = "add more of what is around it"
		}
		return staleAt(fmt.Sprintf("%d matches%s: %s%s", len(found), s.where, advice, want), "found", found...)
	}
	cause := "no match" + s.where
	if s.name != "" && s.spans == nil {
		cause = "there is no func " + s.name
	}
	return staleAt(cause+want, "nearest", s.nearest(wanted, candidates)...)
}

// nearest returns the candidates that are most similar to wanted. Those in the scope get a bonus,
// but code that has moved out of the scope is still found.
func (s scope) nearest(wanted string, candidates []span) []span {
	const (
		minScore   = 0.3
		scopeBonus = 0.15
		margin     = 0.1
		// sample bounds the cost of each comparison.
		sample = 1000
	)
	type scored struct {
		span
		score float64
	}
	want := pairs(wanted[:min(len(wanted), sample)])
	var ranked []scored
	for _, c := range candidates {
		text := c.text()
		if len(text) > 4*len(wanted)+40 || 2*len(text) < len(want) {
			continue
		}
		score := similarity(want, pairs(text[:min(len(text), sample)]))
		if s.name != "" && s.contains(c) {
			score += scopeBonus
		}
		if score >= minScore {
			ranked = append(ranked, scored{c, score})
		}
	}
	slices.SortStableFunc(ranked, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var best []span
	for _, c := range ranked {
		if len(best) == maxShown || c.score < ranked[0].score-margin {
			break
		}
		if !slices.ContainsFunc(best, c.overlaps) {
			best = append(best, c.span)
		}
	}
	return best
}

// pairs returns the sorted pairs of adjacent bytes in text, ignoring white space.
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

// similarity returns the fraction, from 0 to 1, that two sorted lists have in common.
func similarity(a, b []uint16) float64 {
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

// windows returns every range of consecutive lines that has as many lines as text.
func (f *file) windows(text string) []span {
	n := strings.Count(strings.TrimSpace(text), "\n") + 1
	starts := f.lineStarts()
	var spans []span
	for i := range len(starts) - 1 {
		spans = append(spans, span{f, starts[i], starts[min(i+n, len(starts)-1)]})
	}
	return spans
}

func oneLine(code string) string {
	line := []rune(strings.Join(strings.Fields(code), " "))
	if len(line) > maxWidth {
		return string(line[:maxWidth-3]) + "..."
	}
	return string(line)
}
