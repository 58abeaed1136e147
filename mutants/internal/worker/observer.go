package worker

import (
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/observe"
)

// An observer holds the hooks with which a pool builds its test binaries.
type observer struct {
	install sync.Once
	hooks   atomic.Pointer[observe.Hooks] // nil if there are none
	worked  atomic.Bool                   // a build with the hooks has succeeded
	cgo     sync.Map                      // the results of usesCgo, by package ID
}

// hooks returns nil if test binaries cannot be made to log.
func (p *Pool) hooks() *observe.Hooks {
	p.observer.install.Do(func() {
		tc := observe.Toolchain{Env: p.Project.Env, Overlay: p.Flags.Has("overlay"), Trimpath: p.Flags.Has("trimpath")}
		hooks, err := observe.Install(tc, p.scratch.Dir)
		if err == nil {
			p.observer.hooks.Store(hooks)
		} else if !errors.Is(err, errors.ErrUnsupported) {
			p.warnUnobserved(err.Error())
		}
	})
	return p.observer.hooks.Load()
}

func (p *Pool) warnUnobserved(cause string) {
	if p.Warn != nil {
		p.Warn("cannot see what the tests read, so any change will invalidate their cached verdicts: " + cause)
	}
}

// buildTests builds test binaries that can log. If the hooks are what keeps
// them from building, the pool goes on without hooks.
func (w *Worker) buildTests(ctx context.Context, b *Build, args, packages []string) error {
	hooks, o := w.pool.hooks(), &w.pool.observer
	err := w.goBuild(ctx, b, hooks, args, packages)
	if err == nil {
		o.worked.Store(true)
	}
	failure, ok := errors.AsType[*BuildError](err)
	if !ok || hooks == nil {
		return err
	}
	// Hooks that have worked can fail later only if the build cache, which holds their files, is emptied.
	if b.own != nil && o.worked.Load() && !strings.Contains(failure.Output, w.pool.Project.Env["GOCACHE"]) {
		return err
	}
	err = w.goBuild(ctx, b, nil, args, packages)
	if err == nil && o.hooks.Swap(nil) != nil {
		w.pool.warnUnobserved(failure.Output)
	}
	return err
}

// usesCgo reports whether a package outside the standard library imports "C".
// The hooks do not see what C code does.
func (p *Pool) usesCgo(pkg *packages.Package) bool {
	if pkg.Module == nil {
		return false
	}
	if known, ok := p.observer.cgo.Load(pkg.ID); ok {
		return known.(bool)
	}
	uses := slices.ContainsFunc(pkg.GoFiles, func(path string) bool {
		// Read the user's file, because a worker may be rewriting its copy.
		if rel, err := filepath.Rel(p.Workers[0].Path(p.snapshot.Base), path); err == nil && filepath.IsLocal(rel) {
			path = filepath.Join(p.snapshot.Base, rel)
		}
		f, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		return err != nil || slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool {
			return spec.Path.Value == `"C"`
		})
	})
	p.observer.cgo.Store(pkg.ID, uses)
	return uses
}
