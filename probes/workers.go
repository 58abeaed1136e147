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
	// watchTime is how long a case waits for a worker after the dispatcher has
	// returned. Hazards and controls get the same time, so a target that starts
	// workers too late to be seen fails its controls.
	watchTime = time.Second
	// defaultTimeout bounds a wait for something that has already begun.
	defaultTimeout = 10 * time.Second
)

// A start is a worker's report that it is running.
type start struct {
	pid     int
	model   string
	overlap bool // an earlier owner or worker was alive at that moment
}

// workers provides a task's command, and records each start of that command.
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

// listen checks each start for overlap as soon as it is reported, because the
// target may kill the owner before its call returns.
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

// addOwner adds a process that must be dead whenever a worker starts.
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

// watch returns the starts so far. It waits until there are enough of them, or
// until it is clear that no more are coming.
func (w *workers) watch(enough int) []start {
	done := func() bool { return len(w.seen()) >= enough }
	if w.s.within(watchTime, done) {
		return w.seen()
	}
	// On a busy machine, a worker may exist and not have reported yet.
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
		args, _ := proc.Cmdline(pid) // A process that has exited has no arguments.
		return !slices.Contains(args, w.script)
	})
}

// stopAll tells the workers to exit, and waits for those that have reported.
func (w *workers) stopAll() {
	w.hold.Close()
	deadline := time.Now().Add(defaultTimeout)
	for _, st := range w.seen() {
		for alive(st.pid) && time.Now().Before(deadline) {
			time.Sleep(pollInterval) // Unlike Scene.pause, this continues after an interrupt.
		}
	}
}

func alive(pid int) bool {
	stat, err := proc.ReadStat(pid)
	return err == nil && !stat.Dead()
}
