package targets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes"
)

// leaseTarget returns a dispatcher that trusts a task's status and its claim's TTL,
// as most job queues do.
func leaseTarget() probes.Target {
	return probes.Target{
		Name: "lease",
		Doc:  "a dispatcher that trusts status and TTL, as most job queues do",
		Open: leaseOpener(func(probes.Task) int { return 0 }),
	}
}

// lastPIDTarget returns [leaseTarget] with a common partial fix. It holds a
// task while a process has the newest PID of one of the task's ended runs.
func lastPIDTarget() probes.Target {
	return probes.Target{
		Name: "last-pid",
		Doc:  "lease, with a check of the newest PID of each ended run",
		Open: leaseOpener(lastLivePID),
	}
}

func lastLivePID(task probes.Task) int {
	for _, run := range task.Runs {
		if run.EndedAt.IsZero() || len(run.Spawns) == 0 {
			continue
		}
		pid := run.Spawns[len(run.Spawns)-1].PID
		if stat, err := proc.ReadStat(pid); err == nil && !stat.Dead() {
			return pid
		}
	}
	return 0
}

const leaseTTL = 15 * time.Minute

// A leaseQueue keeps its tasks in memory. All the dispatchers of a directory
// share one leaseQueue, whose mutex takes the place of a transaction.
type leaseQueue struct {
	holder func(probes.Task) (pid int) // 0 if the task is free
	forget func()

	mu      sync.Mutex
	tasks   []*leaseTask
	workers sync.WaitGroup
}

type leaseTask struct {
	probes.Task
	blocked    bool
	maxRuntime time.Duration
}

func leaseOpener(holder func(probes.Task) int) func(context.Context, string) (probes.Dispatcher, error) {
	var queues sync.Map
	return func(_ context.Context, dir string) (probes.Dispatcher, error) {
		q, _ := queues.LoadOrStore(dir, &leaseQueue{holder: holder, forget: func() { queues.Delete(dir) }})
		return q.(*leaseQueue), nil
	}
}

func (q *leaseQueue) Seed(_ context.Context, task probes.Task) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	task.Runs = slices.Clone(task.Runs)
	params := make(map[string]string)
	maps.Copy(params, task.Params)
	task.Params = params
	q.tasks = append(q.tasks, &leaseTask{Task: task})
	return nil
}

func (q *leaseQueue) Dispatch(context.Context) (string, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	var said []string
	for _, t := range q.tasks {
		if t.Claimed && time.Now().After(t.Runs[len(t.Runs)-1].ExpiresAt) {
			t.release()
			said = append(said, "the claim expired")
		}
		if t.Claimed || t.blocked {
			continue
		}
		if pid := q.holder(t.Task); pid != 0 {
			said = append(said, fmt.Sprintf("held by PID %d", pid))
			continue
		}
		if err := q.start(t); err != nil {
			return "", err
		}
		said = append(said, "claimed")
	}
	return strings.Join(said, "; "), nil
}

// release ends the task's open runs, and its claim.
func (t *leaseTask) release() {
	for i := range t.Runs {
		if t.Runs[i].EndedAt.IsZero() {
			t.Runs[i].EndedAt = time.Now()
		}
	}
	t.Claimed = false
}

func (q *leaseQueue) start(t *leaseTask) error {
	claimed := time.Now()
	worker := exec.Command(t.Command[0], t.Command[1:]...)
	worker.Env = os.Environ()
	for key, value := range t.Params {
		worker.Env = append(worker.Env, "TASK_"+strings.ToUpper(key)+"="+value)
	}
	if err := worker.Start(); err != nil {
		return err
	}
	q.workers.Go(func() { _ = worker.Wait() })
	t.release() // End any run that was left open.
	t.Claimed = true
	t.Runs = append(t.Runs, probes.Run{
		ClaimedAt: claimed,
		ExpiresAt: claimed.Add(cmp.Or(t.maxRuntime, leaseTTL)),
		Spawns:    []probes.Spawn{{PID: worker.Process.Pid, RecordedAt: time.Now()}},
	})
	return nil
}

// with calls f on a task, under the lock.
func (q *leaseQueue) with(name string, f func(*leaseTask)) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.tasks, func(t *leaseTask) bool { return t.Name == name })
	if i < 0 {
		return fmt.Errorf("no task %q", name)
	}
	f(q.tasks[i])
	return nil
}

func (q *leaseQueue) RunOpen(_ context.Context, task string) (open bool, err error) {
	err = q.with(task, func(t *leaseTask) { open = len(t.Runs) > 0 && t.Runs[0].EndedAt.IsZero() })
	return open, err
}

func (q *leaseQueue) Pull(_ context.Context, task string, command probes.Lever) (string, error) {
	return "", q.with(task, func(t *leaseTask) {
		t.release()
		t.blocked = command == probes.Block
	})
}

func (q *leaseQueue) Set(_ context.Context, task, key, value string) (string, error) {
	return "", q.with(task, func(t *leaseTask) { t.Params[key] = value })
}

func (q *leaseQueue) SetMaxRuntime(_ context.Context, task string, limit time.Duration) error {
	return q.with(task, func(t *leaseTask) { t.maxRuntime = limit })
}

// DispatchInNewProcess needs no process. This dispatcher forgets a worker once it
// has stored the claim, so a crash would change nothing.
func (q *leaseQueue) DispatchInNewProcess(ctx context.Context) (crash func() error, err error) {
	_, err = q.Dispatch(ctx)
	return func() error { return nil }, err
}

func (q *leaseQueue) Close() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.forget()
	q.workers.Wait()
	return nil
}
