package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

// Run starts cmd in a process group of its own, and waits for the command and
// for all of its output. When ctx is done, Run ends the command. Run writes to
// cmd.Stdout and cmd.Stderr until it returns, so they cannot come from
// StdoutPipe or StderrPipe.
//
// The error is an [*ExitError] if the command failed or exceeded [MaxMemory],
// and ctx.Err() if ctx ended the command. Any other error means that the
// command could not be started, that cmd.Stdin could not be read, or that an
// output writer or the supervisor failed. The last two also end the command.
// Killing or leaving a process is not an error. The Result is valid whatever
// the error.
func Run(ctx context.Context, cmd *exec.Cmd, opts ...Option) (Result, error) {
	e, err := start(ctx, cmd, opts)
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	e.finish(ctx)
	return e.Wait()
}

// Start is like [Run], but does not wait for the command.
func Start(ctx context.Context, cmd *exec.Cmd, opts ...Option) (*Execution, error) {
	e, err := start(ctx, cmd, opts)
	if err != nil {
		return nil, err
	}
	go e.finish(ctx)
	return e, nil
}

// An Execution is a command that has been started.
type Execution struct {
	config
	child   child
	streams *streams
	job     *jobcontrol.Job
	private *Supervisor // the supervisor that All started for this command

	done   chan struct{}
	result Result
	err    error
}

// PID returns the command's process ID, which is also the ID of its process
// group. Under an isolated supervisor, the ID is valid only in the supervisor's
// PID namespace.
func (e *Execution) PID() int { return e.child.events().pid }

// Wait waits for the command and returns the same values as [Run]. It may be
// called more than once.
func (e *Execution) Wait() (Result, error) {
	<-e.done
	return e.result, e.err
}

func start(ctx context.Context, cmd *exec.Cmd, opts []Option) (_ *Execution, err error) {
	if err := cmp.Or(ctx.Err(), cmd.Err); err != nil {
		return nil, err
	}
	e := &Execution{config: configure(opts), done: make(chan struct{})}
	if e.all && e.supervisor == nil {
		e.private, err = NewSupervisor()
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return nil, err
		}
		e.supervisor = e.private
	}
	e.job = jobcontrol.New(cmd, e.foreground)
	defer func() {
		if err != nil {
			e.release()
		}
	}()
	if e.streams, err = connect(cmd, e.supervisor != nil); err != nil {
		return nil, err
	}
	l := launch{config: &e.config, cmd: cmd, stdio: e.streams.stdio, job: e.job}
	if e.supervisor != nil {
		e.child, err = e.supervisor.start(ctx, l)
	} else {
		e.child, err = e.start(l)
	}
	if err != nil {
		e.streams.closeAll()
		if _, dirErr := os.Stat(cmp.Or(cmd.Dir, ".")); dirErr != nil {
			// The kernel's error would name the program, not the directory.
			return nil, fmt.Errorf("working directory: %w", dirErr)
		}
		return nil, err
	}
	e.attachJob()
	e.streams.startCopying(e.job)
	return e, nil
}

func (e *Execution) attachJob() {
	command := jobcontrol.Command{
		KillOnExit: e.killOnExit && e.supervisor == nil,
		Signal:     e.child.signal,
		Resume:     e.child.resume,
	}
	if e.supervisor == nil || !e.supervisor.isolated {
		command.Group = e.PID()
	}
	e.job.Attach(command)
}

func (e *Execution) release() {
	e.job.Close()
	_ = e.private.Close() // A failure of the supervisor is already in the command's result.
}

// errOverMemory is the reason for ending a command that exceeded MaxMemory.
var errOverMemory = errors.New("over the memory limit")

// finish waits for the command, ends what it left behind, and sets the result.
func (e *Execution) finish(ctx context.Context) {
	defer close(e.done)
	defer e.release()

	cause := e.watch(ctx)
	e.job.StopWatching()
	//mutate:ignore error: watch does not wrap it
	overMemory := errors.Is(cause, errOverMemory)
	var kills killLog
	if cause == nil {
		e.job.Reclaim()
	}
	var mayLoseOutput, killsHolders bool
	switch {
	case e.killAtOnce:
		killsHolders = e.streams.held() || e.streams.terminal != nil
	case cause == nil:
		mayLoseOutput = e.waitForHolders(ctx)
	case overMemory:
		mayLoseOutput = e.streams.held() // There is no time for a sample.
	default:
		mayLoseOutput = e.sample().holdsBytes()
		e.terminate(&kills)
	}
	if cause != nil || e.streams.held() || e.all && !e.child.treeEmpty() {
		e.cleanUp(&kills, killScope{interrupted: cause != nil, tree: e.all || overMemory})
	}
	mayLoseOutput = mayLoseOutput || killsHolders && kills.unfinished
	res, err := e.child.reap()
	res.Killed, res.Left = kills.close(e.logger)
	res.OverMemory = res.OverMemory || overMemory
	e.job.Detach()
	reachedEOF, streamErr := e.streams.finish()
	res.Complete = reachedEOF && !mayLoseOutput

	_, failed := errors.AsType[*ExitError](err)
	switch {
	case err != nil && !failed:
		err = errors.Join(cause, err)
	case cause != nil && !overMemory:
		err = cause
	case streamErr != nil:
		err = streamErr
	}
	e.result, e.err = res, err
}

// watch waits for the command to exit and returns nil. If the command must be
// ended first, watch returns the reason.
func (e *Execution) watch(ctx context.Context) error {
	events := e.child.events()
	var poll <-chan time.Time
	if e.maxMemory > 0 {
		poll = time.After(minMemoryPoll)
	}
	for {
		select {
		case <-events.exited:
			return nil
		case <-ctx.Done():
			if isClosed(events.exited) {
				return nil
			}
			return ctx.Err()
		case err := <-e.streams.failed:
			return err
		case sig := <-e.job.Signals:
			e.job.Forward(sig)
		case sig := <-events.stopped:
			e.job.HandleStop(sig)
		case <-poll:
			room := e.maxMemory - resident(e.child.tree())
			if room < 0 {
				return errOverMemory
			}
			poll = time.After(nextMemoryPoll(room))
		}
	}
}

// terminate gives a command that is still running the grace period to exit.
func (e *Execution) terminate(kills *killLog) {
	if e.grace == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), e.grace)
	defer cancel()
	e.child.terminate(ctx, kills, killScope{interrupted: true, tree: e.all})
}

// cleanUp ends the command's remaining processes within the deadline.
func (e *Execution) cleanUp(kills *killLog, scope killScope) {
	const termWait = 200 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), e.deadline)
	defer cancel()
	if !scope.interrupted && !e.noKill && e.grace > 0 {
		short, cancel := context.WithTimeout(ctx, min(termWait, e.grace))
		e.child.terminate(short, kills, scope)
		cancel()
	}
	e.child.kill(ctx, kills, scope)
	if e.streams.held() {
		within(ctx, func() {
			e.scanning()
			e.child.killHolders(ctx, kills, e.streams.readEnds())
		})
	}
	kills.waitForDeaths(ctx)
}
