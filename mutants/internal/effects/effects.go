// Package effects estimates, from the source, what tests can read, write or start.
// It reads the source of the project, and that of small packages of other modules.
package effects

import (
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// An Analysis holds the effects of one program. It computes each result on first
// use, and is safe for concurrent use.
type Analysis struct {
	program      *load.Program
	files        map[*load.File]*file
	suites       map[*load.Suite]func() *Suite
	countsAllocs func() map[load.Decl]bool
	libraries    libraries
}

// A file is a source file with the results that are computed from it alone.
type file struct {
	*load.File
	program *load.Program
	// inLibrary is set for a file of a library, which has none of the results below.
	inLibrary bool
	traits    func() Traits
	imports   func() importNames
	decls     func() []*declaration
}

// A Suite is a test binary together with what its source shows that it may do.
type Suite struct {
	*load.Suite
	Traits

	analysis *Analysis
	deps     func() Dependencies

	findDeadline  sync.Once
	readsDeadline bool
}

// New returns the analysis of program.
func New(program *load.Program) *Analysis {
	a := &Analysis{program: program, files: map[*load.File]*file{}, suites: map[*load.Suite]func() *Suite{}}
	a.libraries.byPackage = map[*load.Package]func() []*declaration{}
	a.countsAllocs = sync.OnceValue(a.findAllocCounters)
	for _, source := range program.Files {
		f := &file{File: source, program: program}
		f.traits = sync.OnceValue(f.readTraits)
		f.imports = sync.OnceValue(func() importNames { return readImports(f.Syntax) })
		f.decls = sync.OnceValue(f.declarations)
		a.files[source] = f
	}
	for _, s := range program.Suites {
		a.suites[s] = sync.OnceValue(func() *Suite { return a.newSuite(s) })
	}
	return a
}

// Suite returns the effects of s, which must be one of the program's suites.
func (a *Analysis) Suite(s *load.Suite) *Suite { return a.suites[s]() }

// Suites returns the effects of all the program's suites, in a new slice.
func (a *Analysis) Suites() []*Suite {
	var suites []*Suite
	for _, s := range a.program.Suites {
		suites = append(suites, a.Suite(s))
	}
	return suites
}

func (a *Analysis) newSuite(loaded *load.Suite) *Suite {
	s := &Suite{Suite: loaded, analysis: a}
	s.deps = sync.OnceValue(s.findDependencies)
	for f := range s.Files {
		s.add(a.files[f].traits())
	}
	for _, dep := range s.Deps {
		if dep.Module != nil && a.program.Source(dep) == nil {
			s.add(foreignTraits(dep))
		}
	}
	return s
}

// HasTest reports whether the suite has the named test, or the test that it is a subtest of.
func (s *Suite) HasTest(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.ContainsFunc(s.Tests, func(t mutant.Test) bool { return t.Name == top })
}
