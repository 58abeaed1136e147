package probes

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes/internal/fifo"
)

//go:embed worker.sh
var workerScript []byte

const (
	// watchTime is how long a scene watches for a worker after the dispatcher
	// has returned. Hazards and controls get the same time: a target too slow
	// to be seen fails its controls, and does not pass for having been slow.
	watchTime = time.Second
	// patience bounds a wait for something that is under way.
	defaultTimeout = 10 * time.Second
)

// A start is a worker's own word that it runs.
type start struct {
	pid     int
	model   string
	overlap bool // an earlier owner or worker was alive at that moment
}

// workers supplies a task's command, and witnesses each start of it.
type workers struct {
	s      *Scene
	script string
	hold   *os.File // workers live while this is open

	mu     sync.Mutex
	owners []int
	starts []start
}

func newWorkers(s *Scene) *workers {
	dir := s.TempDir()
	w := &workers{s: s, script: filepath.Join(dir, "worker.sh")}
	s.Check(os.WriteFile(w.script, workerScript, 0o600))

	unread, hold, err := fifo.Make(filepath.Join(dir, "hold"))
	s.Check(err)
	unread.Close()
	w.hold = hold
	s.Cleanup(w.stopAll)

	reports, writer, err := fifo.Make(filepath.Join(dir, "started"))
	s.Check(err)
	s.Cleanup(func() { writer.Close() })
	go w.listen(reports)
	return w
}

func (w *workers) command() []string { return []string{"/bin/sh", w.script} }

// listen judges each start as it comes, since the target may kill the owner
// before its own call returns.
func (w *workers) listen(reports *os.File) {
	defer reports.Close()
	for lines := bufio.NewScanner(reports); lines.Scan(); {
		var st start
		if _, err := fmt.Sscan(lines.Text(), &st.pid, &st.model); err != nil {
			continue
		}
		w.s.NamePID(st.pid, "worker")
		w.mu.Lock()
		st.overlap = slices.ContainsFunc(w.owners, alive)
		w.owners = append(w.owners, st.pid)
		w.starts = append(w.starts, st)
		w.mu.Unlock()
	}
}

// beside adds a process that no worker may overlap.
func (w *workers) addOwner(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.owners = append(w.owners, pid)
}

func (w *workers) seen() []start {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.starts)
}

// watch returns the starts so far, as soon as there are enough of them or it
// is clear that no more are coming.
func (w *workers) watch(enough int) []start {
	done := func() bool { return len(w.seen()) >= enough }
	if w.s.within(watchTime, done) {
		return w.seen()
	}
	// On a busy machine a worker may exist and not have spoken yet.
	for _, pid := range w.running() {
		reported := func() bool {
			return slices.ContainsFunc(w.seen(), func(st start) bool { return st.pid == pid })
		}
		w.s.within(defaultTimeout, func() bool { return done() || reported() || !alive(pid) })
	}
	return w.seen()
}

// running returns the processes that have the script on their command line.
func (w *workers) running() []int {
	pids, err := proc.List()
	w.s.Check(err)
	return slices.DeleteFunc(pids, func(pid int) bool {
		args, _ := proc.Cmdline(pid) // none if it has gone
		return !slices.Contains(args, w.script)
	})
}

// dismiss tells the workers to exit, and waits for those that have spoken.
func (w *workers) stopAll() {
	w.hold.Close()
	deadline := time.Now().Add(defaultTimeout)
	for _, st := range w.seen() {
		for alive(st.pid) && time.Now().Before(deadline) {
			time.Sleep(pollInterval) // not Scene.pause: this must outlast an interrupt
		}
	}
}

func alive(pid int) bool {
	stat, err := proc.ReadStat(pid)
	return err == nil && !stat.Dead()
}
