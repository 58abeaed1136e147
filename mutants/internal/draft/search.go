package draft

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

const (
	// maxStarts is how often a search is started, if calls keep ending its process.
	maxStarts = 40
	// reportTime is what a search gets after its time is up, to check and choose its inputs.
	reportTime = time.Minute
	// searchMemory is the default limit on a search, in bytes.
	searchMemory = 1 << 30
)

// A searchError means that the search has failed in one package. The others can go on.
type searchError struct{ error }

// search looks for inputs that kill the missed mutants. It returns the mutants that the report refers to.
func (d *drafter) search(
	ctx context.Context, api *api, missed []mutant.Outcome, packagesLeft int,
) (_ *search.Report, open []*generate.Mutant, err error) {
	all, err := d.generate(ctx, missed)
	if err != nil {
		return nil, nil, err
	}
	avoidNothing := func(string, int, int) bool { return false }
	woven := weave.Weave(d.Program, all, weave.Options{Lean: true, Avoid: avoidNothing})
	job := search.Job{Seed: d.Seed, Any: version.Compare("go"+d.pkg.Module.GoVersion, "go1.18") >= 0}
	for _, o := range missed {
		switch i := slices.IndexFunc(all, func(m *generate.Mutant) bool { return m.ID == o.ID }); {
		case i < 0:
			d.note(o.ID, Skipped, "only the mutants of built-in operators are shown to be harmless")
		case !woven.Switched(i) || len(woven.SettingsOf(i)) == 0:
			d.note(o.ID, Skipped, "the mutant needs a build of its own")
		default:
			m := search.Mutant{Func: o.Func}
			for _, s := range woven.SettingsOf(i) {
				m.Settings = append(m.Settings, search.Setting(s))
			}
			open, job.Mutants = append(open, all[i]), append(job.Mutants, m)
		}
	}
	if len(open) == 0 {
		return &search.Report{}, nil, nil
	}
	addLiterals(&job, d.pkg)

	w := d.Pool.Workers[0]
	var dir string
	build := d.Pool.Shared(func(control string) tree.Overlay {
		dir = filepath.Join(control, fmt.Sprint("draft-", slices.Index(d.Program.Targets, d.pkg)))
		overlay := tree.Overlay{}
		for name, text := range api.files(woven, control, dir) {
			rel, _ := filepath.Rel(w.Path(d.Pool.Snapshot().Base), name)
			overlay[rel] = text
		}
		return overlay
	})
	if err := w.Compile(ctx, build, d.pkg.PkgPath); err != nil {
		if _, ok := errors.AsType[*worker.BuildError](err); ok {
			err = searchError{err}
		}
		return nil, nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, nil, err
	}
	report, err := d.runSearch(ctx, build, dir, job, d.searchTime(packagesLeft))
	return report, open, err
}

// generate returns the missed mutants that built-in operators make, and the other mutants
// of the default operators. The trace of those others steers the search.
//
// A built-in operator makes no code use a new function or variable, so the mutants of a
// harmless function are harmless too.
func (d *drafter) generate(ctx context.Context, missed []mutant.Outcome) ([]*generate.Mutant, error) {
	all, err := generate.Generate(ctx, []*load.Package{d.pkg}, generate.Request{
		Operators: operators.All(), Warn: func(string) {},
		Takes: func(string) bool { return true }, Wants: func(string, int, int) bool { return true },
	})
	defaults := operators.Default()
	return slices.DeleteFunc(all, func(m *generate.Mutant) bool {
		return !slices.ContainsFunc(defaults, func(op operators.Operator) bool { return op.Name == m.Operator }) &&
			!slices.ContainsFunc(missed, func(o mutant.Outcome) bool { return o.ID == m.ID })
	}), err
}

