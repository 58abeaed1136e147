package engine

import (
	"cmp"
	"fmt"
	"go/ast"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// MayNotice reports whether the source shows a way for a suite to notice a mutant.
// A suite that does not import the mutated code can still build and run it.
func MayNotice(program *load.Program, s *effects.Suite, m *generate.Mutant) bool {
	return s.Spawns || runner.Links(program, s, m) || m.Named != nil && slices.ContainsFunc(m.Named.KilledBy, s.HasTest)
}

// HasCustomJudge reports whether a command or configured suites judge a mutant in
// place of the run's suites.
func HasCustomJudge(m *generate.Mutant) bool {
	return m.Named != nil && len(m.Named.Command)+len(m.Named.Suites) > 0
}

// describeMutants gathers the facts about each mutant.
func (e *engine) describeMutants(suites []*judge.Suite) []*judge.Mutant {
	builtIn := map[string]bool{}
	for _, op := range operators.All() {
		builtIn[op.Name] = true
	}
	erratic := map[ast.Node]bool{}
	custom := &commands{engine: e, distinct: map[string]*worker.Command{}}
	var mutants []*judge.Mutant
	for i, source := range e.Mutants {
		m := &judge.Mutant{
			Mutant:   runner.NewMutant(e.Program, source, i),
			Switched: e.runner.Woven.Switched(i), Traced: e.runner.Woven.Traced(i),
			Functions:     e.runner.Woven.Functions(i),
			KeepsAccesses: builtIn[source.Operator],
			Custom:        custom.of(source),
			KillersOnly:   e.KillersOnly[source],
		}
		for _, s := range suites {
			if s.Reach(m) != weave.Unreached || s.Reads(m) || MayNotice(e.Program, s.Suite, source) {
				m.Suites = append(m.Suites, s)
			}
		}
		for _, c := range source.Changes {
			decl := c.Path[1]
			if _, known := erratic[decl]; !known {
				erratic[decl] = effects.UsesMapOrder(c.File.Package.Checked().Info, decl)
			}
			m.Erratic = m.Erratic || erratic[decl]
		}
		if e.Earlier != nil && !e.Reference && !e.Flags.Has("bench") { // a trace does not show benchmarks
			m.Earlier = e.Earlier(source)
		}
		if e.FailsGate(source) {
			m.Rerun = 3 * time.Second
		} else if m.Erratic && m.Switched {
			m.Rerun = 100 * time.Millisecond
		}
		mutants = append(mutants, m)
	}
	return mutants
}

// settledByTrace returns the files of the mutants that a trace could settle without a run.
func (e *engine) settledByTrace() []string {
	var files []string
	for i, m := range e.Mutants {
		if !e.Reference && m.Generated() && e.runner.Woven.Traced(i) {
			files = append(files, m.Files()...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// sourceName returns the name that the program uses for a file that a test has read.
func (e *engine) sourceName(in worker.Input) string {
	if filepath.IsAbs(in.Name) {
		return in.Name
	}
	return e.Program.Name(e.Pool.Workers[0].Path(filepath.Join(e.Pool.Snapshot().Base, in.Name)))
}

// commands makes the Specs of the custom commands in mutants.toml.
type commands struct {
	*engine
	// distinct holds one pointer for each command, so that equal commands get equal
	// Specs and share their controls. The engine's mutex guards it.
	distinct map[string]*worker.Command
}

// of returns the commands that judge m, or nil if the suites do.
func (c *commands) of(m *generate.Mutant) *judge.Custom {
	if !HasCustomJudge(m) {
		return nil
	}
	suites := func(flags ...string) (specs []runner.Spec) {
		for _, name := range m.Named.Suites {
			specs = append(specs, c.configuredSuite(name, flags))
		}
		return specs
	}
	custom := &judge.Custom{
		Commands: suites("-failfast"),
		ForTest:  func(name string) []runner.Spec { return suites("-v", "-run="+runner.Exactly(name)) },
	}
	if args := m.Named.Command; len(args) > 0 {
		dir := filepath.Join(c.Project.Root, filepath.FromSlash(path.Dir(m.Named.File)))
		custom.Commands = slices.Insert(custom.Commands, 0, c.spec(worker.Command{Args: args, Dir: dir}, 0))
	}
	return custom
}

// configuredSuite returns the go test command of a suite from mutants.toml.
func (c *commands) configuredSuite(name string, flags []string) runner.Spec {
	suite := c.Config.Suites[name]
	if len(suite.Packages) == 0 {
		suite.Packages = []string{"./..."}
	}
	args := slices.Concat([]string{"go", "test", "-vet=off", "-count=1"}, c.Pool.Flags.Build)
	args = slices.Concat(args, suite.Packages, c.Pool.Flags.Test, suite.Flags)
	if suite.Run != "" {
		args = append(args, "-run="+suite.Run)
	}
	command := worker.Command{Args: append(args, flags...), Dir: c.Project.Root, Env: suite.Env}
	return c.spec(command, time.Duration(suite.Timeout))
}

func (c *commands) spec(command worker.Command, timeout time.Duration) runner.Spec {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := fmt.Sprintf("%q", command)
	c.distinct[key] = cmp.Or(c.distinct[key], &command)
	return runner.Spec{Command: c.distinct[key], Timeout: timeout}
}
