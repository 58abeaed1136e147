package worker

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A Test is one run of a test binary.
type Test struct {
	Suite *effects.Suite
	// Run and Skip are patterns as for go test, or empty.
	Run, Skip string
	FailFast  bool
	// Verbose asks for the end of every test, not only of those that fail.
	Verbose bool
	// Deadline gives the tests go test's default timeout. It is left out where
	// possible, because the Go run time reports no deadlock while a timer is pending.
	Deadline bool
	Tuning   Tuning
	// Settings are for a woven build, and nil for any other.
	Settings weave.Settings
	// Rows is the content of the [weave.RowsFile], or nil.
	Rows []byte
	// Reuse, if it is not nil, makes the run in a process that may have made others, and
	// that has no part in Verbose, Watch or PrivateNetwork. See [Worker.testInReused].
	Reuse *weave.Reuse
	// Log asks for the result's Accesses.
	Log bool
	// Watch asks for the result's Read.
	Watch Watch
	// PrivateNetwork gives the run a loopback interface that no other worker has, and
	// no other network. See [Pool.HasPrivateNetworks].
	PrivateNetwork bool
	// OnDisk is the build whose source the tests find on disk. If it is nil, they
	// find the source of the build that runs.
	OnDisk *Build
}

// Test runs a test binary as go test would.
func (w *Worker) Test(ctx context.Context, b *Build, t Test, limits Limits) (*Result, error) {
	if err := w.Prepare(); err != nil {
		return nil, err
	}
	binary, err := w.binary(ctx, b, t.Suite.Package)
	if err = cmp.Or(err, w.reset(cmp.Or(t.OnDisk, b)), w.writeRows(t.Rows)); err != nil {
		return nil, err
	}
	var r *Result
	if t.Reuse != nil {
		r, err = w.testInReused(ctx, binary, t, limits)
	} else {
		r, err = w.testInNew(ctx, binary, t, limits)
	}
	if err != nil {
		return nil, err
	}
	if w.copy.Disturbed() {
		w.endReused()
		return w.Test(ctx, b, t, limits)
	}
	if t.Settings != nil {
		r.Events, err = os.ReadFile(w.eventsFile())
	}
	return r, err
}

// testInNew makes a run in a new process.
func (w *Worker) testInNew(ctx context.Context, binary string, t Test, limits Limits) (r *Result, err error) {
	limits.offline = t.PrivateNetwork
	if limits.offline && w.offline == nil {
		if w.offline, err = drain.NewOfflineSupervisor(); err != nil {
			return nil, err
		}
	}
	if t.Settings != nil {
		if err := cmp.Or(replaceFile(w.settingsFile(), t.Settings), replaceFile(w.eventsFile(), nil)); err != nil {
			return nil, err
		}
	}
	goFlags, err := w.startWatch(t.Watch)
	if err != nil {
		return nil, err
	}
	log := &testLog{}
	if t.Log {
		if log, err = w.startLog(binary); err != nil {
			return nil, err
		}
		defer os.Remove(log.path)
	}
	cmd := w.testCommand(binary, t, limits, log.flags)
	if t.Settings != nil && t.Suite.Spawns {
		// If a test runs go test, its cache cannot tell one switched mutant from another.
		goFlags = slices.Concat([]string{w.pool.Project.Env["GOFLAGS"], "-count=1"}, goFlags)
		cmd.Env = append(cmd.Env, "GOFLAGS="+strings.TrimSpace(strings.Join(goFlags, " ")))
	}
	if t.Log {
		w.logged.Store(new(func() Accesses { return w.readLog(log, cmd.Dir, t.Suite.Deps) }))
		defer w.logged.Store(nil)
	}
	if r, err = w.capture(ctx, cmd, limits, t.Verbose); err != nil {
		return nil, err
	}
	r.Read = w.endWatch(t.Watch)
	r.Accesses, _ = w.Accesses()
	return r, nil
}

// Accesses returns what the running test binary has used so far, and whether it keeps a log in a
// new process. It may be called while [Worker.Test] runs.
func (w *Worker) Accesses() (_ Accesses, ok bool) {
	logged := w.logged.Load()
	if logged == nil {
		return Accesses{}, false
	}
	return (*logged)(), true
}

// writeRows replaces the rows file, or removes it if rows is nil.
func (w *Worker) writeRows(rows []byte) error {
	path := filepath.Join(w.control(), weave.RowsFile)
	if rows == nil {
		return os.RemoveAll(path)
	}
	return replaceFile(path, rows)
}

// replaceFile writes a new file. Some file systems flush a file that is truncated and written again.
func replaceFile(path string, data []byte) error {
	_ = os.Remove(path) // there may be none yet
	return os.WriteFile(path, data, 0o600)
}

// testCommand returns the command that runs a test binary as go test would.
func (w *Worker) testCommand(binary string, t Test, limits Limits, logFlags []string) *exec.Cmd {
	flags, project := w.pool.Flags, w.pool.Project
	args := slices.Concat(flags.Exec, []string{binary, "-test.paniconexit0"})
	if t.Deadline {
		args = append(args, "-test.timeout=10m0s")
	}
	// The flags below come after the user's flags, so that they take precedence, but
	// before any argument that would end the parsing of flags.
	endsFlags := func(arg string) bool { return !strings.HasPrefix(arg, "-test.") }
	ours := slices.IndexFunc(append(slices.Clip(flags.Test), ""), endsFlags)
	args = slices.Concat(args, logFlags, flags.Test[:ours])
	if t.Run != "" {
		args = append(args, "-test.run="+t.Run)
	}
	if t.Skip != "" {
		args = append(args, "-test.skip="+t.Skip)
	}
	if t.FailFast {
		args = append(args, "-test.failfast")
	}
	if t.Verbose {
		args = append(args, "-test.v=test2json")
	}
	dir := filepath.Join(project.Root, filepath.FromSlash(t.Suite.Dir))
	path := "PATH=" + filepath.Join(project.Env["GOROOT"], "bin") + string(filepath.ListSeparator) + os.Getenv("PATH")
	command := Command{Args: append(args, flags.Test[ours:]...), Dir: dir, Env: append(t.Tuning.env(limits), path)}
	if hooks := w.pool.hooks(); hooks != nil {
		command.Env = append(command.Env, hooks.TestEnv...)
	}
	return w.command(command)
}

func (w *Worker) settingsFile() string { return filepath.Join(w.control(), weave.SettingsFile) }
func (w *Worker) eventsFile() string   { return filepath.Join(w.control(), weave.EventsFile) }

// EventsAfter returns all that the running test binary has recorded so far. It returns
// nil if that still has the given size. It may be called while [Worker.Test] runs.
func (w *Worker) EventsAfter(size int64) []byte {
	if info, err := os.Stat(w.eventsFile()); err != nil || info.Size() == size {
		return nil
	}
	events, _ := os.ReadFile(w.eventsFile()) // Test reports a lasting error.
	return events
}
