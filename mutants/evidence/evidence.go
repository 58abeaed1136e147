// Package evidence gathers the proof that a change needs: its new tests fail
// without it, undoing any part of it makes a test fail, its mutants die, and
// whatever else fails, failed before.
//
// It compares the working tree, the head, with its merge base with a ref. All
// work is done in disposable copies, and nothing in the repository changes.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Options say which change to gather evidence of, and what it must show.
type Options struct {
	// Run says what to mutate and how to test it. Its Since is the ref to
	// compare with, and must be set. Its Outputs are no part of the change.
	Run mutants.Options
	// Gate judges the named and the generated mutants.
	Gate mutant.Gate
	// RequireRed fails a change that has no test which fails on the base, and
	// RequireReverts one of which a part can be undone with no test failing.
	RequireRed, RequireReverts bool
	// Probes, if it is not empty, is the path of a report of probes run --json.
	Probes string
}

// Gather returns the evidence. A change that fails the gate is no error: see
// the report's Decision. When the mutants cannot all be tried, Gather returns
// the report with the error. Errors are as those of [mutants.Run].
func Gather(ctx context.Context, opts Options) (*Report, error) {
	g := &gatherer{Options: opts, report: &Report{}, onHead: map[string]*results{}}
	if err := g.begin(ctx); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	var unfinished error
	if len(g.changed) > 0 {
		if err := g.test(ctx); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if unfinished = g.mutate(ctx); errors.Is(unfinished, mutants.ErrUsage) || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), unfinished)
		}
	}
	after, err := g.hashTree(ctx)
	if err != nil {
		return nil, err
	}
	g.report.hashAfter, g.report.meanwhile = after.sum(), after.differences(g.before)
	g.report.decide(opts, unfinished)
	return g.report, unfinished
}

// A gatherer is one call of Gather.
type gatherer struct {
	Options
	project  *gotool.Project
	flags    gotool.Flags
	settings config.Settings
	base     *git.Base
	// changed has the files that differ from the base, by name from the root.
	changed []string
	before  hashes
	// was and is have the two texts of those that are compared.
	was, is map[string]string

	program *load.Program
	effects *effects.Analysis
	change  *delta.Change
	// onHead has the results of the suites that have been run, by package.
	onHead map[string]*results
	report *Report
}

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, mutants.ErrUsage} }

// begin finds what has changed, and all that can be wrong before a test is run.
func (g *gatherer) begin(ctx context.Context) (err error) {
	if g.project, err = gotool.Locate(ctx, g.Run.Dir); errors.Is(err, gotool.ErrNoModule) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if g.flags, err = gotool.ParseFlags(g.project.Env["GOFLAGS"], g.Run.GoFlags()); err != nil {
		return usageError{err}
	}
	if g.settings, err = readSettings(g.project); err != nil {
		return usageError{err}
	}
	if g.base, err = git.OpenBase(ctx, g.project.Root, g.Run.Since); err != nil {
		return usageError{err}
	}
	r := g.report
	if g.Probes != "" {
		if r.probes, err = readProbes(g.Probes); err != nil {
			return usageError{fmt.Errorf("--probes %s: %w", g.Probes, err)}
		}
	}
	if err := g.readChange(ctx); err != nil {
		return err
	}
	g.before, err = g.hashTree(ctx)
	r.Base, r.Head, r.TreeHash, r.dirty, r.files = g.base.ID, g.base.Head, g.before.sum(), g.base.Dirty, len(g.changed)
	r.Mutants = &mutant.Result{Root: g.project.Root}
	return err
}

// readSettings also finds a faulty entry or rule, which would otherwise come to
// light only after the tests.
func readSettings(project *gotool.Project) (config.Settings, error) {
	c, err := config.Load(project.Root, project.Modules)
	if err != nil {
		return config.Settings{}, err
	}
	for _, written := range c.Rules {
		if _, err := rule.Compile(written); err != nil {
			return config.Settings{}, err
		}
	}
	return c.Settings, nil
}

