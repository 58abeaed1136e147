// Package weave puts all mutants into one build, each behind a switch.
//
// A mutant is woven at a host: the smallest piece of syntax around it that can
// be chosen between at run time without changing what the program does. Weaving
// only inserts text, and keeps every line's number.
package weave

import (
	"embed"
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// Options adjust a weave.
type Options struct {
	// Race leaves out the probes, whose extra reads the detector would report.
	Race bool
	// Avoid reports whether the given lines of a file must stay as they are.
	Avoid func(file string, firstLine, lastLine int) bool
}

// Woven is a build with mutants in it, which it knows by their indexes.
type Woven struct {
	hosts    []*host
	counters int
	// places has the variants that stand for each mutant.
	places   [][]*variant
	switched []bool
	texts    map[string]string
	modules  []*packages.Module
	// name is what woven code calls its run time, and the run time's folder.
	name string
}

// Weave weaves the mutants that it can, and marks where the others are, so
// that a trace tells whether tests come near them.
func Weave(program *load.Program, mutants []*generate.Mutant, opts Options) *Woven {
	w := &Woven{places: make([][]*variant, len(mutants)), switched: make([]bool, len(mutants)), texts: map[string]string{}, name: freeName(program)}
	files := map[*load.File]*file{}
	fileOf := func(source *load.File) *file {
		if files[source] == nil {
			files[source] = newFile(w, source, opts)
		}
		return files[source]
	}
	for i, m := range mutants {
		var found []*variant
		for _, c := range m.Changes {
			found = append(found, fileOf(c.File).place(c, len(m.Changes) > 1))
		}
		if w.switched[i] = m.Switchable && !slices.Contains(found, nil); !w.switched[i] {
			found = nil
			for _, c := range sites(program, m) {
				found = append(found, fileOf(c.File).mark(c.Path))
			}
		}
		if !slices.Contains(found, nil) {
			for _, v := range found {
				v.mutant = i
				v.host.file.add(v)
			}
			w.places[i] = found
		}
	}
	// An endless loop may be in any file of a package that has a switch.
	stepped := map[*load.Package]bool{}
	for _, h := range w.hosts {
		if pkg := h.file.Package; h.form != mark && !h.file.IsTest() && !stepped[pkg] {
			stepped[pkg] = true
			for _, source := range pkg.Files {
				fileOf(source).countSteps()
			}
		}
	}
	for _, source := range program.Files {
		if len(stepped) > 0 && source.IsTest() && effects.FileCountsAllocs(source.Syntax) && fileOf(source).weavable() {
			fileOf(source).excuse()
		}
	}
	for _, f := range files {
		if len(f.wraps) > 0 || len(f.hosts) > 0 {
			w.texts[f.Path] = f.text()
			if module := f.Package.Module; !slices.ContainsFunc(w.modules, func(m *packages.Module) bool { return m.Dir == module.Dir }) {
				w.modules = append(w.modules, module)
			}
		}
	}
	return w
}

// sites returns where a mutant that cannot be switched makes its changes, or
// nothing if one is outside Go code.
func sites(program *load.Program, m *generate.Mutant) []generate.Change {
	if len(m.Changes) > 0 {
		return m.Changes
	}
	var changes []generate.Change
	for _, edit := range m.Edits {
		f := program.Files[edit.File]
		if f == nil {
			return nil
		}
		path := []ast.Node{f.Syntax}
		ast.Inspect(f.Syntax, func(n ast.Node) bool {
			if n == nil || n == f.Syntax {
				return true
			}
			inside := f.Offset(n.Pos()) <= edit.Start && edit.Start < f.Offset(n.End())
			if inside {
				path = append(path, n)
			}
			return inside
		})
		// An edit among the imports only keeps the others compiling.
		if len(f.Syntax.Decls) > 0 && edit.Start >= firstCode(f) {
			changes = append(changes, generate.Change{File: f, Path: path})
		}
	}
	return changes
}

func firstCode(f *load.File) int {
	if imports := f.Syntax.Imports; len(imports) > 0 {
		return f.Offset(imports[len(imports)-1].End()) + 1
	}
	return f.Offset(f.Syntax.Name.End()) + 1
}

// freeName begins with an underscore, so that ./... does not match its folder.
func freeName(program *load.Program) string {
	name := "_mutate"
	for _, f := range program.Files {
		for strings.Contains(f.Text, name) {
			name += "0"
		}
	}
	return name
}

// Switched reports whether a mutant can be run without a build of its own.
func (w *Woven) Switched(mutant int) bool { return w.switched[mutant] }

// Traced reports whether a trace tells if a mutant is reached.
func (w *Woven) Traced(mutant int) bool { return w.switched[mutant] || len(w.places[mutant]) > 0 }

// Empty reports whether the build is the plain one.
func (w *Woven) Empty() bool { return len(w.texts) == 0 }

//go:embed rt/rt.go rt/cpu_unix.go rt/cpu_windows.go
var runtimeSource embed.FS

// Files returns the texts of the files that are changed or added, by path.
// control is the folder of the orders and events.
func (w *Woven) Files(control string) map[string]string {
	files := map[string]string{}
	for path, text := range w.texts {
		files[path] = text
	}
	sources, _ := runtimeSource.ReadDir("rt") // embedded, so it is there
	for _, module := range w.modules {
		for _, source := range sources {
			text, _ := runtimeSource.ReadFile("rt/" + source.Name())
			files[filepath.Join(module.Dir, w.name, source.Name())] = string(text)
		}
		files[filepath.Join(module.Dir, w.name, "build.go")] = fmt.Sprintf(
			"package rt\n\nconst hosts, counters, folder = %d, %d, %q\n", len(w.hosts), max(w.counters, 1), filepath.ToSlash(control)+"/")
	}
	return files
}
