package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/internal/platform"
	"github.com/redhanded-go/redhanded/mutants/internal/observe"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Build is one version of the source, with the test binaries that are built from it.
type Build struct {
	name string
	// files returns the changed files, given a worker's control directory.
	files func(control string) tree.Overlay
	// own is set for the build of one mutant, and is its overlay. Only one worker
	// uses such a build, and it is kept out of the user's build cache.
	own *tree.Overlay

	mu sync.Mutex
	// made has the binary of each package. Each worker runs its own copy of it.
	made map[string]binary
}

type binary struct {
	path string
	by   *Worker
}

// Shared returns a build that all workers may use. If files is nil, the source is unchanged.
func (p *Pool) Shared(files func(control string) tree.Overlay) *Build {
	return &Build{name: strconv.FormatInt(p.builds.Add(1), 10), files: files, made: map[string]binary{}}
}

// Mutated returns the build of one mutant, for use by one worker. That worker's
// next such build replaces it.
func (p *Pool) Mutated(m mutant.Mutant, sources map[string]string) *Build {
	files := tree.Overlay{}
	for _, name := range m.Files() {
		// Mutate a link's target, so that every path to the file has the mutant.
		path := filepath.Join(p.Project.Root, filepath.FromSlash(name))
		if target, err := filepath.EvalSymlinks(path); err == nil && p.snapshot.Holds(target) {
			path = target
		}
		files[p.snapshot.Rel(path)] = m.Apply(name, sources[name])
	}
	return &Build{name: "mutant", own: &files, made: map[string]binary{}}
}

func (b *Build) overlay(w *Worker) *tree.Overlay {
	if b.own != nil || b.files == nil {
		return b.own
	}
	if w.overlays[b] == nil {
		w.overlays[b] = new(b.files(w.control()))
	}
	return w.overlays[b]
}

// A BuildError means that the compiler rejected the source.
type BuildError struct{ Output string }

func (e *BuildError) Error() string { return "the code does not build:\n" + e.Output }

// Compile builds the test binaries of packages, except those that b already has.
func (w *Worker) Compile(ctx context.Context, b *Build, packages ...string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	packages = slices.DeleteFunc(slices.Clone(packages), func(pkg string) bool { return b.made[pkg].by != nil })
	out := filepath.Join(w.dir, "built", b.name)
	if b.own != nil && len(b.made) == 0 {
		if err := tree.Remove(out); err != nil {
			return err
		}
	}
	for len(packages) > 0 {
		// One command cannot write two binaries of the same name.
		var batch, names []string
		packages = slices.DeleteFunc(packages, func(pkg string) bool {
			fits := !slices.Contains(names, w.binaryName(pkg))
			if fits {
				batch = append(batch, pkg)
				names = append(names, w.binaryName(pkg))
			}
			return fits
		})
		dir := filepath.Join(out, strconv.Itoa(len(b.made)))
		args := []string{"test", "-c", "-vet=off", "-o", dir + string(filepath.Separator)}
		if !w.pool.Flags.Has("ldflags") {
			args = append(args, "-ldflags=-s -w") // go test also strips a binary that it only runs.
			if !w.pool.Flags.Has("gcflags") {
				args = append(args, "-gcflags=./...=-dwarf=false") // The linker would discard it.
				args = append(args, weave.CompilerFlags...)
			}
		}
		if err := w.buildTests(ctx, b, args, batch); err != nil {
			return err
		}
		for i, pkg := range batch {
			b.made[pkg] = binary{filepath.Join(dir, names[i]), w}
		}
	}
	return nil
}