// test runs the suites that the change touches, on the head and on the base.
// The others are left to the run of the mutants, which must see them pass too.
func (g *gatherer) test(ctx context.Context) error {
	if err := g.testHead(ctx, g.touches); err != nil {
		return err
	}
	g.compare()
	return g.testNewOnBase(ctx)
}

// mutate tries the mutants and the reverts, without the tests that fail.
func (g *gatherer) mutate(ctx context.Context) error {
	reverts := g.change.Reverts(g.mutable)
	result, err := g.runMutants(ctx, reverts)
	if errors.Is(err, mutants.ErrUsage) || ctx.Err() != nil {
		return err
	}
	if err != nil || !ranSuites(result) {
		known := len(g.failing())
		untried := func(s *load.Suite) bool { return g.onHead[s.Package] == nil }
		if slices.ContainsFunc(g.program.Suites, untried) {
			if failed := g.testHead(ctx, untried); failed != nil {
				return failed
			}
		}
		if err != nil && len(g.failing()) > known {
			result, err = g.runMutants(ctx, reverts)
		}
	}
	if result != nil {
		g.report.Mutants = result
		waiveWholes(result.Outcomes)
	}
	g.report.allTested = err == nil || len(g.onHead) == len(g.program.Suites)
	return cmp.Or(g.testFailuresOnBase(ctx), err)
}

func (g *gatherer) runMutants(ctx context.Context, reverts []mutant.Mutant) (*mutant.Result, error) {
	opts := g.Run
	opts.Since, opts.Extra, opts.Skip = g.base.ID, slices.Concat(opts.Extra, reverts), slices.Concat(opts.Skip, g.failing())
	// A suite that fails outside its tests, as in TestMain, cannot be skipped by name.
	broken := func(pkg string) bool { return g.onHead[pkg] != nil && g.onHead[pkg].broken }
	if slices.ContainsFunc(g.program.Suites, func(s *load.Suite) bool { return broken(s.Package) }) {
		opts.Packages, opts.Tests = nil, nil
		for _, pkg := range g.program.Targets {
			if !broken(pkg.PkgPath) {
				opts.Packages = append(opts.Packages, pkg.PkgPath)
			}
		}
		for _, s := range g.program.Suites {
			if !broken(s.Package) {
				opts.Tests = append(opts.Tests, s.Package)
			}
		}
		if len(opts.Packages) == 0 {
			return nil, errors.New("no mutant can be tried, since each package fails outside its tests")
		}
	}
	return mutants.Run(ctx, opts)
}

// ranSuites reports whether a run that ended well has seen every suite pass.
// It has not if it ran out of time, or only had mutants with judges of their own.
func ranSuites(r *mutant.Result) bool {
	pending := func(o mutant.Outcome) bool { return o.Status == mutant.Pending }
	byTests := func(o mutant.Outcome) bool { return o.Named == nil || len(o.Named.Command)+len(o.Named.Suites) == 0 }
	return slices.ContainsFunc(r.Outcomes, byTests) && !slices.ContainsFunc(r.Outcomes, pending)
}

// waiveWholes ignores the revert of a declaration if each of its hunks is ignored.
func waiveWholes(outcomes []mutant.Outcome) {
	for i, whole := range outcomes {
		if whole.Operator != mutant.RevertOperator || !whole.Status.Missed() {
			continue
		}
		var hunks []mutant.Outcome
		for _, o := range outcomes[i+1:] {
			if o.Edits[0].File != whole.Edits[0].File || o.Edits[0].Start >= whole.Edits[0].End {
				break
			}
			if o.Operator == mutant.RevertOperator {
				hunks = append(hunks, o)
			}
		}
		if len(hunks) > 1 && !slices.ContainsFunc(hunks, func(o mutant.Outcome) bool { return o.Status != mutant.Ignored }) {
			outcomes[i].Verdict = hunks[0].Verdict
		}
	}
}
