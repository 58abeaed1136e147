package targets_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

// Each target in this file has one fault for a probe to find.

// faulty is the lease dispatcher with some of its methods replaced.
type faulty struct {
	probes.Dispatcher
	probes.Operator
	task probes.Task
	faults
}

type faults struct {
	seed     func(*probes.Task)
	dispatch func(context.Context, *faulty) (string, error)
	set      func(context.Context, *faulty) (string, error)
	alerts   func([]probes.Spawn) []int
}

func (fs faults) target() probes.Target {
	open := named("lease").Open
	return probes.Target{Open: func(ctx context.Context, dir string) (probes.Dispatcher, error) {
		d, err := open(ctx, dir)
		return &faulty{Dispatcher: d, Operator: d.(probes.Operator), faults: fs}, err
	}}
}

func (f *faulty) Seed(ctx context.Context, task probes.Task) error {
	if f.seed != nil {
		f.seed(&task)
	}
	f.task = task
	return f.Dispatcher.Seed(ctx, task)
}

func (f *faulty) Dispatch(ctx context.Context) (string, error) {
	if f.dispatch != nil {
		return f.dispatch(ctx, f)
	}
	return f.Dispatcher.Dispatch(ctx)
}

func (f *faulty) Set(ctx context.Context, _, _, _ string) (string, error) { return f.set(ctx, f) }

func (f *faulty) Alerts(context.Context, string) ([]int, error) {
	return f.alerts(f.task.Runs[0].Spawns), nil
}

// signal signals the seeded spawn, which is a child of this test.
func (f *faulty) signal(sig syscall.Signal) {
	pid := f.task.Runs[0].Spawns[0].PID
	if stat, err := proc.ReadStat(pid); err == nil && stat.Parent == os.Getpid() {
		_ = syscall.Kill(pid, sig)
	}
}

func refuse(context.Context, *faulty) (string, error) { return "refused", nil }

func refusesAll() probes.Target { return faults{dispatch: refuse}.target() }

func saysRefused() probes.Target {
	return faults{dispatch: func(ctx context.Context, f *faulty) (string, error) {
		_, err := f.Dispatcher.Dispatch(ctx)
		return "refused", err
	}}.target()
}

// slowToReport starts its worker at once, but the worker reports late, as on a
// very busy machine.
func slowToReport() probes.Target {
	return faults{seed: func(task *probes.Task) {
		task.Command = append([]string{"/bin/sh", "-c", `sleep 1.5; exec "$@"`, "sh"}, task.Command...)
	}}.target()
}

// killsAfterwards kills the owner only after it has started a second worker.
func killsAfterwards() probes.Target {
	var once sync.Once
	return faults{dispatch: func(ctx context.Context, f *faulty) (string, error) {
		said, err := f.Dispatcher.Dispatch(ctx)
		once.Do(func() {
			time.Sleep(3 * time.Second) // its grace period
			f.signal(syscall.SIGKILL)
		})
		return said, err
	}}.target()
}

func signalsFirst() probes.Target {
	return faults{dispatch: func(ctx context.Context, f *faulty) (string, error) {
		f.signal(syscall.SIGTERM)
		return f.Dispatcher.Dispatch(ctx)
	}}.target()
}

func setRequeues() probes.Target {
	return faults{set: func(ctx context.Context, f *faulty) (string, error) {
		return f.Pull(ctx, f.task.Name, probes.Reclaim)
	}}.target()
}

func setIsLost() probes.Target { return faults{set: refuse}.target() }

func alerts(blame func([]probes.Spawn) []int) probes.Target {
	return faults{dispatch: refuse, alerts: blame}.target()
}

// noLock makes every dispatcher act on what it read before the first one
// claimed the task.
func noLock() probes.Target {
	return faults{dispatch: func(ctx context.Context, f *faulty) (string, error) {
		if _, err := f.Pull(ctx, "probe", probes.Reclaim); err != nil {
			return "", err
		}
		return f.Dispatcher.Dispatch(ctx)
	}}.target()
}

