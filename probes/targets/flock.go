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
	worker, lock, err := q.start()
	if worker != nil {
		q.workers.Go(func() {
			defer lock.Close()
			if worker.Wait() == nil {
				os.Remove(q.path)
			}
		})
	}
	return "", err
}

// DispatchInNewProcess simulates a crash. The dispatcher loses its copy of the
// lock, and does not record the worker's exit status.
func (q *flockQueue) DispatchInNewProcess(context.Context) (crash func() error, err error) {
	worker, lock, err := q.start()
	if worker != nil {
		q.workers.Go(func() { _ = worker.Wait() })
	}
	return lock.Close, err
}

// start locks the task and starts its worker. The worker is nil if the task is
// done or locked.
func (q *flockQueue) start() (worker *exec.Cmd, lock *os.File, err error) {
	file, err := os.Open(q.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if worker == nil {
			file.Close()
		}
	}()
	if locked, err := tryLock(file); !locked {
		return nil, nil, err
	}
	var command []string
	if err := json.NewDecoder(file).Decode(&command); err != nil {
		return nil, nil, err
	}
	worker = exec.Command(command[0], command[1:]...)
	worker.ExtraFiles = []*os.File{file}
	if err := worker.Start(); err != nil {
		return nil, nil, err
	}
	return worker, file, nil
}

func (*flockQueue) RunOpen(context.Context, string) (bool, error) { return false, errNoHistory }

func (q *flockQueue) Close() error {
	q.workers.Wait()
	return nil
}
