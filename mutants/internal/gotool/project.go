// Package gotool finds a project's modules and interprets flags and package
// patterns, in the way that the go command does.
package gotool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// ErrNoModule means that a directory is not in a module or workspace.
var ErrNoModule = errors.New("no go.mod")

// A Project is a module or workspace. Its paths are absolute and free of symbolic links.
type Project struct {
	// Dir is the user's working directory. Relative patterns start there.
	Dir string
	// Root is the directory of go.work if there is one, and otherwise that of go.mod.
	Root string
	// Modules are the directories of the main modules. Replacements are the
	// directories that replace directives name.
	Modules, Replacements []string
	// Rewritten has, by path, the text that a copy needs for a go.mod or go.work
	// file. Absolute paths in it are made relative, so they stay within the copy.
	Rewritten map[string]string
	// Env is the output of go env.
	Env map[string]string
}

// Directories returns the directories that a copy of the project needs, starting with Root.
func (p *Project) Directories() []string {
	return slices.Concat([]string{p.Root}, p.Modules, p.Replacements)
}

// Scan lists the files of a copy of the project.
func (p *Project) Scan() (*tree.Snapshot, error) {
	snapshot, err := tree.Scan(p.Directories())
	if err != nil {
		return nil, err
	}
	for path, text := range p.Rewritten {
		snapshot.Rewrite(path, text)
	}
	return snapshot, nil
}

// With returns a project whose copies have more files. The keys of added have forward
// slashes, and start at Root.
func (p *Project) With(added map[string]string) (*Project, error) {
	with := *p
	with.Rewritten = maps.Clone(p.Rewritten)
	for name, text := range added {
		path := filepath.Join(p.Root, filepath.FromSlash(name))
		if _, err := os.Lstat(path); err == nil || !filepath.IsLocal(name) {
			return nil, fmt.Errorf("cannot add %s: it must be a new file below %s", name, p.Root)
		}
		with.Rewritten[path] = text
	}
	return &with, nil
}

// Locate finds the project that contains dir.
func Locate(ctx context.Context, dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoModule, err)
	}
	p := &Project{Dir: tree.Resolve(dir), Rewritten: map[string]string{}}
	if err := p.readEnv(ctx); err != nil {
		return nil, err
	}
	switch work, mod := p.Env["GOWORK"], p.Env["GOMOD"]; {
	case work != "" && work != "off":
		p.Root = tree.Resolve(filepath.Dir(work))
		err = p.readWork(filepath.Join(p.Root, filepath.Base(work)))
	case mod != "" && mod != os.DevNull:
		p.Root = filepath.Dir(mod)
		p.Modules = []string{p.Root}
	default:
		return nil, fmt.Errorf("%w in %s or above it: run mutate in a Go module, or name one with -C", ErrNoModule, dir)
	}
	for _, module := range p.Modules {
		err = errors.Join(err, p.readMod(filepath.Join(module, "go.mod")))
	}
	return p, err
}

// settings are the variables of go env that a build depends on. Asking for all
// variables would start the C compiler.
var settings = strings.Fields(`GOMOD GOWORK GOCACHE GOROOT GOVERSION GOFLAGS GOOS GOARCH GOEXE GOEXPERIMENT
	GOAMD64 GOARM GOARM64 GO386 GOFIPS140 GODEBUG CGO_ENABLED CC CXX`)

func (p *Project) readEnv(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"env", "-json"}, settings...)...)
	cmd.Dir = p.Dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("go env: %s", strings.TrimSpace(string(exit.Stderr)))
	} else if errors.Is(err, exec.ErrNotFound) {
		return errors.New("the go command is not on PATH: install Go from https://go.dev/dl")
	} else if err != nil {
		return err
	}
	return json.Unmarshal(out, &p.Env)
}

func (p *Project) readWork(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(name, data, nil)
	if err != nil {
		return err
	}
	for _, use := range work.Use {
		p.Modules = append(p.Modules, p.follow(work.Syntax, use.Syntax, use.Path))
	}
	p.followReplacements(work.Syntax, work.Replace)
	return nil
}

func (p *Project) readMod(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	mod, err := modfile.Parse(name, data, nil)
	if err != nil {
		return err
	}
	p.followReplacements(mod.Syntax, mod.Replace)
	return nil
}

func (p *Project) followReplacements(file *modfile.FileSyntax, replacements []*modfile.Replace) {
	for _, r := range replacements {
		if r.New.Version != "" {
			continue
		}
		dir := p.follow(file, r.Syntax, r.New.Path)
		if _, err := os.Stat(dir); err == nil && !slices.Contains(p.Replacements, dir) {
			p.Replacements = append(p.Replacements, dir)
		}
	}
}

// follow returns the directory named by path, which is the last word of line. If
// path is absolute or contains a symbolic link, follow rewrites the line to use a
// direct relative path.
func (p *Project) follow(file *modfile.FileSyntax, line *modfile.Line, path string) string {
	from := filepath.Dir(file.Name)
	written := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		written = filepath.Join(from, path)
	}
	dir := tree.Resolve(written)
	if rel, err := filepath.Rel(from, dir); err == nil && (filepath.IsAbs(path) || dir != written) {
		line.Token[len(line.Token)-1] = modfile.AutoQuote("./" + filepath.ToSlash(rel))
		p.Rewritten[file.Name] = string(modfile.Format(file))
	}
	return dir
}
