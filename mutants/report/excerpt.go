package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// margin is the most bytes that an excerpt shows on each side of the change.
const margin = 100

// span returns the offsets of m.Before, which may be only a part of the first
// edit. Unless m.Before occurs exactly once in the edit, span returns the offsets
// of the whole edit.
func (all sources) span(m mutant.Mutant) (start, end int, found bool) {
	e := m.Edits[0]
	edited := all[e.File].text[e.Start:e.End]
	if strings.Count(edited, m.Before) != 1 {
		return e.Start, e.End, false
	}
	start = e.Start + strings.Index(edited, m.Before)
	return start, start + len(m.Before), true
}

// place returns the lines on which reports show m.
func (all sources) place(m mutant.Mutant) place {
	file := m.Edits[0].File
	start, end, _ := all.span(m)
	return place{file, all[file].line(start), all[file].line(max(start, end-1))}
}

// excerpt returns m's change as lines that begin with "- " or "+ ". It shows
// whole lines of the source, because a bare "0" replaced by "1" says too little.
func (all sources) excerpt(m mutant.Mutant) (removed, added []string) {
	before, after := m.Before, m.After
	if start, end, found := all.span(m); found {
		s := all[m.Edits[0].File]
		from, _ := s.bounds(s.line(start))
		_, to := s.bounds(s.line(max(start, end-1)))
		left := text.ClipStart(s.text[from:start], margin)
		right := text.Clip(s.text[end:max(end, to)], margin)
		if after != "" {
			before, after = left+before+right, left+after+right
		} else if strings.TrimSpace(left) == "" {
			before = left + before
		}
	}
	removed, added = lines(before), lines(after)
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added = removed[1:], added[1:]
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	depth := commonIndent(slices.Concat(removed, added))
	return mark("- ", removed, depth), mark("+ ", added, depth)
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func commonIndent(code []string) int {
	depth := -1
	for _, line := range code {
		if n := indentation(line); n < len(line) && (depth < 0 || n < depth) {
			depth = n
		}
	}
	return max(depth, 0)
}

// mark removes depth bytes of indentation from each line, and puts sign before it.
func mark(sign string, code []string, depth int) []string {
	marked := make([]string, len(code))
	for i, line := range code {
		marked[i] = sign + strings.ReplaceAll(line[min(depth, len(line)):], "\t", "    ")
	}
	return marked
}

// A place is a range of lines in a file.
type place struct {
	file        string
	first, last int
}

func (p place) String() string {
	if p.last > p.first {
		return fmt.Sprintf("%s:%d-%d", p.file, p.first, p.last)
	}
	return fmt.Sprintf("%s:%d", p.file, p.first)
}
