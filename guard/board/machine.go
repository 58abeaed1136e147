package board

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
)

const (
	// sharedBeat is the time between heartbeats on PostgreSQL. It is short,
	// because a heartbeat also asks whether another machine wants the worker
	// stopped.
	sharedBeat = time.Second
	// lostAfter is the silence after which a machine's runs get an alert.
	lostAfter = 15 * time.Second
	// leaseMargin is added to twice the lease before another machine takes over.
	leaseMargin = 5 * time.Second
)

// A machine is this machine's view of itself on a PostgreSQL board.
//
// The board has a row for each boot of each name. If a boot is heard from after
// a later boot has appeared, two machines share the name, and the later boot is
// refused.
type machine struct {
	name     string
	stateDir string
	// rebootWait is how long earlier boots must stay silent after this boot has
	// appeared. It spans several heartbeats.
	rebootWait  time.Duration
	clockOffset atomic.Int64 // Tests set this to move the server's clock.

	mu        sync.Mutex
	announced time.Time
	earlier   []string // the boots that ended before this boot appeared
	waiting   bool     // there are earlier boots, and rebootWait has not passed
	clash     error    // wraps ErrMachineName
}

func newMachine(opts Options) (m *machine, err error) {
	m = &machine{name: opts.Machine, stateDir: opts.StateDir, rebootWait: 3 * sharedBeat}
	if m.name == "" {
		if m.name, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	if len(m.name) > maxName || !isText(m.name) {
		return nil, fmt.Errorf("%w: a machine's name must be up to 1024 bytes of UTF-8 text without NUL", ErrInvalid)
	}
	if m.stateDir == "" {
		base := os.Getenv("XDG_STATE_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, fmt.Errorf("%w: set XDG_STATE_HOME to a directory for this machine's runs", err)
			}
			base = filepath.Join(home, ".local", "state")
		}
		m.stateDir = filepath.Join(base, "guard")
	}
	m.stateDir, err = filepath.Abs(m.stateDir)
	return m, err
}

func (b *Board) machineName() string {
	if b.machine == nil {
		return ""
	}
	return b.machine.name
}

// bootFile returns the file that proves that this disk was in use during a boot.
func (b *Board) bootFile(boot string) keeper.File { return keeper.File(b.runFiles + "boot-" + boot) }

// join announces this machine to the board, and settles the machine's runs.
func (b *Board) join(ctx context.Context, boardID string) error {
	m := b.machine
	dir := filepath.Join(m.stateDir, filepath.Base(boardID))
	b.runFiles = filepath.Join(dir, "run-")
	if err := b.recordBoot(dir); err != nil {
		return fmt.Errorf("the directory for this machine's runs: %w", err)
	}
	for {
		if err := b.announce(ctx); err != nil {
			return err
		}
		if !m.waiting {
			break
		}
		sleep(ctx, sharedBeat/2)
	}
	_, err := b.review(ctx, "")
	return err
}

func (b *Board) recordBoot(dir string) error {
	file := b.bootFile(b.self.Boot)
	if file.Read().Exists {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := file.Create(nil)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(lock.Close(), file.Sync())
}

// announce tells the board that this machine is alive, and looks for another
// machine with the same name. It does nothing on SQLite, or if it was called
// less than half a heartbeat ago.
func (b *Board) announce(ctx context.Context) error {
	m := b.machine
	if m == nil {
		return nil
	}
	m.mu.Lock()
	due := time.Since(m.announced) >= sharedBeat/2
	if due {
		m.announced = time.Now()
	}
	m.mu.Unlock()
	if !due {
		return nil
	}
	return b.write(ctx, func(t *tx) error {
		t.readClock()
		type boot struct {
			id          string
			first, last time.Time
		}
		var boots []boot
		var row boot
		t.rows(bootsOfMachine, []any{m.name}, func() { boots = append(boots, row) },
			&row.id, (*stamp)(&row.first), (*stamp)(&row.last))
		appeared := t.now
		if i := slices.IndexFunc(boots, func(o boot) bool { return o.id == t.self.Boot }); i >= 0 {
			appeared = boots[i].first
		} else {
			t.exec(insertBoot, m.name, t.self.Boot, stamp(t.now), stamp(t.now))
		}
		var earlier []string
		var clash error
		for _, other := range boots {
			switch {
			case !other.first.Before(appeared):
			case other.last.After(appeared):
				clash = fmt.Errorf("%w, %q, and was heard from at %s; give each machine a name of its own",
					ErrMachineName, m.name, other.last.Format(time.DateTime))
			default:
				earlier = append(earlier, other.id)
			}
		}
		// A refused machine stays silent, so that the rightful machine is not
		// refused after its next reboot.
		if clash == nil {
			t.exec(touchBoot, stamp(t.now), m.name, t.self.Boot)
		}
		if t.err == nil {
			m.update(earlier, clash, t.now.Sub(appeared))
		}
		return nil
	})
}

func (m *machine) update(earlier []string, clash error, age time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.clash = clash
	m.waiting = clash == nil && len(earlier) > 0 && age < m.rebootWait
	m.earlier = nil
	if clash == nil && !m.waiting {
		m.earlier = earlier
	}
}

// mayClaim returns an error if this machine must not claim tasks.
func (b *Board) mayClaim(ctx context.Context) error {
	if err := b.announce(ctx); err != nil || b.machine == nil {
		return err
	}
	b.machine.mu.Lock()
	defer b.machine.mu.Unlock()
	return b.machine.clash
}

// ranHere reports whether a run is proven to have happened on this machine. The
// name alone is no proof, because a clone of this machine has the same name.
func (b *Board) ranHere(r *Run, file keeper.State) bool {
	m := b.machine
	switch {
	case m == nil:
		return true
	case r.Machine != m.name:
		return false
	case r.keeper.PID != 0 && (!file.Exists || file.Copied):
		return false
	case r.Claimer.Boot == b.self.Boot:
		return true
	}
	m.mu.Lock()
	ended := slices.Contains(m.earlier, r.Claimer.Boot)
	m.mu.Unlock()
	record := b.bootFile(r.Claimer.Boot).Read()
	return ended && record.Exists && !record.Copied && !file.Locked
}

// judgeRemote returns the findings about a run of another machine. Only that
// machine can say that the run's processes are gone, so they hold the task
// unless their lease has expired.
func (t *tx) judgeRemote(r *Run) (verdict guard.Verdict) {
	var heard, serverStarted time.Time
	t.row(lastHeard, []any{r.Machine, r.Claimer.Boot}, (*stamp)(&heard), (*stamp)(&serverStarted))
	if r.Heartbeat.After(heard) {
		heard = r.Heartbeat
	}
	where := fmt.Sprintf("machine %q", r.Machine)
	if r.Machine == t.machine.name {
		where = fmt.Sprintf("a machine named %q that this machine's files do not identify as this one", r.Machine)
	}
	// After a restart of the server, keepers get time to deliver their results.
	expired := r.lease > 0 && t.now.Sub(r.Heartbeat) >= 2*r.lease+leaseMargin && t.now.Sub(serverStarted) >= leaseMargin
	f := guard.Finding{
		Run: r.ID, State: guard.Unverified, Waived: expired, Heard: heard,
		Reason: fmt.Sprintf("it is on %s, last heard from %v ago", where, max(t.now.Sub(heard), 0).Round(time.Second)),
	}
	if len(r.Spawns) == 0 && r.mayStartWorker() {
		return guard.Verdict{f}
	}
	for _, f.Spawn = range r.Spawns {
		verdict = append(verdict, f)
	}
	return verdict
}
