package targets

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/internal/fifo"
	"github.com/redhanded-go/redhanded/probes/internal/kill"
)

// External returns a target that is implemented by a shell command, which
// speaks the protocol in docs/probes-protocol.md. The command is started once
// for each dispatcher and each job. It is ended together with every process
// that it started.
func External(command string) probes.Target {
	return probes.Target{
		Name: command,
		Doc:  "an external command",
		Open: func(ctx context.Context, dir string) (probes.Dispatcher, error) {
			p, err := openAdapter(ctx, command, dir)
			if err != nil {
				return nil, err
			}
			reopen := func() (*adapter, error) { return openAdapter(ctx, command, dir) }
			return &external{adapter: p, reopen: reopen}, nil
		},
		Run: func(ctx context.Context, job probes.Job) (string, error) {
			p, err := startAdapter(ctx, command)
			if err != nil {
				return "", err
			}
			// Closing ends the processes that the job left, so it must wait until the case has
			// been judged.
			job.Cleanup(p.Close)
			return runExternal(ctx, p, job)
		},
	}
}

// openAdapter starts a process of the target as a dispatcher.
func openAdapter(ctx context.Context, command, dir string) (*adapter, error) {
	p, err := startAdapter(ctx, command)
	if err != nil {
		return nil, err
	}
	if _, err := p.send(ctx, request{Op: "open", Protocol: protocolVersion, Dir: dir}); err != nil {
		_ = p.Close() // Report the first failure, which is the cause.
		return nil, err
	}
	return p, nil
}

// runExternal receives the job's output through a named pipe, so that a slow
// sink blocks an external runner as it would block a runner in this process.
func runExternal(ctx context.Context, p *adapter, job probes.Job) (said string, err error) {
	dir, err := os.MkdirTemp("", "probes-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "output")
	output, keepOpen, err := fifo.Make(path)
	if err != nil {
		return "", err
	}
	defer output.Close()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(job.Stdout, output)
		// The pipe is closed early if the request fails, or is not supported.
		if err != nil && !errors.Is(err, os.ErrClosed) {
			p.end(err)
		}
		copied <- err
	}()

	answer, err := p.send(ctx, request{Op: "run", Protocol: protocolVersion, Command: job.Command, Output: path})
	keepOpen.Close()
	if err != nil {
		return "", err
	}
	select {
	case err := <-copied:
		return answer.Said, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// external is a dispatcher in another process.
type external struct {
	*adapter
	reopen   func() (*adapter, error)
	settings []request // for each new process
	launched []*adapter
}

func (e *external) say(ctx context.Context, req request) (string, error) {
	answer, err := e.send(ctx, req)
	return answer.Said, err
}

func (e *external) Seed(ctx context.Context, task probes.Task) error {
	_, err := e.send(ctx, seedRequest(task))
	return err
}

func (e *external) Dispatch(ctx context.Context) (string, error) {
	return e.say(ctx, request{Op: "dispatch"})
}

func (e *external) Pull(ctx context.Context, task string, command probes.Lever) (string, error) {
	return e.say(ctx, request{Op: "pull", Task: task, Lever: command})
}

func (e *external) Set(ctx context.Context, task, key, value string) (string, error) {
	return e.say(ctx, request{Op: "set", Task: task, Key: key, Value: value})
}

func (e *external) RunOpen(ctx context.Context, task string) (bool, error) {
	answer, err := e.send(ctx, request{Op: "run_open", Task: task})
	if err != nil {
		return false, err
	}
	if answer.Open == nil {
		return false, errors.New(`the reply has no "open"`)
	}
	return *answer.Open, nil
}

func (e *external) Alerts(ctx context.Context, task string) ([]int, error) {
	answer, err := e.send(ctx, request{Op: "alerts", Task: task})
	if err != nil {
		return nil, err
	}
	if answer.PIDs == nil {
		return nil, errors.New(`the reply has no "pids"`)
	}
	return *answer.PIDs, nil
}

func (e *external) SetMaxRuntime(ctx context.Context, task string, limit time.Duration) error {
	_, err := e.send(ctx, request{Op: "limit", Task: task, MaxRuntime: limit.Seconds()})
	return err
}

func (e *external) SetMaxWorkers(ctx context.Context, n int) error {
	req := request{Op: "limit_workers", MaxWorkers: n}
	_, err := e.send(ctx, req)
	if err == nil {
		e.settings = append(e.settings, req)
	}
	return err
}

func (e *external) SetMaxFailures(ctx context.Context, task string, n int) error {
	_, err := e.send(ctx, request{Op: "limit_failures", Task: task, MaxFailures: n})
	return err
}

func (e *external) DispatchInNewProcess(ctx context.Context) (crash func() error, err error) {
	dispatcher, err := e.launch(ctx)
	return func() error { return kill.Each(dispatcher, os.Kill) }, err
}

func (e *external) Launch(ctx context.Context) (pids []int, err error) {
	dispatcher, err := e.launch(ctx)
	for _, p := range dispatcher {
		pids = append(pids, p.PID)
	}
	return pids, err
}

// launch makes one pass in a new process. It needs no request of its own. The
// processes that exist before the pass are the dispatcher, and any later ones are not.
func (e *external) launch(ctx context.Context) (dispatcher []proc.Stat, err error) {
	p, err := e.reopen()
	if err != nil {
		return nil, err
	}
	e.launched = append(e.launched, p)
	for _, req := range e.settings {
		if _, err := p.send(ctx, req); err != nil {
			return nil, err
		}
	}
	dispatcher = proc.Descendants(p.execution.PID())
	_, err = p.send(ctx, request{Op: "dispatch"})
	return dispatcher, err
}

func (e *external) Close() error {
	for _, p := range e.launched {
		_ = p.Close() // The case may have killed it.
	}
	return e.adapter.Close()
}
