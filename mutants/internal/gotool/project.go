// Package gotool knows how the go command sees a project: where its modules
// are, and what its flags mean.
package gotool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// ErrNoModule means that a folder is in no module or workspace.
var ErrNoModule = errors.New("no go.mod")

// A Project is a module or workspace. Its paths are absolute and free of links.
type Project struct {
	// Dir is where the user stands, and patterns start.
	Dir string
	// Root holds go.work or, without one, go.mod.
	Root string
	// Modules are the main modules, and Replacements the folders that stand
	// in for others.
	Modules, Replacements []string
	// Rewritten has go.mod and go.work files in which absolute paths to those
	// folders were made relative, so that they lead into a copy.
	Rewritten map[string]string
	// Env is the output of go env.
	Env map[string]string
}

// Locate finds the project around dir.
func Locate(ctx context.Context, dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoModule, err)
	}
	p := &Project{Dir: dir, Rewritten: map[string]string{}}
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

// settings are what a build depends on. Asking for all of go env would start
// the C compiler.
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

// follow returns the folder that path, the last word of a line, stands for. If
// it is absolute or leads through a link, the line is made to say the plain way.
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
