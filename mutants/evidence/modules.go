package evidence

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// GatherModules is like [Gather], for several modules that are not in a Go
// workspace. Each module is tested by itself, with its own element of each. The
// report names files relative to root, which must contain all the modules.
//
// The ref, RequireRed, RequireReverts and Probes apply to the change as a whole,
// and are taken from the first element.
func GatherModules(ctx context.Context, root string, each []Options) (*Report, error) {
	if len(each) == 0 {
		return nil, workspace.Usage(errors.New("no module to gather evidence for"))
	}
	whole, err := openWorktree(ctx, root, each[0])
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	var gatherers []*gatherer
	for _, opts := range each {
		opts.Run.Since = whole.base.ID
		g, err := newGatherer(ctx, opts)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		gatherers = append(gatherers, g)
	}
	for _, g := range gatherers {
		for _, other := range gatherers {
			if other != g {
				g.others = append(g.others, other.root)
			}
		}
	}
	return gather(ctx, whole, gatherers)
}

// inOtherModule reports whether a file belongs to another of the modules that are examined.
func (g *gatherer) inOtherModule(name string) bool {
	file := g.path(name)
	return slices.ContainsFunc(g.others, func(other string) bool {
		// The innermost module owns the file.
		return tree.Within(other, file) && (!tree.Within(g.root, file) || tree.Within(g.root, other))
	})
}

// join adds each module's findings to r, with file names relative to the whole work tree.
func (r *Report) join(whole *worktree, gatherers []*gatherer) {
	r.failuresKnown = true
	r.unreverted = map[string]string{}
	r.ofMutants.Ruling = mutant.Passed
	var results []*mutant.Result
	for _, g := range gatherers {
		part, prefix := g.report, modules.Prefix(whole.root, g.root)
		r.Failures = append(r.Failures, part.Failures...)
		r.NewTests = append(r.NewTests, part.NewTests...)
		r.failuresKnown = r.failuresKnown && part.failuresKnown
		r.tested += part.tested
		r.untested += part.untested
		r.unfinished = errors.Join(r.unfinished, part.unfinished)
		for name, why := range part.unreverted {
			if !g.inOtherModule(name) {
				r.unreverted[path.Join(prefix, name)] = why
			}
		}
		for _, w := range part.waivers {
			if !g.inOtherModule(w.File) {
				r.waivers = append(r.waivers, delta.Waiver{File: path.Join(prefix, w.File), What: w.What})
			}
		}
		g.Gate.Accept(part.Mutants)
		decision := g.Gate.Decide(part.Mutants)
		r.ofMutants.Causes = append(r.ofMutants.Causes, decision.Causes...)
		if decision.Ruling != mutant.Passed && r.ofMutants.Ruling != mutant.NoVerdict {
			r.ofMutants.Ruling = decision.Ruling
		}
		results = append(results, part.Mutants)
	}
	r.Mutants = results[0]
	if len(results) > 1 || r.Mutants.Root != whole.root {
		r.Mutants = modules.Join(whole.root, results)
	}
}
