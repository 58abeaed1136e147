package named

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// patch resolves an entry that has the key patch.
func (r *Resolver) patch(e config.Entry) ([]mutant.Edit, error) {
	patches, err := e.ReadPatch(r.src.Root)
	if err != nil {
		return nil, err
	}
	var edits []mutant.Edit
	var files []*file
	for _, p := range patches {
		f, more, err := r.patchFile(p, e.Func)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
		edits = append(edits, more...)
	}
	in := newScope(e.Func, files)
	first := slices.IndexFunc(edits, func(e mutant.Edit) bool {
		at := r.span(e)
		return in.contains(at) && at.isBelowImports()
	})
	// The hunk that was meant for func matched only similar code elsewhere.
	if first < 0 && e.Func != "" && len(edits) > 0 {
		return nil, staleAt("no hunk fits in "+e.Func, "found", r.span(edits[0]))
	}
	return toFront(edits, first), nil
}

func (s span) isBelowImports() bool {
	if s.file.Syntax == nil {
		return true
	}
	return !slices.ContainsFunc(s.file.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		return s.start <= s.file.Offset(spec.End())+len("\r\n")
	})
}

// patchFile applies p to the first of its possible files that it fits.
func (r *Resolver) patchFile(p config.FilePatch, function string) (*file, []mutant.Edit, error) {
	var first error
	for _, name := range p.Files {
		f, err := r.read(name)
		if err != nil {
			return nil, nil, err
		}
		edits, err := f.fit(p.Hunks, newScope(function, []*file{f}))
		if err == nil {
			return f, edits, nil
		}
		first = cmp.Or(first, err)
		if !errors.As(err, new(misfit)) {
			return nil, nil, err
		}
	}
	return nil, nil, cmp.Or[error](first, stale("there is no file "+p.Name))
}

// A misfit is the error for a hunk that fits nowhere in a file.
type misfit struct{ stale }

func (m misfit) Unwrap() error { return m.stale }

// A hunk is a parsed [diff.Hunk].
type hunk struct {
	// line is the index of old[0] when the patch was written.
	line    int
	heading string
	// old holds the context lines and the removed lines.
	old     []string
	changes []change
}

// A change puts text in place of old[from:to].
type change struct {
	from, to int
	text     string
}

func newHunk(d *diff.Hunk) hunk {
	h := hunk{line: int(d.OrigStartLine), heading: d.Section}
	body := string(d.Body)
	for strings.HasSuffix(body, "\n\n") { // blank lines below the patch
		body = body[:len(body)-1]
	}
	changing := false
	for line := range strings.Lines(body) {
		// An editor may have trimmed the space that marks an empty line as context.
		mark, text := line[0], line[1:]
		if mark != ' ' && mark != '\n' && !changing {
			h.changes = append(h.changes, change{from: len(h.old), to: len(h.old)})
		}
		changing = mark != ' ' && mark != '\n'
		if mark != '+' {
			h.old = append(h.old, strings.TrimSuffix(text, "\n"))
		}
		last := len(h.changes) - 1
		if mark == '+' {
			h.changes[last].text += text
		} else if changing {
			h.changes[last].to++
		}
	}
	if len(h.old) > 0 {
		h.line--
	}
	return h
}