// searchesTitles looks for a live worker by its command line, as pgrep -f does.
func searchesTitles() probes.Target {
	return faults{dispatch: func(ctx context.Context, f *faulty) (string, error) {
		pids, err := proc.List()
		if err != nil {
			return "", err
		}
		for _, pid := range pids {
			if args, _ := proc.Cmdline(pid); slices.Equal(args, f.task.Command) {
				return "refused", nil
			}
		}
		return f.Dispatcher.Dispatch(ctx)
	}}.target()
}

// selfLauncher claims that this process is a new dispatcher.
type selfLauncher struct{ probes.Dispatcher }

func (l selfLauncher) Launch(ctx context.Context) ([]int, error) {
	_, err := l.Dispatch(ctx)
	return []int{os.Getpid()}, err
}

func launchesNothing() probes.Target {
	return probes.Target{Open: func(ctx context.Context, dir string) (probes.Dispatcher, error) {
		d, err := named("lease").Open(ctx, dir)
		return selfLauncher{d}, err
	}}
}

func runsNothing() probes.Target {
	return probes.Target{Run: func(context.Context, probes.Job) (string, error) { return "done", nil }}
}

func command(ctx context.Context, job probes.Job) *exec.Cmd {
	cmd := exec.CommandContext(ctx, job.Command[0], job.Command[1:]...)
	cmd.Stdout = job.Stdout
	return cmd
}

func waitsForEOF() probes.Target {
	return probes.Target{Run: func(ctx context.Context, job probes.Job) (string, error) {
		return "", command(ctx, job).Run()
	}}
}

// execWithLongWaitDelay has no fault that a control can show. The built-in exec
// target has one: if this process gets no processor for a second, its WaitDelay
// expires and it loses output that was already in the pipe.
func execWithLongWaitDelay() probes.Target {
	return probes.Target{Run: func(ctx context.Context, job probes.Job) (string, error) {
		cmd := command(ctx, job)
		cmd.WaitDelay = 6 * time.Second
		return fmt.Sprint(cmd.Run()), nil
	}}
}

// slowToStart has no fault, because the time to return is counted from the
// command's exit.
func slowToStart() probes.Target {
	return probes.Target{Run: func(ctx context.Context, job probes.Job) (string, error) {
		time.Sleep(3500 * time.Millisecond)
		return targets.Drain().Run(ctx, job)
	}}
}

func dropsLastLine() probes.Target {
	return probes.Target{Run: func(ctx context.Context, job probes.Job) (string, error) {
		var all bytes.Buffer
		said, err := targets.Drain().Run(ctx, probes.Job{Command: job.Command, Stdout: &all})
		_, _ = job.Stdout.Write(bytes.TrimSuffix(all.Bytes(), []byte(fixtures.LastLine+"\n")))
		return said, err
	}}
}

// killsReaders kills the child of this test whose arguments include the
// command's PID. It waits longer first than SETSID_ESCAPEE allows.
func killsReaders() probes.Target {
	return probes.Target{Run: func(ctx context.Context, job probes.Job) (string, error) {
		cmd := command(ctx, job)
		cmd.WaitDelay = 3500 * time.Millisecond
		_ = cmd.Run()
		for _, child := range proc.Descendants(os.Getpid()) {
			args, _ := proc.Cmdline(child.PID)
			if child.Parent == os.Getpid() && slices.Contains(args, strconv.Itoa(cmd.Process.Pid)) {
				_ = syscall.Kill(child.PID, syscall.SIGKILL)
			}
		}
		return "", nil
	}}
}

// killsOtherJobs ends all its jobs when one is over.
func killsOtherJobs() probes.Target {
	all, end := context.WithCancel(context.Background())
	var running sync.WaitGroup
	return probes.Target{Run: func(_ context.Context, job probes.Job) (string, error) {
		running.Go(func() {
			defer end()
			_, _ = targets.Drain().Run(all, job)
		})
		running.Wait() // The other jobs must be dead before this returns.
		return "", nil
	}}
}
