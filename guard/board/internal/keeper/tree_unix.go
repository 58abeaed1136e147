//go:build unix

package keeper

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A tree is the worker and its descendants, as the keeper sees them. One
// goroutine both reaps and signals, so a PID is never signaled after it was
// reaped.
type tree struct {
	worker    int
	session   int  // the worker's session
	subreaper bool // orphans become children of the keeper
	exit      *Result
	barrier   *os.File // the socket on which the worker waits
	lockFD    int      // the lock that the worker inherits
	// spareDaemons is true once the processes in other sessions are let go.
	spareDaemons bool
}

// reap collects the children that have exited, and reports whether no process
// of the tree is left. It calls stopped if the worker has been stopped.
func (t *tree) reap(stopped func(syscall.Signal)) (gone bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED|waitAnyChild, nil)
		switch {
		case pid <= 0:
			// A subreaper without children has no descendants.
			return errors.Is(err, syscall.ECHILD) && (t.subreaper || !proc.GroupExists(t.worker))
		case pid != t.worker || t.exit != nil:
		case status.Stopped():
			stopped(status.StopSignal())
		default:
			t.exit = new(resultOf(status))
		}
	}
}

func (t *tree) isSpared(s proc.Stat) bool { return t.spareDaemons && s.Session != t.session }

// onlyDaemons reports whether all that is left of the tree are daemons that are
// let go, and names them.
func (t *tree) onlyDaemons() (names string, ok bool) {
	if !t.spareDaemons {
		return "", false
	}
	// A scan can miss a process that forks and exits. It then leaves a zombie
	// among the keeper's children, which the second scan finds.
	var daemons []string
	for range 2 {
		daemons = nil
		for _, s := range proc.Descendants(os.Getpid()) {
			if !t.isSpared(s) {
				return "", false
			}
			if !s.Dead() {
				daemons = append(daemons, fmt.Sprintf("PID %d %q", s.PID, s.Command))
			}
		}
	}
	return strings.Join(daemons, ", "), len(daemons) > 0
}

// signalWorker sends sig to the worker's process group, and to the worker if it
// has left that group.
func (t *tree) signalWorker(sig syscall.Signal) {
	if t.exit != nil {
		return
	}
	if reached, _ := proc.SignalLedGroup(t.worker, sig); !reached {
		_ = syscall.Kill(t.worker, sig)
	}
}

// terminateAll asks every process that is not spared to exit.
func (t *tree) terminateAll() {
	t.signalAll(syscall.SIGTERM, syscall.SIGCONT) // A stopped process cannot act on SIGTERM.
}

// signalAll sends each signal once to every process that is not spared.
func (t *tree) signalAll(signals ...syscall.Signal) {
	members := slices.DeleteFunc(proc.Descendants(os.Getpid()), t.isSpared)
	// A signal to a group also reaches the children that are being forked. Only
	// groups that the tree created are signaled, which leaves out the claimer's.
	groups := make(map[int]bool)
	if !t.subreaper {
		groups[t.worker] = true
	}
	for _, s := range members {
		if s.Group > 1 && (s.Group == s.PID || s.Group == t.worker || s.Session != t.session) {
			groups[s.Group] = true
		}
	}
	for _, sig := range signals {
		for group := range groups {
			_ = syscall.Kill(-group, sig)
		}
		for _, s := range members {
			if !groups[s.Group] {
				s.Signal(sig)
			}
		}
	}
}