// fit returns the edits for the hunks. It locates each hunk by its text, not its line numbers.
func (f *file) fit(diffs []*diff.Hunk, in scope) ([]mutant.Edit, error) {
	var lines []string
	for line := range strings.Lines(unixLines(f.Text)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	hunks, at := make([]hunk, len(diffs)), make([]int, len(diffs))
	var shifts []int
	for i, d := range diffs {
		h := newHunk(d)
		hunks[i] = h
		if len(h.old) == 0 {
			continue
		}
		var err error
		if at[i], err = f.place(h, i+1, lines, in); err != nil {
			return nil, err
		}
		shifts = append(shifts, at[i]-h.line)
	}
	var edits []mutant.Edit
	for i, h := range hunks {
		if len(h.old) == 0 {
			var ok bool
			if at[i], ok = h.placeByNumber(lines, append(shifts, 0)); !ok {
				const format = "hunk %d only adds lines, and its place in %s has moved: write the patch with context"
				return nil, misfit{stale(fmt.Sprintf(format, i+1, f.name))}
			}
		}
		for _, c := range h.changes {
			edits = append(edits, f.lineEdit(at[i]+c.from, at[i]+c.to, c.text))
		}
	}
	return edits, nil
}

// place returns the index of the line at which the nth hunk fits.
func (f *file) place(h hunk, n int, lines []string, in scope) (int, error) {
	starts := f.lineStarts()
	search := func(lines, old []string) (fits []int) {
		for i := 0; i+len(old) <= len(lines); i++ {
			if slices.Equal(lines[i:i+len(old)], old) {
				fits = append(fits, i)
			}
		}
		return fits
	}
	fits := search(lines, h.old)
	if len(fits) == 0 && f.Syntax != nil { // gofmt may have changed the spacing
		fits = search(respaced(lines), respaced(h.old))
	}
	from, to := 0, len(h.old)
	if len(h.changes) > 0 {
		from, to = h.changes[0].from, h.changes[0].to
	}
	changed := func(i int) span { return span{f, starts[i+from], starts[min(i+max(to, from+1), len(lines))]} }
	inside := slices.DeleteFunc(slices.Clone(fits), func(i int) bool { return !in.contains(changed(i)) })
	if len(inside) > 0 {
		fits = inside
	}
	switch len(fits) {
	case 1:
		return fits[0], nil
	case 0:
		wanted := strings.Join(h.old[from:to], "\n")
		if wanted == "" || strings.Contains(unixLines(f.Text), wanted) { // only the context differs
			wanted = strings.Join(h.old, "\n")
		}
		cause := fmt.Sprintf("hunk %d fits nowhere in %s\nwanted   %s", n, f.name, oneLine(wanted))
		return 0, misfit{staleAt(cause, "nearest", in.nearest(wanted, f.windows(wanted))...)}
	}
	var found []span
	for _, i := range fits {
		found = append(found, changed(i))
	}
	return 0, staleAt(fmt.Sprintf("hunk %d fits %d places: add func, or more context", n, len(fits)), "found", found...)
}

func respaced(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.Join(strings.Fields(line), " ")
	}
	return out
}

// placeByNumber locates a hunk that has no old lines to search for. It tries the hunk's line number
// plus each of the shifts, and accepts the first line that is still below the hunk's heading.
func (h hunk) placeByNumber(lines []string, shifts []int) (int, bool) {
	for _, shift := range shifts {
		if at := h.line + shift; at >= 0 && at <= len(lines) && strings.HasPrefix(heading(lines[:at]), h.heading) {
			return at, true
		}
	}
	return 0, false
}

// heading returns the last line that starts with a letter, as git does.
func heading(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if line != "" && strings.ContainsAny(strings.ToLower(line[:1]), "abcdefghijklmnopqrstuvwxyz_$") {
			return line
		}
	}
	return ""
}

// lineEdit returns the edit that replaces lines[from:to] with text. It excludes the indentation and
// line break that both have in common, so that reports point at code.
func (f *file) lineEdit(from, to int, text string) mutant.Edit {
	e := mutant.Edit{File: f.name, Start: f.lineStarts()[from], End: f.lineStarts()[to], Text: f.withEndings(text)}
	for e.Start < e.End && e.Text != "" && e.Text[0] == f.Text[e.Start] && (e.Text[0] == ' ' || e.Text[0] == '\t') {
		e.Start, e.Text = e.Start+1, e.Text[1:]
	}
	for _, end := range []string{"\n", "\r"} {
		if strings.HasSuffix(f.Text[e.Start:e.End], end) && strings.HasSuffix(e.Text, end) {
			e.End, e.Text = e.End-1, strings.TrimSuffix(e.Text, end)
		}
	}
	return e
}
