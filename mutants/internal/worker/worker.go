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
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/gocache"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// IndexVar is the environment variable that holds the number of a test's worker.
const IndexVar = "MUTATE_WORKER"

// A Worker runs one process at a time, in its own copy of the project.
type Worker struct {
	pool  *Pool
	index int
	dir   string
	copy  *tree.Copy
	// temp is the TMPDIR of the worker's processes.
	temp string
	env  []string
	// privateCache is the environment entry that keeps a build out of the user's build cache.
	privateCache string
	supervisor   *drain.Supervisor
	supervised   bool
	// offline is the supervisor for runs with a network of their own, or nil.
	offline *drain.Supervisor
	// reused is the test binary that waits for another run, or nil. It has the supervisor ofReused.
	reused   *reusedTest
	ofReused *drain.Supervisor
	// running is the supervisor of the process that is running, or nil.
	running atomic.Pointer[drain.Supervisor]
	// logged reads the log of the test binary that is running in a new process. It is nil if there is no such log.
	logged atomic.Pointer[func() Accesses]
	// binaries has the worker's test binaries by path, as they were when written.
	binaries map[string]os.FileInfo
	// overlays has the worker's overlay for each shared build.
	overlays map[*Build]*tree.Overlay
	// privateBuilds has the worker's replacement for each shared build. See [Worker.privateBuild].
	privateBuilds map[*Build]*Build
}

// control is the directory through which a woven binary gets settings and returns events.
func (w *Worker) control() string { return filepath.Join(w.dir, "control") }
func (w *Worker) cache() string   { return filepath.Join(w.dir, "cache") }

// isTemporary reports whether a path is in a directory that lasts only for this run.
func (w *Worker) isTemporary(path string) bool {
	return tree.Within(w.pool.scratch.Dir, path) || tree.Within(w.temp, path)
}

// Path returns where a path of the user's is in the worker's copy.
func (w *Worker) Path(path string) string {
	return filepath.Join(w.dir, "src", filepath.Base(w.pool.snapshot.Base), w.pool.snapshot.Rel(path))
}

// Env returns the environment for a go command in the worker's copy.
func (w *Worker) Env() []string { return slices.Clip(w.env) }

// Scrub replaces the copy's paths in a message with the paths of the user's files.
func (w *Worker) Scrub(text string) string {
	root := w.pool.Project.Root
	return strings.NewReplacer(
		w.Path(root)+string(filepath.Separator), "",
		w.Path(w.pool.snapshot.Base), w.pool.snapshot.Base,
	).Replace(text)
}

// makeCopy creates the worker's directories and its copy, unless they exist.
func (w *Worker) makeCopy() (err error) {
	if w.copy != nil {
		return nil
	}
	if w.privateCache, err = gocache.Setting(w.pool.Project.Env["GOCACHE"], w.cache()); err != nil {
		return err
	}
	w.binaries = map[string]os.FileInfo{}
	w.overlays = map[*Build]*tree.Overlay{}
	w.privateBuilds = map[*Build]*Build{}
	w.temp, err = w.pool.scratch.NewTemp()
	if err == nil {
		w.env = w.environment()
		err = os.MkdirAll(w.control(), 0o700)
	}
	if err == nil {
		newCopy := w.pool.snapshot.Copy
		if w.isSpare() {
			newCopy = w.pool.snapshot.UnwatchedCopy
		}
		w.copy, err = newCopy(w.Path(w.pool.snapshot.Base))
	}
	return w.copyError(err)
}

func (w *Worker) copyError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("copying the project to %s: %w", filepath.Dir(w.pool.scratch.Dir), err)
}

func (w *Worker) environment() []string {
	env := slices.Concat(tree.Environ(), w.pool.Flags.Env)
	env = append(env, "TMPDIR="+w.temp, IndexVar+"="+strconv.Itoa(w.index))
	if runtime.GOOS == "windows" {
		env = append(env, "TMP="+w.temp, "TEMP="+w.temp)
	}
	if os.Getenv("GOTMPDIR") != "" {
		env = append(env, "GOTMPDIR="+w.temp)
	}
	if work := os.Getenv("GOWORK"); filepath.IsAbs(work) {
		env = append(env, "GOWORK="+w.Path(filepath.Join(w.pool.Project.Root, filepath.Base(work))))
	}
	// The temporary directory may be inside the user's repository. Git must not
	// find that repository when a test has removed the .git of the copy.
	ceilings := append([]string{w.dir}, filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))...)
	return append(env, "GIT_CEILING_DIRECTORIES="+strings.Join(ceilings, string(filepath.ListSeparator)))
}

