// Package draft finds and proves tests for the mutants that a run has missed.
//
// It works on one package at a time. Package harm chooses the functions that may be
// called, and package search looks for inputs in a woven build. The inputs are written
// as tests, and a test is kept only if it passes repeatedly and the engine confirms
// its kills. So a mistake in the search costs a draft, and never gives a wrong one.
package draft

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/draft/harm"
	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// maxSearch is the longest that the search for kills takes in one package.
const maxSearch = 30 * time.Second

// Options say how to search.
type Options struct {
	// Options are those of the run. Their Warn receives the progress too.
	mutants.Options
	Seed uint64
	// Deadline is when to give up the drafts that are not yet proven, unless it is zero.
	Deadline time.Time
	// Trust names functions that may be called although they are not shown to be
	// harmless, as "Fee", "Ledger.Refund" or "pay.Ledger.Refund".
	Trust []string
}

// A Result holds the drafts for one module or workspace.
type Result struct {
	Files    []File
	Findings []Finding
	// Notes has a note for each missed mutant, by ID.
	Notes map[string]Note
}

// A File is a new test file that has been proven.
type File struct {
	// Name has forward slashes, and starts at the root.
	Name, Text   string
	Tests, Kills int
}

// A Finding is a call on which the original code panics or hangs.
type Finding struct {
	// Dir is the directory of the package, and Call is Go source on one line.
	Dir, Call, Problem string
}

// A Note says what came of the search for one mutant.
type Note struct {
	Status Status
	// Text shows the input for a Drafted mutant, and otherwise says why there is no draft.
	Text string
}

// A Status is the kind of a [Note].
type Status string

// The kinds of note.
const (
	Drafted Status = "drafted"
	// InVain means that the search has run the mutated code, and no result has differed.
	InVain Status = "in vain"
	// Skipped stands for any other cause, unless that is a lack of time.
	Skipped Status = "skipped"
	Untried Status = "untried"
)

