// Package named converts the entries of mutants.toml to mutants, and mutants to entries.
//
// Create one [Resolver] for a source tree. Then call [Resolver.Resolve] for each entry, or
// [Resolver.Anchor] for a generated mutant.
package named

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Source is the source tree that entries are resolved against. Its functions take file names as
// slash-separated paths relative to Root. Each function may be nil.
type Source struct {
	// Root is the absolute path of the directory to read files from.
	Root string
	// Built reports whether the build constraints include a Go file. It may be called for any
	// directory that an entry searches, but never for a test file.
	Built func(file string) bool
	// Check type-checks one package with the contents of the given files replaced. It returns all
	// errors, including soft ones, with positions in the new text. That text may import a package
	// that nothing else imports. If a name such as rand can mean several packages, the resolver
	// uses the errors to choose.
	Check func(files map[string]string) []types.Error
	// PackageName returns the name of an imported package.
	PackageName func(importPath string) string
	// Imports returns the import paths that a package name can mean in file. They are tried after
	// the imports of the file's package and the standard library.
	Imports func(file, name string) []string
}

// A Resolver reads and parses each file of a [Source] once. It is not safe for
// concurrent use.
type Resolver struct {
	src   Source
	files map[string]*file
	// below caches the Go files in and below each directory.
	below map[string][]string
	// standard caches the import paths of the standard library.
	standard []string
}

// NewResolver returns a resolver for src.
func NewResolver(src Source) *Resolver {
	return &Resolver{src: src, files: map[string]*file{}, below: map[string][]string{}}
}

// Resolved is the mutant that an entry describes in the current source.
type Resolved struct {
	Mutant mutant.Mutant
	// Sources holds the original text of each file that Mutant edits.
	Sources map[string]string
	// LeftOut reports whether the build constraints exclude every file that Mutant edits.
	LeftOut bool
}

// Resolve returns the mutant that e describes. If e no longer matches the source, the mutant's
// Named.Stale says why. Resolve returns an error only if a file cannot be read or is outside the
// module.
func (r *Resolver) Resolve(e config.Entry) (Resolved, error) {
	m := mutant.Mutant{ID: e.Name, Operator: mutant.NamedOperator, Named: &mutant.Named{
		File: e.Path, Line: e.Line, Why: e.Why,
		KilledBy: e.KilledBy, Command: e.Command, Suites: e.Suites, Survives: e.Survives(),
	}}
	edits, err := r.edits(e)
	if s, ok := errors.AsType[stale](err); ok {
		m.Func = e.Func
		m.Named.Stale = string(s)
		return r.atEntry(m)
	}
	if err != nil {
		return Resolved{}, fmt.Errorf("%s:%d: %s: %w", e.Path, e.Line, e.Name, err)
	}

	// Reports show the first edit, so prefer one that is part of this build.
	built := slices.IndexFunc(edits, func(e mutant.Edit) bool { return !r.leftOut(e.File) })
	m.Edits = toFront(edits, built)
	first := m.Edits[0]
	f := r.files[first.File]
	m.Func = f.funcAt(first.Start)
	m.Before, m.After = f.excerpt(first.Start, f.Text[first.Start:first.End]), f.excerpt(first.Start, first.Text)

	d := &draft{Mutant: m, sources: map[string]string{}}
	for _, name := range m.Files() {
		d.sources[name] = r.files[name].Text
	}
	if err := r.repair(d); err != nil {
		return Resolved{}, err
	}
	for _, name := range m.Files() {
		if f := r.files[name]; f.Syntax != nil {
			d.keepLines(f)
		}
	}
	return Resolved{Mutant: d.Mutant, Sources: d.sources, LeftOut: built < 0}, nil
}

// edits returns the edits that e asks for, or a [stale] error.
func (r *Resolver) edits(e config.Entry) ([]mutant.Edit, error) {
	var edits []mutant.Edit
	if e.Patch != "" {
		var err error
		if edits, err = r.patch(e); err != nil {
			return nil, err
		}
	}
	for i, spec := range e.AllEdits() {
		edit, err := r.edit(e, spec)
		if s, ok := errors.AsType[stale](err); ok && len(e.Edits) > 1 {
			return nil, stale(fmt.Sprintf("edit %d: %s", i+1, s))
		}
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	if err := r.overlap(edits); err != nil {
		return nil, err
	}
	if (e.Patch != "" || len(edits) > 1) && !r.changes(edits...) {
		return nil, stale("the edits change nothing")
	}
	for _, edit := range edits {
		if !e.Reaches(r.src.Root, edit.File) {
			return nil, fmt.Errorf("%s is a link that leaves the module: put the mutant where the file is", edit.File)
		}
	}
	return edits, nil
}

func (r *Resolver) edit(e config.Entry, spec config.Edit) (mutant.Edit, error) {
	locate := r.find
	if spec.Text != "" {
		locate = r.text
	}
	edit, err := locate(e, spec)
	if err == nil && !r.changes(edit) {
		err = staleAt("the replacement changes nothing", "found", r.span(edit))
	}
	return edit, err
}

func (r *Resolver) overlap(edits []mutant.Edit) error {
	edits = slices.SortedFunc(slices.Values(edits), byPosition)
	for i := 1; i < len(edits); i++ {
		if a, b := edits[i-1], edits[i]; a.File == b.File && b.Start < a.End {
			return staleAt("two edits overlap", "found", r.span(a), r.span(b))
		}
	}
	return nil
}

// changes reports whether the edits change the meaning of the program.
func (r *Resolver) changes(edits ...mutant.Edit) bool {
	m := mutant.Mutant{Edits: edits}
	return slices.ContainsFunc(m.Files(), func(name string) bool {
		f := r.files[name]
		return !f.same(newFile(name, m.Apply(name, f.Text)))
	})
}

// atEntry gives a stale mutant an empty edit at its entry, so that reports have a position to show.
func (r *Resolver) atEntry(m mutant.Mutant) (Resolved, error) {
	f, err := r.read(m.Named.File)
	if err != nil {
		return Resolved{}, err
	}
	starts := f.lineStarts()
	offset := starts[min(max(m.Named.Line, 1), len(starts))-1]
	m.Edits = []mutant.Edit{{File: f.name, Start: offset, End: offset}}
	return Resolved{Mutant: m, Sources: map[string]string{f.name: f.Text}}, nil
}

func (r *Resolver) read(name string) (*file, error) {
	if f, ok := r.files[name]; ok {
		return f, nil
	}
	data, err := os.ReadFile(filepath.Join(r.src.Root, name))
	if err != nil {
		return nil, err
	}
	r.files[name] = newFile(name, string(data))
	return r.files[name], nil
}

func (r *Resolver) leftOut(name string) bool {
	return isCode(name) && r.src.Built != nil && !r.src.Built(name)
}

// isCode reports whether name is a Go file that is neither a test nor test data.
func isCode(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") &&
		!strings.Contains("/"+name, "/testdata/")
}

func byPosition(a, b mutant.Edit) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}

// toFront moves edits[i] to the front. It does nothing if i is negative.
func toFront(edits []mutant.Edit, i int) []mutant.Edit {
	if i <= 0 {
		return edits
	}
	return slices.Concat(edits[i:i+1], edits[:i], edits[i+1:])
}
