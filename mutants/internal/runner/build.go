package runner

import (
	"context"
	"go/ast"
	"go/token"
	"path"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Schemata is the woven build, and what is needed to build a single mutant.
type Schemata struct {
	Woven      *weave.Woven
	WovenBuild *worker.Build
	Program    *load.Program
	// Sources holds the text of every file that a mutant edits.
	Sources map[string]string
}

// A Mutant is a mutant that can be run.
type Mutant struct {
	*generate.Mutant
	// Index identifies the mutant in the woven build.
	Index int
	// ChangesDecl is set for a hand-written mutant that edits more than function
	// bodies and imports. Such a mutant can keep other packages from compiling.
	ChangesDecl bool
	program     *load.Program
}

// NewMutant returns the Mutant that has the given index in the woven build of program.
func NewMutant(program *load.Program, m *generate.Mutant, index int) Mutant {
	result := Mutant{Mutant: m, Index: index, program: program}
	for _, e := range m.Edits {
		f := program.Files[e.File]
		result.ChangesDecl = result.ChangesDecl || f != nil && !m.Generated() && !inBodyOrImports(f, e)
	}
	return result
}

// Dir returns the directory of the mutant's first edit.
func (m *Mutant) Dir() string { return path.Dir(m.Edits[0].File) }

// LinkedInto reports whether the mutant may change the test binary of a suite.
func (m *Mutant) LinkedInto(s *effects.Suite) bool { return Links(m.program, s, m.Mutant) }

// Links reports whether m may change the test binary of a suite. An edit to a file
// that is not Go code may change any binary.
func Links(program *load.Program, s *effects.Suite, m *generate.Mutant) bool {
	return slices.ContainsFunc(m.Edits, func(e mutant.Edit) bool {
		f := program.Files[e.File]
		return f == nil || s.Files[f]
	})
}

// inBodyOrImports reports whether an edit lies in a function body or among the imports.
func inBodyOrImports(f *load.File, e mutant.Edit) bool {
	headerEnd := f.Syntax.Name.End()
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body != nil && f.Offset(decl.Body.Pos()) < e.Start && e.End < f.Offset(decl.Body.End()) {
				return true
			}
		case *ast.GenDecl:
			if decl.Tok == token.IMPORT {
				headerEnd = decl.End()
			}
		}
	}
	return e.End <= f.Offset(headerEnd)
}

// prepare compiles what a request needs. It returns the build to run, and how to
// run its test binary.
func (s *session) prepare(ctx context.Context, req Request) (*worker.Build, worker.Test, error) {
	test := worker.Test{
		Suite: req.Suite, Run: req.Run, Skip: req.Skip, FailFast: req.FailFast, Verbose: req.Verbose,
		Log: req.Log, Watch: req.Watch, PrivateNetwork: req.PrivateNetwork, Reuse: req.Reuse, Tuning: req.Tuning,
	}
	if !req.Woven || req.SourceOnDisk { // the compiler may need a processor
		pass, err := s.admit(ctx, 1)
		if err != nil {
			return nil, test, err
		} else if pass != nil {
			defer pass.Leave()
		}
	}
	// source is the plain source, with the mutant if there is one.
	source := s.plain
	if req.Mutant != nil && (!req.Woven || req.SourceOnDisk) {
		if err := s.buildMutant(ctx, req.Mutant, req.Suite); err != nil {
			return nil, test, err
		}
		source = s.build
	}
	if req.Suite == nil {
		return source, test, nil
	}
	build := source
	test.Deadline = req.Suite.ReadsDeadline()
	switch {
	case req.Woven:
		build = s.WovenBuild
		test.Settings = req.Mode.Settings()
		if req.Mutant != nil {
			req.Budget.Reports = req.TestLimit != nil
			test.Settings = s.Woven.Switch(req.Mutant.Index, req.Budget, req.Others...)
		}
		test.Settings, test.Rows = test.Settings.Without(req.Without), s.Woven.EncodeRows(req.Suite.Suite, req.Rows)
		// The woven source has to be on disk only for tests that may build it.
		if req.SourceOnDisk || !req.Suite.Spawns {
			test.OnDisk = source
		}
	case req.Mutant != nil && !req.Mutant.LinkedInto(req.Suite):
		build, test.OnDisk = s.plain, source // the mutant's binary would be the same
	}
	return build, test, s.worker.Compile(ctx, build, req.Suite.Package)
}

// buildMutant sets s.build to the mutant's own build. A hand-written mutant must
// compile wherever go test would compile it, since a kill in one package must not
// hide that another package is broken. The packages of next, which may be nil, are
// about to be compiled anyway.
func (s *session) buildMutant(ctx context.Context, m *Mutant, next *effects.Suite) error {
	if s.mutant == m {
		return nil
	}
	s.mutant, s.build = m, s.pool.Mutated(m.Mutant.Mutant, s.Sources)
	if m.Generated() {
		return nil
	}
	var packages []string
	for _, name := range m.Files() {
		if f := s.Program.Files[name]; f != nil && (next == nil || !next.Files[f]) {
			packages = append(packages, f.Package.PkgPath)
		}
	}
	if m.ChangesDecl {
		for _, pkg := range s.Program.Targets {
			packages = append(packages, pkg.PkgPath)
		}
		for _, suite := range s.Program.Suites {
			packages = append(packages, suite.Package)
		}
	}
	if len(packages) == 0 {
		return nil
	}
	return s.worker.Check(ctx, s.build, m.ChangesDecl, packages...)
}