func (w *Worker) close() error {
	w.endReused()
	if w.copy != nil {
		w.copy.Close()
	}
	return errors.Join(w.supervisor.Close(), w.offline.Close(), w.ofReused.Close(), tree.Remove(w.dir))
}

// Prepare gives the worker its supervisor and a complete copy, unless it has them.
func (w *Worker) Prepare() (err error) {
	if !w.supervised {
		if w.supervisor, err = w.pool.supervise(); err != nil {
			return err
		}
		w.supervised = true
	}
	if err := w.makeCopy(); err != nil {
		return err
	}
	w.pool.warnedOfOmitted.Do(w.pool.warnOfOmitted)
	return w.copyError(w.copy.Complete())
}

// reset gives the copy the source of b, and empties the worker's TMPDIR.
func (w *Worker) reset(b *Build) error {
	if err := w.Prepare(); err != nil {
		return err
	}
	if err := tree.Empty(w.temp); err != nil {
		return err
	}
	return w.copy.Reset(b.overlay(w))
}

// Limits are the limits on a process. Zero means no limit.
type Limits struct {
	Time   time.Duration
	Memory int64
	// offline keeps the process in the worker's own network.
	offline bool
}

// ErrOverTime is a cause for canceling a context. It ends a process as its time limit would.
var ErrOverTime = errors.New("the process has used up its time")

// A Result says how a process ended.
type Result struct {
	drain.Result
	Wall time.Duration
	// OverTime is set if the process was killed at its time limit.
	OverTime bool
	Output
	// Events is what the woven code recorded.
	Events []byte
	// Accesses are empty unless the Test asked for them.
	Accesses
	// Kept is set if the process is still there for another run; see [Test.Reuse].
	Kept bool
	// Read lists the files of the Test's Watch that were read.
	Read []string
}

// Failed reports whether go test would call the run a failure.
func (r *Result) Failed() bool { return r.ExitCode != 0 || r.OverTime || r.OverMemory }

// run starts a process and waits for it. The error is nil if the process ran, however it ended.
func (w *Worker) run(ctx context.Context, cmd *exec.Cmd, limits Limits) (*Result, error) {
	supervisor := w.supervisor
	if limits.offline {
		supervisor = w.offline
	}
	return w.within(ctx, limits.Time, supervisor, cmd.Path, func(ctx context.Context) (drain.Result, error) {
		return drain.Run(ctx, cmd, limits.options(supervisor)...)
	})
}

func (l Limits) options(supervisor *drain.Supervisor) []drain.Option {
	return []drain.Option{drain.Under(supervisor), drain.Grace(0), drain.MaxMemory(l.Memory)}
}

// within calls do, which runs a program under the supervisor, with a limit on time.
func (w *Worker) within(
	ctx context.Context, limit time.Duration, supervisor *drain.Supervisor, program string,
	do func(context.Context) (drain.Result, error),
) (*Result, error) {
	limited := ctx
	if limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	start := time.Now()
	w.running.Store(supervisor)
	ended, err := do(limited)
	w.running.Store(nil)
	r := &Result{Result: ended, Wall: time.Since(start), OverTime: errors.Is(err, context.DeadlineExceeded)}
	if errors.Is(context.Cause(ctx), ErrOverTime) {
		r.OverTime = r.OverTime || errors.Is(err, context.Canceled)
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, exited := errors.AsType[*drain.ExitError](err); err != nil && !exited && !r.OverTime {
		return nil, fmt.Errorf("running %s: %w", filepath.Base(program), err)
	}
	return r, nil
}

// capture is like run, and summarizes the output. Set framed for -test.v=test2json.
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
	// Dir is a directory of the user's. The command starts in the copy of Dir.
	Dir string
	Env []string
}

func (w *Worker) command(c Command) *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = w.Path(c.Dir)
	cmd.Env = slices.Concat(w.env, []string{w.privateCache}, c.Env, []string{"PWD=" + cmd.Dir})
	return cmd
}

// Run runs a command on the source of a build.
func (w *Worker) Run(ctx context.Context, b *Build, c Command, limits Limits) (*Result, error) {
	if err := cmp.Or(w.reset(b), w.trimCache()); err != nil {
		return nil, err
	}
	r, err := w.capture(ctx, w.command(c), limits, false)
	if err == nil && w.copy.Disturbed() {
		return w.Run(ctx, b, c, limits)
	}
	return r, err
}

// Attach runs a command with the standard streams of like, and returns its exit
// status. If the command cannot start, the status is the one that a shell would give.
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
