package evidence

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// mutate runs the mutants and the reverts, without the tests that fail on the head.
func (g *gatherer) mutate(ctx context.Context) error {
	reverts := g.delta.Reverts(g.mutable)
	result, err := g.runMutants(ctx, reverts)
	if errors.Is(err, mutants.ErrUsage) || ctx.Err() != nil {
		return err
	}
	// A test that the change cannot affect may have stopped the run. And a report
	// that lists failures should list all of them.
	if known := len(g.failing()); err != nil || known > 0 {
		if err := g.testHead(ctx, func(*load.Suite) bool { return true }); err != nil {
			return err
		}
		if err != nil && len(g.failing()) > known {
			result, err = g.runMutants(ctx, reverts)
		}
	}
	if result != nil {
		g.report.Mutants = result
		waiveDeclarations(result.Outcomes)
	}
	g.report.tested = len(g.onHead)
	g.report.untested = len(g.Program.Suites) - len(g.onHead)
	failuresErr := g.testFailuresOnBase(ctx)
	g.report.failuresKnown = failuresErr == nil
	return cmp.Or(failuresErr, err)
}

func (g *gatherer) runMutants(ctx context.Context, reverts []mutant.Mutant) (*mutant.Result, error) {
	opts := g.Run
	opts.Since = g.base.ID
	opts.Extra = slices.Concat(opts.Extra, reverts)
	opts.Skip = slices.Concat(opts.Skip, g.failing())
	// A suite that fails outside its tests, as in TestMain, cannot be skipped by name.
	broken := func(pkg string) bool { return g.onHead[pkg] != nil && g.onHead[pkg].broken }
	if slices.ContainsFunc(g.Program.Suites, func(s *load.Suite) bool { return broken(s.Package) }) {
		opts.Packages, opts.Tests = nil, nil
		for _, pkg := range g.Program.Targets {
			if !broken(pkg.PkgPath) {
				opts.Packages = append(opts.Packages, pkg.PkgPath)
			}
		}
		for _, s := range g.Program.Suites {
			if !broken(s.Package) {
				opts.Tests = append(opts.Tests, s.Package)
			}
		}
		if len(opts.Packages) == 0 {
			return nil, errors.New("no mutant can be run, because every package fails outside its tests")
		}
	}
	return mutants.Run(ctx, opts)
}

// waiveDeclarations marks the surviving revert of a whole declaration as ignored
// if the reverts of all its hunks are ignored. The outcomes must be sorted.
func waiveDeclarations(outcomes []mutant.Outcome) {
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
		notIgnored := func(o mutant.Outcome) bool { return o.Status != mutant.Ignored }
		if len(hunks) > 1 && !slices.ContainsFunc(hunks, notIgnored) {
			outcomes[i].Verdict = hunks[0].Verdict
		}
	}
}
