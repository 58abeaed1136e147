package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/baseline"
	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// checkBaselines reports, before the run, a baseline that cannot be read or updated.
func (p project) checkBaselines(update bool) error {
	found := false
	for _, opts := range p.modules {
		if opts.Baseline == "" {
			continue
		}
		found = true
		if _, err := opts.Gate(); err != nil && (!update || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		if update {
			if err := checkWritable("baseline", opts.Baseline); err != nil {
				return err
			}
		}
	}
	if update && !found {
		return usagef("--update-baseline needs --baseline FILE")
	}
	return nil
}

// decide joins the results of the modules and applies the gate. If update is
// set, it first writes the survivors into the baseline.
//
// With several modules, --min-score and --baseline apply to the joined result.
// The same settings in a module's mutants.toml apply to that module alone.
func (f *optionFlags) decide(p project, runs []moduleRun, update bool) (*mutant.Result, mutant.Decision, error) {
	var moduleCauses []string
	whole := p.root == "" || isAtRoot(p.shared, p.root) && isEverything(p.shared)
	for _, run := range runs {
		whole = whole && isWhole(run)
		if p.root == "" {
			continue
		}
		if f.given("min-score") {
			run.opts.MinScore = 0
		}
		if f.given("baseline") {
			run.opts.Baseline = ""
		}
		gate, err := acceptSurvivors(run, update, isWhole(run))
		if err != nil {
			return nil, mutant.Decision{}, err
		}
		for _, cause := range gate.Decide(scored(run.result)).Causes {
			moduleCauses = append(moduleCauses, cause+" in "+modules.Prefix(p.root, run.result.Root))
		}
	}

	result := p.join(runs)
	adviseFromDrafts(result, runs)
	gate, err := acceptSurvivors(moduleRun{opts: p.shared, result: result}, update, whole)
	if err != nil {
		return nil, mutant.Decision{}, err
	}
	decision := gate.Decide(result)
	decision.Causes = append(decision.Causes, moduleCauses...)
	if decision.Ruling == mutant.Passed && len(moduleCauses) > 0 {
		decision.Ruling = mutant.Failed
	}
	return result, decision, nil
}

// acceptSurvivors updates the run's baseline if update is set, marks the
// mutants that the baseline lists, and returns the run's gate.
func acceptSurvivors(run moduleRun, update, whole bool) (mutant.Gate, error) {
	if run.opts.Baseline == "" {
		return run.opts.Gate()
	}
	if update {
		if err := updateBaseline(run.opts.Baseline, run.result, whole); err != nil {
			return mutant.Gate{}, err
		}
	}
	gate, err := run.opts.Gate()
	gate.Accept(run.result)
	return gate, err
}

func updateBaseline(name string, result *mutant.Result, whole bool) error {
	file, err := baseline.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		file = baseline.New()
	} else if err != nil {
		return err
	}
	file.Refresh(result, whole)
	var updated bytes.Buffer
	if err := file.Write(&updated); err != nil {
		return err
	}
	return replaceFile(name, updated.Bytes())
}

// scored returns a result with only those outcomes of r that count in the score.
func scored(r *mutant.Result) *mutant.Result {
	outcomes := slices.DeleteFunc(slices.Clone(r.Outcomes), func(o mutant.Outcome) bool {
		return !o.Generated() || !o.Status.Caught() && !o.Status.Missed()
	})
	return &mutant.Result{Root: r.Root, Sources: r.Sources, Outcomes: outcomes}
}

// isWhole reports whether a run had every generated mutant of its module.
func isWhole(run moduleRun) bool {
	opts := run.opts
	return !run.merged && isAtRoot(opts, run.result.Root) && isEverything(opts) && run.result.Error == "" &&
		opts.Only != mutants.Named && opts.Since == "" && opts.SurvivorsOf == nil &&
		len(opts.IDs)+len(opts.Funcs)+len(opts.Lines)+len(opts.Operators)+len(opts.Exclude) == 0
}

func isAtRoot(opts options, root string) bool {
	here, err1 := os.Stat(cmp.Or(opts.Dir, "."))
	there, err2 := os.Stat(root)
	return err1 == nil && err2 == nil && os.SameFile(here, there)
}

// statusOf returns the exit status for a ruling, or nil if the gate passed.
func statusOf(ruling mutant.Ruling) error {
	switch ruling {
	case mutant.Failed:
		return gateFailed
	case mutant.NoVerdict:
		return noVerdict
	}
	return nil
}