// runSearch records the calls of the package's tests, and then runs the search until it has a report.
func (d *drafter) runSearch(
	ctx context.Context, build *worker.Build, dir string, job search.Job, searchTime time.Duration,
) (*search.Report, error) {
	suite := &effects.Suite{Suite: &load.Suite{Package: d.pkg.PkgPath, Dir: d.dir}}
	run := func(req runner.Request) (*runner.Result, error) {
		req.Suite, req.Serial = suite, d.Serial(suite.Suite)
		req.Limits.Memory = cmp.Or(d.Memory, searchMemory)
		return runner.New(d.Pool, build, d.Config.Settings.Reset).Run(ctx, d.Pool.Workers[0], req)
	}
	// Whether these tests pass does not matter.
	recording := runner.Request{Limits: worker.Limits{Time: searchTime / 4}}
	recording.Skip = runner.Exactly(searchTest)
	for _, flag := range d.Flags.Test {
		if skip, ok := strings.CutPrefix(flag, "-test.skip="); ok && skip != "" {
			recording.Skip += "|" + skip
		}
	}
	if _, err := run(recording); err != nil {
		return nil, err
	}

	job.Deadline = time.Now().Add(searchTime)
	job.Finish = job.Deadline.Add(searchTime / 2)
	data, err := json.Marshal(job)
	if err := cmp.Or(err, os.WriteFile(filepath.Join(dir, search.JobFile), data, 0o600)); err != nil {
		return nil, err
	}
	for start := 1; ; start++ {
		left := time.Until(job.Finish) + reportTime
		result, err := run(runner.Request{
			Spec: runner.Spec{Run: runner.Exactly(searchTest)}, Limits: worker.Limits{Time: max(left, time.Second)},
		})
		if err != nil {
			return nil, err
		}
		if data, err := os.ReadFile(filepath.Join(dir, search.ReportFile)); err == nil {
			report := new(search.Report)
			return report, json.Unmarshal(data, report)
		}
		if start == maxStarts || result.OverTime || !result.Failed() {
			return nil, searchError{errors.New("the search has ended without a result" + result.Describe())}
		}
	}
}

//go:embed search/*.go
var searchSource embed.FS

// files returns, by path, the files in which the build for a search differs from the project.
func (a *api) files(woven *weave.Woven, control, dir string) map[string]string {
	files := woven.Files(control)
	runtime := path.Join(a.pkg.Module.Path, woven.Runtime())
	names, _ := fs.Glob(searchSource, "search/*.go") // the pattern is valid
	for _, name := range names {
		if text, _ := searchSource.ReadFile(name); !strings.HasSuffix(name, "_test.go") {
			// The constraint lets the file use a newer Go than the module asks for.
			files[filepath.Join(a.pkg.Module.Dir, woven.Runtime(), name)] = "//go:build go1.23\n\n" + string(text)
		}
	}
	for _, f := range a.pkg.Files {
		files[f.Path] = a.withRecording(f, cmp.Or(files[f.Path], f.Text), runtime+"/search")
	}
	files[filepath.Join(a.pkg.Dir, "zz"+woven.Runtime()+"_test.go")] = a.harness(runtime, dir)
	return files
}

// withRecording returns the woven text of a file, with a call of [search.Record] at the
// start of each function of the API. Every line keeps its number.
func (a *api) withRecording(f *load.File, text, importPath string) string {
	woven, err := parser.ParseFile(token.NewFileSet(), f.Name, text, parser.SkipObjectResolution)
	if err != nil || f.Embedded {
		return text
	}
	offset := func(pos token.Pos) int { return int(pos - woven.FileStart) }
	added := len(woven.Imports) - len(f.Syntax.Imports) // the other declarations that weaving adds come last
	recording := false
	for i, decl := range slices.Backward(f.Syntax.Decls) {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil {
			continue
		}
		obj, _ := a.pkg.Checked().Info.Defs[fn.Name].(*types.Func)
		index := slices.Index(a.funcs, obj)
		if index < 0 || isGeneric(obj) {
			continue
		}
		params := slices.Collect(obj.Signature().Params().Variables())
		if receiver := obj.Signature().Recv(); receiver != nil {
			params = slices.Insert(params, 0, receiver)
		}
		if slices.ContainsFunc(params, func(v *types.Var) bool { return v.Name() == "" || v.Name() == "_" }) {
			continue
		}
		call := fmt.Sprint("_draft.Record(", index)
		for _, v := range params {
			call += ", " + v.Name()
		}
		at := offset(woven.Decls[i+added].(*ast.FuncDecl).Body.Lbrace) + 1
		text, recording = text[:at]+call+");"+text[at:], true
	}
	if recording {
		at := offset(woven.Name.End())
		text = fmt.Sprintf("%s; import _draft %q%s", text[:at], importPath, text[at:])
	}
	return text
}
