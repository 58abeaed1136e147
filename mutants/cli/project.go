package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A project is what one command works on. Usually that is a single module or Go
// workspace. In a repository without a go.work it can be several modules.
type project struct {
	// modules has the options for each module.
	modules []options
	// root is the directory that contains the modules. It is empty in the usual case.
	root string
	// shared holds the options for the project as a whole. For several modules
	// these come from the flags alone.
	shared options
}

// modules finds the modules that the arguments lead into, and configures each. An
// argument is a package pattern, or a Go file with an optional range of lines.
func (f *optionFlags) modules(args []string) (project, error) {
	packages, lines, err := splitPlaces(f.dir(), args)
	if err != nil {
		return project{}, err
	}
	p, err := f.modulesOfPackages(packages)
	p.shared.Lines = lines
	for i := range p.modules {
		p.modules[i].Lines = lines
	}
	return p, err
}

func (f *optionFlags) modulesOfPackages(packages []string) (project, error) {
	all, _ := f.cmd.Flags().GetBool("all-modules") // false for a command without the flag
	root, parts, err := modules.Split(f.cmd.Context(), f.dir(), packages, all)
	if err != nil {
		return project{}, workspace.Usage(err)
	}
	if parts == nil {
		opts, err := f.configure(f.dir(), packages)
		return project{modules: []options{opts}, shared: opts}, err
	}

	p := project{root: root}
	if p.shared, err = f.apply(options{Dir: f.dir(), Packages: packages}); err != nil {
		return project{}, err
	}
	if _, err := os.Stat(filepath.Join(root, "mutants.toml")); err == nil && modules.Enclosing(root) == "" {
		warn(filepath.Join(root, "mutants.toml") + " is in no module, so it is not read: move it beside a go.mod")
	}
	var tests []modules.Part
	if len(p.shared.Tests) > 0 {
		if _, tests, err = modules.Split(f.cmd.Context(), f.dir(), p.shared.Tests, all); err != nil {
			return project{}, usagef("--tests: %w", err)
		}
	}
	for _, part := range parts {
		opts, err := f.configure(part.Dir, part.Packages)
		if err != nil {
			return project{}, fmt.Errorf("in the module %s: %w", modules.Prefix(root, part.Dir), err)
		}
		if f.given("exclude") {
			opts.Exclude = globsWithin(modules.Prefix(root, part.Dir), opts.Exclude)
		}
		if f.given("tests") {
			opts.Tests = nil
			if i := slices.IndexFunc(tests, func(t modules.Part) bool { return t.Dir == part.Dir }); i >= 0 {
				opts.Tests = tests[i].Packages
			}
		}
		if len(opts.IDs) > 0 && opts.SurvivorsOf == nil {
			// Unlike IDs alone, SurvivorsOf allows a module to lack some of the mutants.
			opts.SurvivorsOf = survivors(opts.IDs)
		}
		p.modules = append(p.modules, opts)
	}
	return p, nil
}

// survivors returns a result in which the mutants with the given IDs survived.
func survivors(ids []string) *mutant.Result {
	r := &mutant.Result{Outcomes: make([]mutant.Outcome, len(ids))}
	for i, id := range ids {
		r.Outcomes[i].ID = id
		r.Outcomes[i].Status = mutant.Survived
	}
	return r
}

// moduleOf returns the options of the module that has the mutant with the given ID.
func (f *optionFlags) moduleOf(id string) (options, error) {
	p, err := f.modules(nil)
	if err != nil {
		return options{}, err
	}
	return p.moduleOf(f.cmd.Context(), id)
}

func (p project) moduleOf(ctx context.Context, id string) (options, error) {
	if p.root == "" {
		return p.shared, nil
	}
	var (
		found []options
		errs  []error
	)
	for _, opts := range p.modules {
		result, err := mutants.Find(ctx, opts, id)
		switch {
		case err != nil:
			errs = append(errs, p.locate(opts, err))
		case result.Outcomes[0].ID == id:
			return opts, nil
		default:
			found = append(found, opts)
		}
	}
	switch len(found) {
	case 0:
		return options{}, errors.Join(errs...)
	case 1:
		return found[0], nil
	}
	return options{}, usagef("%q begins IDs in several modules: give more of the ID", id)
}

// A moduleRun is the result for one module, with the options that produced it.
type moduleRun struct {
	opts   options
	result *mutant.Result
	// merged is set if the result comes from reports, whose options are unknown.
	merged bool
}