// Run drafts tests for the gaps of a result, the best gaps first. After an error it
// also returns the drafts that were proven before.
func Run(ctx context.Context, opts Options, missed *mutant.Result) (*Result, error) {
	result := &Result{Notes: map[string]Note{}}
	var dirs, patterns []string
	byDir := map[string][]mutant.Outcome{}
	for _, gap := range missed.Gaps() {
		for _, o := range gap.Mutants {
			dir := path.Dir(o.Edits[0].File)
			if o.Accepted {
				continue
			}
			if byDir[dir] == nil {
				dirs = append(dirs, dir)
				patterns = append(patterns, filepath.Join(missed.Root, filepath.FromSlash(dir)))
			}
			byDir[dir] = append(byDir[dir], o)
			result.Notes[o.ID] = Note{Untried, "the time was up"}
		}
	}
	if len(dirs) == 0 {
		return result, nil
	}
	limited := ctx
	if !opts.Deadline.IsZero() {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, opts.Deadline)
		defer cancel()
	}
	err := with(limited, opts, patterns, func(w *workspace.Workspace) error {
		opts.warnOfUnknownTrust(w.Program)
		for i, dir := range dirs {
			inDir := func(pkg *load.Package) bool { return w.Program.Name(pkg.Dir) == dir }
			at := slices.IndexFunc(w.Program.Targets, inDir)
			if at < 0 {
				return fmt.Errorf("the package in %s has gone since its mutants were tested", dir)
			}
			d := &drafter{Options: opts, Workspace: w, pkg: w.Program.Targets[at], dir: dir, result: result}
			if err := d.draft(limited, byDir[dir], len(dirs)-i); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = nil
	}
	return result, err
}

// with calls use with a workspace that has one worker.
func with(ctx context.Context, opts Options, patterns []string, use func(*workspace.Workspace) error) error {
	project, err := workspace.Locate(ctx, opts.Dir)
	if err != nil {
		return err
	}
	w, err := workspace.New(project, workspace.Options{
		Packages: patterns, GoFlags: opts.GoFlags(), Jobs: 1, Warn: opts.Warn,
		Isolate: opts.Isolate != mutants.NoIsolation, RequireIsolation: opts.Isolate == mutants.RequireIsolation,
	})
	if err != nil {
		return err
	}
	return w.Use(ctx, func() error {
		if err := w.Program.Check(w.Program.Targets); err != nil {
			return err
		}
		return use(w)
	})
}

// searchTime returns how long to search in the first of the packages that are left.
// It leaves most of the time for the proof.
func (o Options) searchTime(packages int) time.Duration {
	if o.Deadline.IsZero() {
		return maxSearch
	}
	return min(maxSearch, time.Until(o.Deadline)/time.Duration(3+min(packages, 4)))
}

// trusts reports whether the user has named a function, given as "pay.Ledger.Refund".
func (o Options) trusts(qualified string) bool {
	_, short, _ := strings.Cut(qualified, ".")
	return slices.Contains(o.Trust, qualified) || slices.Contains(o.Trust, short)
}

// warnOfUnknownTrust warns of the names in Trust that are not those of a function.
func (o Options) warnOfUnknownTrust(program *load.Program) {
	for _, name := range o.Trust {
		one := Options{Trust: []string{name}}
		declares := func(pkg *load.Package) bool {
			objects := slices.Collect(maps.Values(pkg.Checked().Info.Defs))
			return slices.ContainsFunc(objects, func(obj types.Object) bool {
				fn, ok := obj.(*types.Func)
				return ok && one.trusts(harm.QualifiedName(fn))
			})
		}
		if !slices.ContainsFunc(program.Packages, declares) {
			o.Warn(fmt.Sprintf("--trust %s names no function: write a name as Fee or Ledger.Refund", name))
		}
	}
}

// A drafter works on one package.
type drafter struct {
	Options
	*workspace.Workspace
	pkg *load.Package
	// dir is the package's directory, named from the root.
	dir    string
	result *Result
}

func (d *drafter) note(id string, status Status, text string) {
	d.result.Notes[id] = Note{status, text}
}

// draft adds the drafts for the missed mutants of the package to the result. The time is
// shared with the other packages that are left.
func (d *drafter) draft(ctx context.Context, missed []mutant.Outcome, packagesLeft int) error {
	style := styleOf(d.pkg)
	style.tags = tagsUsed(d.pkg, d.Flags.Tags())
	api := findAPI(d.pkg, style, d.trusts)
	missed = slices.DeleteFunc(slices.Clone(missed), func(o mutant.Outcome) bool {
		why := api.obstacle(o.Func)
		if why != "" {
			d.note(o.ID, Skipped, why)
		}
		return why != ""
	})
	if len(missed) == 0 {
		return nil
	}
	d.Warn("searching for inputs in " + d.pkg.PkgPath)
	report, open, err := d.search(ctx, api, missed, packagesLeft)
	if failure, ok := errors.AsType[searchError](err); ok {
		d.Warn(fmt.Sprintf("%s: %v", d.pkg.PkgPath, failure))
		for _, o := range missed {
			d.note(o.ID, Skipped, "the search failed in this package")
		}
		return nil
	} else if err != nil {
		return err
	}
	for _, f := range report.Findings {
		d.result.Findings = append(d.result.Findings, Finding{d.dir, oneLine(f.Script), f.Problem})
	}
	for i, m := range open {
		d.result.Notes[m.ID] = api.noteOn(m.Func, report, i)
	}
	maps.Copy(api.imports, report.Imports)
	err = d.prove(ctx, &sheet{style: style, imports: api.imports, mutants: open, files: d.pkg.Files}, report.Cases)
	for i, m := range open {
		if err != nil && report.Progress[i] == search.Visible {
			d.note(m.ID, Untried, "an input was found, but the time was up before its test was proven")
		}
	}
	return err
}
