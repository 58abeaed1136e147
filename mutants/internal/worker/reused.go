package worker

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/reuse"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// A reusedTest is a test binary that makes several runs.
type reusedTest struct {
	*reuse.Process
	settings *weave.Reuse
	// dir is its working directory, and dirInfo identifies that directory.
	dir     string
	dirInfo os.FileInfo
	// log covers the whole life of the process. accesses are those in its first logSize bytes.
	log      *testLog
	logSize  int64
	accesses Accesses
}

// startupLimit is the limit on the initialization of a reused process, which has no mutant.
const startupLimit = 10 * time.Minute

// testInReused makes a run in the worker's reused process, and starts one if need be. The times
// of the result leave out that start. Its Accesses are those of all runs of the process.
func (w *Worker) testInReused(ctx context.Context, binary string, t Test, limits Limits) (*Result, error) {
	if !w.reused.serves(t) {
		if failed, err := w.startReused(ctx, binary, t, limits); failed != nil || err != nil {
			return failed, err
		}
	}
	if err := replaceFile(w.eventsFile(), nil); err != nil {
		return nil, err
	}
	p, out := w.reused, &recorder{}
	r, err := w.within(ctx, limits.Time, w.ofReused, binary, func(ctx context.Context) (drain.Result, error) {
		return p.Run(ctx, reuse.Request{Run: t.Run, Skip: t.Skip, FailFast: t.FailFast, Settings: t.Settings}, out)
	})
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.log.path); err != nil || info.Size() != p.logSize {
		if p.accesses = w.readLog(p.log, p.dir, t.Suite.Deps); err == nil {
			p.logSize = info.Size()
		}
	}
	r.Output, r.Accesses = out.output(w.Scrub), p.accesses
	if r.Kept = p.Ready() && !r.Shares(); !r.Kept {
		w.endReused()
	}
	return r, nil
}

// serves reports whether p, which may be nil, can make a run. Another run may have
// replaced its working directory.
func (p *reusedTest) serves(t Test) bool {
	if p == nil || p.settings != t.Reuse || !p.Ready() {
		return false
	}
	info, err := os.Stat(p.dir)
	return err == nil && os.SameFile(info, p.dirInfo)
}

// startReused replaces the worker's reused process. If the new one fails before its first
// run, startReused returns that result.
func (w *Worker) startReused(ctx context.Context, binary string, t Test, limits Limits) (_ *Result, err error) {
	w.endReused()
	if w.ofReused == nil {
		if w.ofReused, err = w.pool.supervise(); err != nil {
			return nil, err
		}
	}
	// The log is named after the binary, and the worker's other runs must not write to it.
	link := filepath.Join(w.dir, "reused", filepath.Base(binary))
	_ = os.Remove(link) // there may be none yet
	err = cmp.Or(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(binary, link))
	if err = cmp.Or(err, replaceFile(w.settingsFile(), t.Reuse.Start), replaceFile(w.eventsFile(), nil)); err != nil {
		return nil, err
	}
	cmd := w.testCommand(link, Test{Suite: t.Suite, Deadline: t.Deadline, Tuning: t.Tuning}, limits, nil)
	p := &reusedTest{settings: t.Reuse, dir: cmd.Dir}
	if p.dirInfo, err = os.Stat(p.dir); err != nil {
		return nil, err
	}
	if p.log, err = w.startLog(link); err != nil {
		return nil, err
	}
	if p.Process, err = reuse.Start(cmd, t.Reuse, limits.options(w.ofReused)...); err != nil {
		return nil, err
	}
	w.reused = p
	out := &recorder{}
	r, err := w.within(ctx, startupLimit, w.ofReused, binary, func(ctx context.Context) (drain.Result, error) {
		return p.Wait(ctx, out)
	})
	if err != nil || p.Ready() {
		return nil, err
	}
	r.Output, r.ExitCode = out.output(w.Scrub), cmp.Or(r.ExitCode, 1)
	return r, nil
}

func (w *Worker) endReused() {
	if w.reused != nil {
		w.reused.Close()
		_ = tree.Remove(w.reused.log.path)
		w.reused = nil
	}
}
