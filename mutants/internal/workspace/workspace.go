// Package workspace locates, copies and loads a project. Running mutants and
// gathering evidence both start here, so they see the same files, flags and
// packages.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// Options say which packages to load, and how to build and test them.
type Options struct {
	// Packages are the patterns to mutate and test. The default is every
	// package below the project's Dir. Tests are patterns that are only tested.
	Packages, Tests []string
	// GoFlags are flags as on the command line of go test.
	GoFlags []string
	// Jobs is the number of workers. The default is one for each CPU, and more while tests wait.
	Jobs int
	// Isolate asks for PID namespaces. RequireIsolation refuses to run without them.
	Isolate, RequireIsolation bool
	// Warn receives messages for the user.
	Warn func(message string)
}

// A Workspace is a project with its configuration, its workers and its packages.
type Workspace struct {
	Project *gotool.Project
	Config  *config.Config
	Flags   gotool.Flags
	// Pool is set while a call of [Workspace.Use] lasts.
	Pool *worker.Pool
	// Program and Effects are set by the first call of [Workspace.Use].
	Program *load.Program
	Effects *effects.Analysis

	opts Options
}

// Locate finds the module or Go workspace that contains dir.
func Locate(ctx context.Context, dir string) (*gotool.Project, error) {
	project, err := gotool.Locate(ctx, dir)
	if errors.Is(err, gotool.ErrNoModule) {
		err = Usage(err)
	}
	return project, cmp.Or(ctx.Err(), err)
}

// New reads the project's configuration and checks the flags. It copies
// nothing, so bad usage is reported at once.
func New(project *gotool.Project, opts Options) (*Workspace, error) {
	configuration, err := config.Load(project.Root, project.Modules)
	if err != nil {
		return nil, Usage(err)
	}
	flags, err := gotool.ParseFlags(project.Env["GOFLAGS"], opts.GoFlags)
	if err == nil {
		err = project.CheckOverlay(flags)
	}
	if err != nil {
		return nil, Usage(err)
	}
	if len(opts.Packages) == 0 {
		opts.Packages = project.Everything(project.Dir)
	}
	return &Workspace{Project: project, Config: configuration, Flags: flags, opts: opts}, nil
}

// Use copies the project, loads its packages unless they are loaded already,
// calls use, and removes the copies. Paths in the error name the user's files.
func (w *Workspace) Use(ctx context.Context, use func() error) (err error) {
	if w.Pool, err = w.NewPool(w.Project, w.Flags); err != nil {
		return err
	}
	defer func() { err = cmp.Or(ctx.Err(), err, w.Pool.Close()) }()
	if w.Program == nil {
		err = w.load(ctx)
	}
	if err == nil {
		err = use()
	}
	if err != nil {
		return rewordedError{err, w.Pool.Workers[0].Scrub(err.Error())}
	}
	return nil
}

// NewPool returns workers with this workspace's options for any project, such
// as an earlier commit of this one. The caller must close the pool.
func (w *Workspace) NewPool(project *gotool.Project, flags gotool.Flags) (*worker.Pool, error) {
	return worker.NewPool(worker.Config{
		Project:     project,
		Flags:       flags,
		Workers:     min(cmp.Or(max(w.opts.Jobs, 0), runtime.GOMAXPROCS(0)), worker.MaxWorkers),
		AllowSpares: w.opts.Jobs <= 0,
		Isolate:     w.opts.Isolate,
		Require:     w.opts.RequireIsolation,
		Warn:        w.opts.Warn,
	})
}

func (w *Workspace) load(ctx context.Context) (err error) {
	first := w.Pool.Workers[0]
	w.Program, err = load.Load(ctx, load.Request{
		Dir:          first.Path(w.Project.Dir),
		Root:         first.Path(w.Project.Root),
		Env:          first.Env(),
		Flags:        w.Flags.Build,
		Arch:         w.Project.Env["GOARCH"],
		Patterns:     w.Patterns(),
		TestPatterns: w.Project.InCopy(w.opts.Tests),
	})
	if errors.Is(err, load.ErrPattern) {
		return Usage(err)
	} else if err != nil {
		return err
	}
	w.Effects = effects.New(w.Program)
	// A worker that starts late must have the same source as the first.
	for name, f := range w.Program.Files {
		w.Pool.Snapshot().Pin(filepath.Join(w.Project.Root, filepath.FromSlash(name)), f.Text)
	}
	// Type-checking a package that uses cgo may include a header from outside the module.
	if slices.ContainsFunc(slices.Collect(maps.Values(w.Program.Files)), importsC) {
		return first.Prepare()
	}
	return nil
}

func importsC(f *load.File) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` })
}

// Patterns returns the patterns of the packages to mutate, relative to the project's Dir.
func (w *Workspace) Patterns() []string { return w.Project.InCopy(w.opts.Packages) }

// Selects reports whether the path patterns of the packages to mutate match
// dir, a path relative to the root. The directory need not hold a package.
func (w *Workspace) Selects(dir string) bool {
	return w.matches(w.opts.Packages, w.Project.Dir, "", dir)
}

// Serial reports whether the serial setting of mutants.toml matches the suite's package.
func (w *Workspace) Serial(suite *load.Suite) bool {
	return w.matches(w.Config.Settings.Serial, w.Project.Root, suite.Package, suite.Dir)
}

// Independent reports whether the setting independent matches the suite's package, and serial does not.
func (w *Workspace) Independent(suite *load.Suite) bool {
	return w.matches(w.Config.Settings.Independent, w.Project.Root, suite.Package, suite.Dir) && !w.Serial(suite)
}

// matches reports whether any of the patterns matches a package. Patterns that
// are paths start at from. The package's dir is relative to the root.
func (w *Workspace) matches(patterns []string, from, importPath, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := importPath
		if gotool.IsPath(pattern) {
			pattern = filepath.ToSlash(gotool.Absolute(from, pattern))
			name = path.Join(filepath.ToSlash(w.Project.Root), dir)
		}
		expr := strings.NewReplacer(`/\.\.\.`, `(/.*)?`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(pattern))
		matched, _ := regexp.MatchString("^"+expr+"$", name)
		return matched
	})
}
