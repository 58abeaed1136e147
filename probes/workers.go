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

// A workerState is what a process of worker.sh reports about itself.
type workerState string

const (
	workerStarted   workerState = "started"
	childStarted    workerState = "child"
	workerSucceeded workerState = "succeeded"
	workerRetitled  workerState = "retitled"
)

// A workerReport is one line that a process of worker.sh wrote.
type workerReport struct {
	pid     int
	state   workerState
	model   string
	overlap bool // an owner, or an earlier worker or its child, was alive at that moment
}

// workers provides a task's command, and records each start of that command.
type workers struct {
	s      *Scene
	script string
	// Workers and their children run until these named pipes are written or closed.
	hold, holdChild *os.File

	mu      sync.Mutex
	owners  []int
	reports []workerReport
}

func newWorkers(s *Scene) *workers {
	dir := s.TempDir()
	w := &workers{s: s, script: filepath.Join(dir, "worker.sh")}
	s.Check(os.WriteFile(w.script, workerScript, 0o600))

	s.Cleanup(w.stopAll)
	w.hold = w.newHold("hold")
	w.holdChild = w.newHold("hold-child")

	reports, writer, err := fifo.Make(filepath.Join(dir, "reports"))
	s.Check(err)
	s.Cleanup(func() { writer.Close() })
	go w.listen(reports)
	return w
}

func (w *workers) newHold(name string) *os.File {
	reader, writer, err := fifo.Make(filepath.Join(filepath.Dir(w.script), name))
	w.s.Check(err)
	reader.Close()
	return writer
}

func (w *workers) command() []string { return []string{"/bin/sh", w.script} }

// setUp makes each worker run some shell commands before it reports its start.
func (w *workers) setUp(commands string) {
	w.s.Check(os.WriteFile(filepath.Join(filepath.Dir(w.script), "setup.sh"), []byte(commands), 0o600))
}

// listen checks each start for overlap as soon as it is reported, because the
// target may kill the owner before its call returns.
func (w *workers) listen(reports *os.File) {
	defer reports.Close()
	for lines := bufio.NewScanner(reports); lines.Scan(); {
		var r workerReport
		if _, err := fmt.Sscan(lines.Text(), &r.pid, &r.state, &r.model); err != nil {
			continue
		}
		w.s.NamePID(r.pid, "worker")
		w.mu.Lock()
		if r.state == workerStarted {
			r.overlap = slices.ContainsFunc(w.owners, alive)
			w.owners = append(w.owners, r.pid)
		}
		w.reports = append(w.reports, r)
		w.mu.Unlock()
	}
}

// addOwner adds a process that must be dead whenever a worker starts.
func (w *workers) addOwner(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.owners = append(w.owners, pid)
}

// reported returns the reports so far that have one of the states.
func (w *workers) reported(states ...workerState) []workerReport {
	w.mu.Lock()
	defer w.mu.Unlock()
	otherState := func(r workerReport) bool { return !slices.Contains(states, r.state) }
	return slices.DeleteFunc(slices.Clone(w.reports), otherState)
}

// starts returns the starts of the task's command so far.
func (w *workers) starts() []workerReport { return w.reported(workerStarted) }

// watch returns the starts so far. It waits until there are enough of them, or
// until it is clear that no more are coming.
func (w *workers) watch(enough int) []workerReport {
	done := func() bool { return len(w.starts()) >= enough }
	if w.s.within(watchTime, done) {
		return w.starts()
	}
	// On a busy machine, a worker may exist and not have reported yet.
	for _, pid := range w.running() {
		w.s.within(defaultTimeout, func() bool { return done() || !alive(pid) || w.treeHasReported(pid) })
	}
	return w.starts()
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

// treeHasReported reports whether a process or one of its descendants has
// reported. A wrapper such as flock(1) has the script among its arguments too.
func (w *workers) treeHasReported(pid int) bool {
	descendants := proc.Descendants(pid)
	return slices.ContainsFunc(w.reported(workerStarted, childStarted), func(r workerReport) bool {
		return r.pid == pid || slices.ContainsFunc(descendants, func(s proc.Stat) bool { return s.PID == r.pid })
	})
}

// An order tells a process of worker.sh what to do.
type order string

const (
	die     order = "die" // by SIGKILL
	succeed order = "succeed"
	retitle order = "retitle" // and then wait for another order
)

// send gives an order to the process that reads hold, and waits until it has
// exited. A signal from here could hit another process, because the target may
// run its workers in another PID namespace.
func (w *workers) send(hold *os.File, pid int, o order) {
	if !alive(pid) {
		return
	}
	_, _ = fmt.Fprintln(hold, o) // This fails if the process has just exited.
	if !w.s.within(defaultTimeout, func() bool { return !alive(pid) }) {
		w.s.Fatalf("a worker did not exit when it was told to")
	}
}

// stopAll tells the workers to exit, and waits for those that have reported.
func (w *workers) stopAll() {
	w.hold.Close()
	w.holdChild.Close()
	for _, r := range w.reported(workerStarted, childStarted) {
		waitForExit(r.pid)
	}
}

// waitForExit waits for a process to exit. Unlike Scene.within, it continues
// after an interrupt.
func waitForExit(pid int) {
	for deadline := time.Now().Add(defaultTimeout); alive(pid) && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}

func alive(pid int) bool {
	stat, err := proc.ReadStat(pid)
	return err == nil && !stat.Dead()
}
