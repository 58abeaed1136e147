// Package evidence gathers the proof that a change is tested. It checks that the
// new tests fail without the change, that undoing any part of the change makes a
// test fail, that mutants of the changed lines are killed, and that any test
// that fails now also failed before.
//
// The package compares the working tree, called the head, with the merge base of
// HEAD and a ref, called the base. It works in disposable copies and changes
// nothing in the repository.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Options say which change to examine, and what the evidence must show.
type Options struct {
	// Run says what to mutate and how to test it. Run.Since is the ref to compare
	// with, and must be set. The files in Run.Outputs are not part of the change.
	Run mutants.Options
	// Gate judges the named and the generated mutants.
	Gate mutant.Gate
	// RequireRed fails a change unless one of its tests fails on the base.
	// RequireReverts fails a change if a part of it can be undone with no test failing.
	RequireRed, RequireReverts bool
	// Probes, if it is not empty, is the path of a report of probes run --json.
	Probes string
}

// Gather returns the evidence for a change to one module or Go workspace.
//
// A change that fails the gate is not an error: see the report's Decision. If some
// mutants could not be run, Gather returns both the report and an error. The
// errors are those of [mutants.Run].
func Gather(ctx context.Context, opts Options) (*Report, error) {
	g, err := newGatherer(ctx, opts)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return gather(ctx, g.worktree, []*gatherer{g})
}

// gather examines the modules in a work tree, and returns one report for them all.
func gather(ctx context.Context, whole *worktree, gatherers []*gatherer) (*Report, error) {
	opts := gatherers[0].Options
	r := &Report{Base: whole.base.ID, Head: whole.base.Head, dirty: whole.base.Dirty}
	var err error
	if opts.Probes != "" {
		if r.probes, err = readProbes(opts.Probes); err != nil {
			return nil, workspace.Usage(fmt.Errorf("--probes %s: %w", opts.Probes, err))
		}
	}
	var changed []string
	for _, g := range gatherers {
		if err := g.readChange(ctx, whole.root); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		for _, name := range g.changed {
			changed = append(changed, whole.name(g.path(name)))
		}
	}
	slices.Sort(changed)
	changed = slices.Compact(changed)
	before, err := whole.hash(ctx, changed)
	if err != nil {
		return nil, err
	}
	for _, g := range gatherers {
		err := g.examine(ctx)
		if err != nil && len(gatherers) > 1 {
			err = fmt.Errorf("in the module %s: %w", whole.name(g.root), err)
		}
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	after, err := whole.hash(ctx, changed)
	if err != nil {
		return nil, err
	}
	r.files = len(changed)
	r.TreeHash, r.hashAfter = before.sum(), after.sum()
	r.meanwhile = after.differences(before)
	r.join(whole, gatherers)
	r.decide(opts)
	return r, r.unfinished
}

// A gatherer collects the evidence for one module or Go workspace.
type gatherer struct {
	Options
	*workspace.Workspace
	*worktree
	// others has the directories of the other modules that are examined.
	others []string
	// changed has the names of the files that differ from the base.
	changed []string
	// baseText and headText have the two versions of the files that are compared.
	baseText, headText map[string]string
	delta              *delta.Change
	// onHead has the results of the suites that have been run on the head, by package.
	onHead map[string]*results
	// report has the parts of a Report that are about this module alone.
	report *Report
}

// newGatherer reports the errors that can be found before any test is run.
func newGatherer(ctx context.Context, opts Options) (*gatherer, error) {
	project, err := workspace.Locate(ctx, opts.Run.Dir)
	if err != nil {
		return nil, err
	}
	g := &gatherer{Options: opts, onHead: map[string]*results{}}
	g.report = &Report{Mutants: &mutant.Result{Root: project.Root}}
	g.Workspace, err = workspace.New(project, workspace.Options{
		Packages:         opts.Run.Packages,
		Tests:            opts.Run.Tests,
		GoFlags:          opts.Run.GoFlags(),
		Jobs:             opts.Run.Jobs,
		Isolate:          opts.Run.Isolate != mutants.NoIsolation,
		RequireIsolation: opts.Run.Isolate == mutants.RequireIsolation,
		Warn:             func(string) {}, // The run of the mutants gives the same warnings.
	})
	if err != nil {
		return nil, err
	}
	for _, written := range g.Config.Rules {
		if _, err := rule.Compile(written); err != nil {
			return nil, workspace.Usage(err)
		}
	}
	g.worktree, err = openWorktree(ctx, project.Root, opts)
	return g, err
}

// examine fills in g.report. If only the mutants could not all be run, it records
// the error in the report and returns nil.
func (g *gatherer) examine(ctx context.Context) error {
	if len(g.changed) == 0 {
		g.report.failuresKnown = true
		return nil
	}
	err := g.testHead(ctx, g.mayAffect)
	if errors.Is(err, load.ErrPattern) && len(g.others) > 0 && slices.Equal(g.Patterns(), []string{"./..."}) {
		// A module may have no package to build, as one that only pins tools.
		g.report.failuresKnown = true
		g.report.unreverted = map[string]string{}
		for _, name := range g.changed {
			g.report.unreverted[name] = "in a module that has no package to build"
		}
		return nil
	} else if err != nil {
		return err
	}
	g.compare()
	if err := g.testNewOnBase(ctx); err != nil {
		return err
	}
	err = g.mutate(ctx)
	if errors.Is(err, mutants.ErrUsage) || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err != nil {
		g.report.unfinished = err
		g.report.Mutants.Error = err.Error()
	}
	return nil
}
