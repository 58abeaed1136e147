package worker

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	Orders  weave.Orders
	// Log asks for the result's Accesses.
	Log bool
	// Shown, if it is not nil, is the build whose source the tests find on disk.
	Shown *Build
}

// Test runs a test binary as go test would.
func (w *Worker) Test(ctx context.Context, b *Build, t Test, limits Limits) (*Result, error) {
	if err := w.Prepare(); err != nil {
		return nil, err
	}
	binary, err := w.binary(ctx, b, t.Suite.Package)
	if err = cmp.Or(err, w.reset(cmp.Or(t.Shown, b))); err != nil {
		return nil, err
	}
	events := filepath.Join(w.control(), weave.EventsFile)
	if t.Orders != nil {
		// Some file systems flush a file that is truncated and written again.
		orders := filepath.Join(w.control(), weave.OrdersFile)
		_, _ = os.Remove(orders), os.Remove(events)
		if err := cmp.Or(os.WriteFile(orders, t.Orders, 0o600), os.WriteFile(events, nil, 0o600)); err != nil {
			return nil, err
		}
	}

	flags, project := w.pool.Flags, w.pool.Project
	args := slices.Concat(flags.Exec, []string{binary, "-test.paniconexit0"})
	// With no timer running, the run time sees a deadlock at once.
	if t.Suite.ReadsDeadline {
		args = append(args, "-test.timeout=10m0s")
	}
	var log *testLog
	if t.Log {
		if log, err = w.startLog(binary); err != nil {
			return nil, err
		}
		defer os.Remove(log.path)
		args = append(args, log.flags...)
	}
	// Ours come after the user's to win, but before any word that ends the flags.
	ours := slices.IndexFunc(append(slices.Clip(flags.Test), ""), func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	args = append(args, flags.Test[:ours]...)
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
	command := Command{Args: append(args, flags.Test[ours:]...), Dir: dir, Env: []string{path}}
	if hooks := w.pool.hooks(); hooks != nil {
		command.Env = append(command.Env, hooks.TestEnv...)
	}
	if t.Orders != nil && t.Suite.Spawns {
		// To a go test that a test starts, every switched mutant looks the same.
		command.Env = append(command.Env, "GOFLAGS="+strings.TrimSpace(project.Env["GOFLAGS"]+" -count=1"))
	}
	r, err := w.capture(ctx, w.command(command), limits, t.Verbose)
	if err != nil {
		return nil, err
	}
	if w.copy.Disturbed() {
		return w.Test(ctx, b, t, limits)
	}
	if t.Log {
		r.Accesses = w.readLog(log, w.Path(dir), t.Suite.Deps)
	}
	if t.Orders != nil {
		r.Events, err = os.ReadFile(events)
	}
	return r, err
}
