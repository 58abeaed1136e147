package targets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/redhanded-go/redhanded/probes"
)

// flockTarget returns a dispatcher that guards its task as flock(1) does. The
// worker inherits a file lock, and the dispatcher records no PIDs.
func flockTarget() probes.Target {
	return probes.Target{
		Name: "flock",
		Doc:  "a dispatcher whose worker inherits a file lock, and that knows no PIDs",
		Open: func(_ context.Context, dir string) (probes.Dispatcher, error) {
			return &flockQueue{path: filepath.Join(dir, "task")}, nil
		},
	}
}

// A flockQueue has one task. Its file holds the command, is the lock, and is
// removed when a worker has succeeded.
type flockQueue struct {
	path    string
	workers sync.WaitGroup
}

var errNoHistory = fmt.Errorf("a lock has no history of runs: %w", errors.ErrUnsupported)

func (q *flockQueue) Seed(_ context.Context, task probes.Task) error {
	if len(task.Runs) > 0 {
		return errNoHistory
	}
	command, err := json.Marshal(task.Command)
	return errors.Join(err, os.WriteFile(q.path, command, 0o600))
}

func (q *flockQueue) Dispatch(context.Context) (string, error) {
	return "", q.dispatch(func() { os.Remove(q.path) })
}

// DispatchInNewProcess simulates a crash, after which nothing records the
// worker's exit status.
func (q *flockQueue) DispatchInNewProcess(context.Context) (crash func() error, err error) {
	return func() error { return nil }, q.dispatch(func() {})
}

func (q *flockQueue) dispatch(onSuccess func()) error {
	lock, err := os.Open(q.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	if locked, err := tryLock(lock); !locked {
		return err
	}
	var command []string
	if err := json.NewDecoder(lock).Decode(&command); err != nil {
		return err
	}
	worker := exec.Command(command[0], command[1:]...)
	worker.ExtraFiles = []*os.File{lock}
	if err := worker.Start(); err != nil {
		return err
	}
	q.workers.Go(func() {
		if worker.Wait() == nil {
			onSuccess()
		}
	})
	return nil
}

func (*flockQueue) RunOpen(context.Context, string) (bool, error) { return false, errNoHistory }

func (q *flockQueue) Close() error {
	q.workers.Wait()
	return nil
}
