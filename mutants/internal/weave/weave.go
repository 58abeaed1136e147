// Package weave puts all mutants into one build, each behind a switch. The field
// calls such a build mutant schemata.
//
// A mutant is woven at a switch point: the smallest node around it at which the
// program can choose a variant at run time and otherwise behave as before. Weaving
// only inserts text, and every line keeps its number.
//
// The woven build can also be traced. A trace records which mutants each test
// reaches, and which of them would have differed from the original.
package weave

import (
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"io/fs"
	"maps"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// Options adjust how mutants are woven.
type Options struct {
	// Race leaves out the infection checks. The race detector would report their reads.
	Race bool
	// Lean leaves out what pays only if the tests run many times: the plain copies of
	// functions, and running tests again in one process.
	Lean bool
	// NoNotes leaves out the notes. A trace then has no fingerprints.
	NoNotes bool
	// MayChange, if it is not nil, reports whether a test may change a package-level variable. Such a
	// variable may be watched even in a package that has no mutant and depends on none.
	MayChange func(variable token.Pos) bool
	// Avoid reports whether the given lines of a file must stay as they are.
	Avoid func(file string, firstLine, lastLine int) bool
}

// Woven is source code with mutants woven in. It identifies a mutant by its index
// in the list that was given to [Weave].
type Woven struct {
	opts   Options
	files  map[*load.File]*file
	points []*switchPoint
	// variants holds the variants that make up each mutant.
	variants [][]*variant
	switched []bool
	// These count the step counters, the calls of Note, the parameters of NoteCall, the marked
	// tests, and the sites of rows.
	counters, notes, parameters, tests, sites int
	// variables holds the positions of the variables that the run time watches.
	variables []token.Pos
	// functions numbers the declarations of the mutated packages, from 1.
	functions map[ast.Node]int
	// firstTest holds the index of each suite's first test, if its tests are marked.
	firstTest map[*load.Suite]int
	// reusable holds the suites whose processes can make several runs.
	reusable map[*load.Suite]bool
	// texts holds the woven source by path.
	texts   map[string]string
	modules []*packages.Module
	// name is the import name and the directory of the run time.
	name string
}

// Weave puts each mutant behind a switch if it can. It marks the places of the
// other mutants, so that a trace shows whether the tests reach them.
func Weave(program *load.Program, mutants []*generate.Mutant, opts Options) *Woven {
	w := &Woven{
		opts: opts, files: map[*load.File]*file{}, firstTest: map[*load.Suite]int{}, reusable: map[*load.Suite]bool{},
		functions: map[ast.Node]int{}, texts: map[string]string{}, name: freeName(program),
	}
	for _, m := range mutants {
		w.add(program, m)
	}
	if len(w.points) > 0 {
		w.instrument(program)
	}
	for _, f := range w.files {
		if len(f.wraps) == 0 && len(f.points) == 0 {
			continue
		}
		w.texts[f.Path] = f.text()
		if !slices.ContainsFunc(w.modules, func(m *packages.Module) bool { return m.Dir == f.Package.Module.Dir }) {
			w.modules = append(w.modules, f.Package.Module)
		}
	}
	w.files = nil
	return w
}

func (w *Woven) file(source *load.File) *file {
	if w.files[source] == nil {
		w.files[source] = newFile(w, source, w.opts)
	}
	return w.files[source]
}

// add weaves the next mutant.
func (w *Woven) add(program *load.Program, m *generate.Mutant) {
	var variants []*variant
	for _, c := range m.Changes {
		variants = append(variants, w.file(c.File).place(c, len(m.Changes) > 1))
	}
	switched := m.Switchable && !slices.Contains(variants, nil)
	if !switched {
		variants = nil
		for _, c := range changedNodes(program, m) {
			variants = append(variants, w.file(c.File).mark(c.Path))
		}
	}
	if slices.Contains(variants, nil) {
		variants = nil
	}
	for _, v := range variants {
		v.mutant = len(w.variants)
		v.point.file.add(v)
	}
	w.variants = append(w.variants, variants)
	w.switched = append(w.switched, switched)
}

// instrument adds the code that observes a run. It covers every file of a package
// that has a switch, since a mutant can cause an endless loop in any of them.
func (w *Woven) instrument(program *load.Program) {
	mutated := map[*load.Package]bool{}
	for _, p := range w.points {
		if pkg := p.file.Package; p.form != mark && !p.file.IsTest() && !mutated[pkg] {
			mutated[pkg] = true
			for _, source := range pkg.Files {
				instrumenter{w.file(source)}.instrument()
			}
		}
	}
	w.watchPackages(program, mutated)
	for _, source := range program.Files {
		if len(mutated) == 0 || !source.IsTest() || !w.file(source).weavable() {
			continue
		}
		instrumenter{w.file(source)}.instrumentTest()
		instrumenter{w.file(source)}.markSubtests()
		instrumenter{w.file(source)}.watchVariables(everyVariable)
		if effects.UsesAllocCounter(source.Syntax, source.Syntax) {
			instrumenter{w.file(source)}.skipAssertions()
		}
		instrumenter{w.file(source)}.markSites()
	}
	for _, suite := range program.Suites {
		w.markTests(suite)
		w.addTestMain(suite)
	}
}

// changedNodes returns the places that a mutant changes. It returns nil if the
// mutant edits a file that is not Go code.
func changedNodes(program *load.Program, m *generate.Mutant) []generate.Change {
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
		// An edit among the imports only keeps the other edits compiling.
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

// freeName returns a name that no source file contains. It begins with an
// underscore, so that the pattern ./... does not match the run time's directory.
func freeName(program *load.Program) string {
	name := "_mutate"
	for _, f := range program.Files {
		for strings.Contains(f.Text, name) {
			name += "0"
		}
	}
	return name
}

// CompilerFlags are flags for the go command that make the run time quicker to compile.
var CompilerFlags = []string{"-gcflags=.../_mutate=-dwarf=false", "-gcflags=.../_mutate/again=-dwarf=false -l"}

// Switched reports whether a mutant can run without a build of its own.
func (w *Woven) Switched(mutant int) bool { return w.switched[mutant] }

// SwitchesAll reports whether every mutant is switched.
func (w *Woven) SwitchesAll() bool { return !slices.Contains(w.switched, false) }

// Traced reports whether a trace shows if a mutant is reached.
func (w *Woven) Traced(mutant int) bool { return w.switched[mutant] || len(w.variants[mutant]) > 0 }

// Functions returns the functions that hold a mutant, as keys of [TestTrace.Calls].
func (w *Woven) Functions(mutant int) (functions []int) {
	for _, v := range w.variants[mutant] {
		functions = append(functions, w.functions[v.point.path[1]])
	}
	return functions
}

// Empty reports whether the woven source is the same as the plain source.
func (w *Woven) Empty() bool { return len(w.texts) == 0 }

//go:embed rt/rt.go rt/notes.go rt/repeat.go rt/reuse.go rt/search.go rt/snapshot.go rt/steps.go rt/tests.go
//go:embed rt/clocks.go rt/subtests.go rt/trace.go rt/variables.go rt/cpu_unix.go rt/cpu_windows.go
//go:embed rt/digest.go rt/rows.go rt/rowtrace.go
//go:embed rt/again/again.go rt/again/reuse.go rt/again/stop.go rt/again/subtests.go
var runtimeSource embed.FS

const runtimePath = "github.com/redhanded-go/redhanded/mutants/internal/weave/rt"

// Files returns the text of each file that is changed or added, by path. The woven
// code looks for its settings and events in the directory control.
func (w *Woven) Files(control string) map[string]string {
	files := maps.Clone(w.texts)
	sources, _ := fs.Glob(runtimeSource, "rt/*.go") // the patterns are valid
	ofTests, _ := fs.Glob(runtimeSource, "rt/again/*.go")
	for _, module := range w.modules {
		for _, source := range slices.Concat(sources, ofTests) {
			text, _ := runtimeSource.ReadFile(source) // reading embedded files cannot fail
			path := filepath.Join(module.Dir, w.name, strings.TrimPrefix(source, "rt/"))
			files[path] = strings.Replace(string(text), runtimePath, module.Path+"/"+w.name, 1)
		}
		files[filepath.Join(module.Dir, w.name, "build.go")] = w.buildFile(control)
	}
	return files
}

// buildFile returns the part of the run time that differs between builds.
func (w *Woven) buildFile(control string) string {
	var text strings.Builder
	text.WriteString("package rt\n\nimport _ \"unsafe\"\n\n")
	// A module cannot always import another one, so each gets a copy of the run
	// time. The linker makes the copies share their variables.
	const shared = "Mode SkipsCleanups State Live Noting NotesCalls Sites Tests " +
		"recorded reuse rows rowTrace steps suite watched"
	for name := range strings.FieldsSeq(shared) {
		fmt.Fprintf(&text, "//go:linkname %s %s.%[1]s\n", name, w.name)
	}
	// Each size is a power of two above n. Most edits then leave this file as it was, so
	// the go command finds the compiled run time in its cache.
	size := func(n int) int { return 1 << bits.Len(uint(n|63)) }
	fmt.Fprintf(&text, "\nconst points, counters = %d, %d\n", size(len(w.points)), size(w.counters))
	fmt.Fprintf(&text, "const sites, parameters = %d, %d\n", size(w.sites), size(w.parameters))
	fmt.Fprintf(&text, "const tests, functions = %d, %d\n", size(w.tests), size(len(w.functions)))
	fmt.Fprintf(&text, "const race, dir = %t, %q\n", w.opts.Race, filepath.ToSlash(control)+"/")
	text.WriteString("\nfunc init() { apply(readSettings()) }\n")
	return text.String()
}
