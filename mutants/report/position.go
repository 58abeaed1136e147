package report

import (
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A position starts at line 1, column 1. Columns count UTF-16 units, as the
// format's viewers do. Only "\n" ends a line, and a byte order mark is a
// character like any other.
type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// A location is a range of text. It does not include the character at End.
type location struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

// A source converts between a file's byte offsets and positions, in a time that
// does not depend on the length of a line.
type source struct {
	text   string
	starts []int   // the offset of each line
	units  []int32 // for each offset, the UTF-16 units before its character
}

func newSource(text string) *source {
	s := &source{text: text, starts: []int{0}, units: make([]int32, len(text)+1)}
	var units int32
	for i, r := range text {
		s.units[i] = units
		units += int32(utf16.RuneLen(r))
		if r == '\n' {
			s.starts = append(s.starts, i+1)
		}
	}
	s.units[len(text)] = units
	for i := 1; i < len(text); i++ {
		s.units[i] = max(s.units[i], s.units[i-1])
	}
	return s
}

func (s *source) line(offset int) int {
	line, _ := slices.BinarySearch(s.starts, offset+1)
	return line
}

// bounds returns the offsets of a line's first byte and of its "\n".
func (s *source) bounds(line int) (start, end int) {
	if line == len(s.starts) {
		return s.starts[line-1], len(s.text)
	}
	return s.starts[line-1], s.starts[line] - 1
}

func (s *source) position(offset int) position {
	line := s.line(offset)
	return position{line, 1 + int(s.units[offset]-s.units[s.starts[line-1]])}
}

func (s *source) offset(p position) (offset int, ok bool) {
	if p.Line < 1 || p.Line > len(s.starts) || p.Column < 1 || p.Column > len(s.units) {
		return 0, false
	}
	start, end := s.bounds(p.Line)
	i, ok := slices.BinarySearch(s.units[start:end+1], s.units[start]+int32(p.Column-1))
	return start + i, ok
}

// sources indexes the files of a result.
type sources map[string]*source

func index(texts map[string]string) sources {
	all := make(sources, len(texts))
	for file, text := range texts {
		all[file] = newSource(text)
	}
	return all
}

// indexResult indexes the sources of r, and checks that every edit lies within its file.
func indexResult(r *mutant.Result) (sources, error) {
	for _, o := range r.Outcomes {
		if err := checkEdits(o.Mutant, r.Sources); err != nil {
			return nil, err
		}
	}
	return index(r.Sources), nil
}

func checkEdits(m mutant.Mutant, texts map[string]string) error {
	if len(m.Edits) == 0 {
		return fmt.Errorf("mutant %q has no edit", m.ID)
	}
	for _, e := range m.Edits {
		if text, ok := texts[e.File]; !ok || e.Start < 0 || e.Start > e.End || e.End > len(text) {
			return fmt.Errorf("mutant %q lies outside the source of %q", m.ID, e.File)
		}
	}
	return nil
}

func (all sources) locate(e mutant.Edit) location {
	return location{all[e.File].position(e.Start), all[e.File].position(e.End)}
}