// An action is [mutants.List] or [mutants.Run].
type action func(context.Context, options) (*mutant.Result, error)

// each calls do for every module. If do fails in one module, each records the
// error in that module's result and continues. It returns an error only for bad
// usage, or if no module has a result. After an interrupt it returns what is known.
func (p project) each(ctx context.Context, do action) ([]moduleRun, error) {
	start := time.Now()
	var (
		runs       []moduleRun
		errs       []error
		hasOutcome bool
	)
	for _, opts := range p.modules {
		if opts.MaxTime > 0 {
			opts.MaxTime = max(opts.MaxTime-time.Since(start), time.Nanosecond)
		}
		result, err := do(ctx, opts)
		hasOutcome = hasOutcome || result != nil
		if result == nil {
			result = &mutant.Result{Root: opts.Dir}
		}
		switch {
		case ctx.Err() != nil && !hasOutcome:
			return nil, ctx.Err()
		case ctx.Err() != nil:
			result.Error = "the run was interrupted"
			return append(runs, moduleRun{opts: opts, result: result}), nil
		case len(p.modules) > 1 && errors.Is(err, load.ErrPattern) && isEverything(opts):
			result.LeftOut = []mutant.LeftOut{{Path: ".", Reason: "in a module that has no package to build"}}
		case errors.Is(err, mutants.ErrUsage):
			return nil, p.locate(opts, err)
		case err != nil:
			result.Error = err.Error()
			errs = append(errs, p.locate(opts, err))
		}
		runs = append(runs, moduleRun{opts: opts, result: result})
	}
	if !hasOutcome && len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return runs, cmp.Or(p.checkIDs(runs), p.checkFuncs(runs))
}

// locate adds the name of the module to an error, if there are several modules.
func (p project) locate(opts options, err error) error {
	if p.root == "" {
		return err
	}
	return fmt.Errorf("in the module %s: %w", modules.Prefix(p.root, opts.Dir), err)
}

// checkIDs returns an error if no module has a mutant that --id names.
func (p project) checkIDs(runs []moduleRun) error {
	if p.root == "" || p.shared.SurvivorsOf != nil {
		return nil // the run has checked the IDs, or they need not exist
	}
	for _, id := range p.shared.IDs {
		var found []string
		failed := false
		for _, run := range runs {
			failed = failed || run.result.Error != ""
			for _, o := range run.result.Outcomes {
				if strings.HasPrefix(o.ID, id) {
					found = append(found, o.ID)
				}
			}
		}
		if len(found) == 0 && !failed {
			return usagef("there is no mutant %q in these modules: mutate list shows those that there are", id)
		}
		if len(found) > 1 && !slices.Contains(found, id) {
			return usagef("%q begins IDs in several modules: give more of the ID", id)
		}
	}
	return nil
}

// checkFuncs returns an error if --func selects no mutant, which usually means that
// the name is mistyped.
func (p project) checkFuncs(runs []moduleRun) error {
	opts := p.shared
	mayHave := func(run moduleRun) bool { return run.result.Error != "" || len(run.result.Outcomes) > 0 }
	if len(opts.Funcs) == 0 || opts.Since != "" || opts.Shards > 0 || opts.SurvivorsOf != nil ||
		slices.ContainsFunc(runs, mayHave) {
		return nil
	}
	return usagef("--func %s selects no mutant: write a name as Fee or Ledger.Refund", strings.Join(opts.Funcs, ", "))
}

// join returns the result for the whole project.
func (p project) join(runs []moduleRun) *mutant.Result {
	if p.root == "" {
		return runs[0].result
	}
	var results []*mutant.Result
	for _, run := range runs {
		results = append(results, run.result)
	}
	return modules.Join(p.root, results)
}

// optionsFor returns the options of the module that holds a file of the joined result.
func (p project) optionsFor(file string) options {
	dir := modules.Enclosing(filepath.Join(p.root, file))
	if i := slices.IndexFunc(p.modules, func(opts options) bool { return opts.Dir == dir }); p.root != "" && i >= 0 {
		return p.modules[i]
	}
	return p.shared
}

// isEverything reports whether the patterns select every package below opts.Dir.
func isEverything(opts options) bool {
	return len(opts.Packages) == 0 || slices.ContainsFunc(opts.Packages, func(pattern string) bool {
		dir, wildcard := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		return wildcard && (dir == "." || filepath.IsAbs(dir) && dir == filepath.ToSlash(opts.Dir))
	})
}