var majorVersion = regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)$`)

func (w *Worker) binaryName(pkg string) string {
	return path.Base(majorVersion.ReplaceAllString(pkg, "")) + ".test" + w.pool.Project.Env["GOEXE"]
}

// Check compiles packages without linking. If tests is set it also compiles their tests.
func (w *Worker) Check(ctx context.Context, b *Build, tests bool, packages ...string) error {
	args := []string{"list", "-export", "-f={{/* errors only */}}", "-test=" + strconv.FormatBool(tests)}
	return w.goBuild(ctx, b, nil, args, packages)
}

func (w *Worker) goBuild(ctx context.Context, b *Build, hooks *observe.Hooks, args, packages []string) error {
	if err := w.reset(b); err != nil {
		return err
	}
	project := w.pool.Project
	hooks = cmp.Or(hooks, &observe.Hooks{Go: "go"})
	line := slices.Concat([]string{hooks.Go}, args, w.pool.Flags.Build, hooks.Flags, packages)
	cmd := w.command(Command{Args: line, Dir: project.Root})
	if b.own == nil {
		w.useUsersCache(cmd)
	} else if err := w.trimCache(); err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, hooks.Env...)
	if os.Getenv("GOGC") == "" {
		cmd.Env = append(cmd.Env, "GOGC=400") // This makes the toolchain about a third faster.
	}
	r, err := w.capture(ctx, cmd, Limits{}, false)
	switch {
	case err != nil || !r.Failed():
		return err
	case r.OutOfResources || r.Signal != 0 || strings.Contains(r.Text, "signal: killed"):
		return fmt.Errorf("go %s lacked disk space, memory or processes: %s", args[0], strings.TrimSpace(r.Text))
	}
	return &BuildError{strings.TrimSpace(r.Text)}
}

// useUsersCache makes a go command use the user's build cache, and not the worker's private one.
func (w *Worker) useUsersCache(cmd *exec.Cmd) { cmd.Env = append(w.Env(), "PWD="+cmd.Dir) }

// maxCache is the size at which a worker's private build cache is emptied.
const maxCache = 512 << 20

func (w *Worker) trimCache() error {
	var size int64
	_ = filepath.WalkDir(w.cache(), func(_ string, d fs.DirEntry, err error) error {
		if err == nil {
			if info, err := d.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil // There may be no cache yet.
	})
	if size < maxCache {
		return nil
	}
	return tree.Remove(w.cache())
}

// binary returns the worker's own test binary of a package.
//
// A binary contains the path of the control directory, and the paths of its
// sources, which tests use to find their files. Changing the worker's number in
// those paths takes milliseconds. Building again would take seconds for each worker.
func (w *Worker) binary(ctx context.Context, b *Build, pkg string) (string, error) {
	if platform.Name == "darwin" && b.own == nil {
		b = w.privateBuild(b) // Changing a binary would invalidate its signature.
	}
	if err := w.Compile(ctx, b, pkg); err != nil {
		return "", err
	}
	b.mu.Lock()
	made := b.made[pkg]
	b.mu.Unlock()
	if b.own != nil {
		return made.path, nil
	}
	rel, _ := filepath.Rel(filepath.Join(made.by.dir, "built"), made.path)
	own := filepath.Join(w.dir, "bin", rel)
	if was := w.binaries[own]; was != nil {
		if is, err := os.Stat(own); err == nil && is.ModTime().Equal(was.ModTime()) && is.Mode() == was.Mode() {
			return own, nil
		}
	}
	data, err := os.ReadFile(made.path)
	if err != nil {
		return "", err
	}
	from, to := []byte(filepath.ToSlash(made.by.dir)+"/"), filepath.ToSlash(w.dir)
	for rest := data; made.by != w; rest = rest[len(from):] {
		at := bytes.Index(rest, from)
		if at < 0 {
			break
		}
		rest = rest[at:]
		copy(rest, to)
	}
	err = cmp.Or(w.dropBinaries(), tree.Remove(own), os.MkdirAll(filepath.Dir(own), 0o700))
	if err = cmp.Or(err, tree.WriteFile(own, data, 0o755)); err != nil {
		return "", err
	}
	w.binaries[own], err = os.Stat(own)
	return own, err
}

// privateBuild returns a build with the source of b, which only this worker compiles.
func (w *Worker) privateBuild(b *Build) *Build {
	if w.privateBuilds[b] == nil {
		w.privateBuilds[b] = w.pool.Shared(b.files)
		w.overlays[w.privateBuilds[b]] = b.overlay(w)
	}
	return w.privateBuilds[b]
}
