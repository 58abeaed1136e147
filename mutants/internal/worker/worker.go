package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/gocache"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// A Worker runs one process at a time.
type Worker struct {
	pool  *Pool
	index int
	dir   string
	copy  *tree.Copy
	// env is for the go command, and privateCache keeps it out of the user's cache.
	env          []string
	privateCache string
	supervisor   *drain.Supervisor
	supervised   bool
	// binaries are the test binaries that it has. overlays and twins are its
	// forms of the builds that are shared.
	binaries map[string]os.FileInfo
	overlays map[*Build]*tree.Overlay
	twins    map[*Build]*Build
}

// temp is short, since the path of a socket has room for about 100 bytes.
func (w *Worker) temp() string { return filepath.Join(w.pool.scratch.Dir, strconv.Itoa(w.index)) }

func (w *Worker) control() string { return filepath.Join(w.dir, "control") }
func (w *Worker) cache() string   { return filepath.Join(w.dir, "cache") }

// Path returns where a path of the user's is in the worker's copy.
func (w *Worker) Path(path string) string {
	return filepath.Join(w.dir, "src", filepath.Base(w.pool.snapshot.Base), w.pool.snapshot.Rel(path))
}

// Env returns the environment for a go command in the worker's copy.
func (w *Worker) Env() []string { return slices.Clip(w.env) }

// Scrub makes the paths in a message lead to the user's files.
func (w *Worker) Scrub(text string) string {
	root := w.pool.Project.Root
	return strings.NewReplacer(
		w.Path(root)+string(filepath.Separator), "",
		w.Path(w.pool.snapshot.Base), w.pool.snapshot.Base,
	).Replace(text)
}

func (w *Worker) furnish() (err error) {
	if w.copy != nil {
		return nil
	}
	project := w.pool.Project
	if w.privateCache, err = gocache.Setting(project.Env["GOCACHE"], w.cache()); err != nil {
		return err
	}
	w.binaries, w.overlays, w.twins = map[string]os.FileInfo{}, map[*Build]*tree.Overlay{}, map[*Build]*Build{}
	w.env = append(os.Environ(), "TMPDIR="+w.temp(), "MUTATE_WORKER="+strconv.Itoa(w.index))
	if runtime.GOOS == "windows" {
		w.env = append(w.env, "TMP="+w.temp(), "TEMP="+w.temp())
	}
	if os.Getenv("GOTMPDIR") != "" {
		w.env = append(w.env, "GOTMPDIR="+w.temp())
	}
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		w.env = append(w.env, "GOWORK="+w.Path(filepath.Join(project.Root, filepath.Base(work))))
	}
	if err = makeFolders(w.temp(), w.control()); err == nil {
		w.copy, err = w.pool.snapshot.Copy(w.Path(w.pool.snapshot.Base))
	}
	if err != nil {
		return fmt.Errorf("copying the project to %s: %w", filepath.Dir(w.pool.scratch.Dir), err)
	}
	return nil
}

func (w *Worker) close() error {
	if w.copy != nil {
		w.copy.Close()
	}
	return errors.Join(w.supervisor.Close(), tree.Remove(w.dir))
}

// Prepare gives the worker its copy and its supervisor, if it has none yet.
func (w *Worker) Prepare() (err error) {
	if !w.supervised {
		if w.supervisor, err = w.pool.supervise(); err != nil {
			return err
		}
		w.supervised = true
	}
	return w.furnish()
}

// reset makes the copy that of a build, and the temporary folder empty.
func (w *Worker) reset(b *Build) error {
	if err := w.Prepare(); err != nil {
		return err
	}
	if left, err := os.ReadDir(w.temp()); err != nil || len(left) > 0 || os.Chmod(w.temp(), 0o700) != nil {
		if err := errors.Join(tree.Remove(w.temp()), makeFolders(w.temp())); err != nil {
			return err
		}
	}
	return w.copy.Reset(b.overlay(w))
}

// Limits bound a process. Zero means none.
type Limits struct {
	Time   time.Duration
	Memory int64
}

// A Result is how a process ended.
type Result struct {
	drain.Result
	Wall time.Duration
	// OverTime says that it was killed at its limit.
	OverTime bool
	Output
	// Events is what woven code recorded.
	Events []byte
	// Accesses are empty unless the Test asked for them.
	Accesses
}

// Failed reports whether go test would.
func (r *Result) Failed() bool { return r.ExitCode != 0 || r.OverTime || r.OverMemory }

// run is the one place where a worker's processes start. The error is nil
// whenever the process ran, however it ended.
func (w *Worker) run(ctx context.Context, cmd *exec.Cmd, limits Limits) (*Result, error) {
	limited := ctx
	if limits.Time > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limits.Time)
		defer cancel()
	}
	cmd.Env = append(cmd.Env, "PWD="+cmd.Dir)
	start := time.Now()
	ended, err := drain.Run(limited, cmd, drain.Under(w.supervisor), drain.MaxMemory(limits.Memory))
	r := &Result{Result: ended, Wall: time.Since(start), OverTime: errors.Is(err, context.DeadlineExceeded)}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, exited := errors.AsType[*drain.ExitError](err); err != nil && !exited && !r.OverTime {
		return nil, fmt.Errorf("running %s: %w", filepath.Base(cmd.Path), err)
	}
	return r, nil
}

func (w *Worker) capture(ctx context.Context, cmd *exec.Cmd, limits Limits, framed bool) (*Result, error) {
	out := &recorder{framed: framed}
	cmd.Stdout, cmd.Stderr = out, out
	r, err := w.run(ctx, cmd, limits)
	if err == nil {
		r.Output = out.output(w.Scrub)
	}
	return r, err
}

// A Command is a program to run in a copy.
type Command struct {
	Args []string
	// Dir is a folder of the user's.
	Dir string
	Env []string
}

func (w *Worker) command(c Command) *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = w.Path(c.Dir), slices.Concat(w.env, []string{w.privateCache}, c.Env)
	return cmd
}

// Run runs a command on the source of a build.
func (w *Worker) Run(ctx context.Context, b *Build, c Command, limits Limits) (*Result, error) {
	if err := cmp.Or(w.reset(b), w.trimCache()); err != nil {
		return nil, err
	}
	return w.capture(ctx, w.command(c), limits, false)
}

// Attach runs a command for the user, with the streams of like, and returns
// its exit status. One that cannot start has that which a shell would give.
func (w *Worker) Attach(ctx context.Context, b *Build, c Command, like *exec.Cmd) (int, error) {
	if err := w.reset(b); err != nil {
		return 0, err
	}
	cmd := w.command(c)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = like.Stdin, like.Stdout, like.Stderr
	r, err := w.run(ctx, cmd, Limits{})
	switch {
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return 127, err
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC):
		return 126, err
	case err != nil:
		return 0, err
	}
	return r.ExitCode, nil
}
