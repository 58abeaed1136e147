package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/probes"
)

// waitDelay is how long the comparison runners wait for EOF after the command
// has exited. It equals drain's default grace period.
const waitDelay = time.Second

// Drain returns package drain as a runner, with its default options.
func Drain() probes.Target {
	return probes.Target{Name: "drain", Doc: "this module's runner: drain.Run", Run: runDrain}
}

// execTarget returns os/exec as a runner, with a WaitDelay so that it does not hang.
func execTarget() probes.Target {
	return probes.Target{Name: "exec", Doc: "a runner that uses os/exec with WaitDelay", Run: runExec}
}

// killpgTarget returns a runner that kills the command's process group when the
// command has exited, and then waits a little for EOF.
func killpgTarget() probes.Target {
	return probes.Target{Name: "killpg", Doc: "a runner that kills the command's process group", Run: runKillpg}
}

func runDrain(ctx context.Context, job probes.Job) (string, error) {
	cmd := exec.Command(job.Command[0], job.Command[1:]...)
	cmd.Stdout = job.Stdout
	res, err := drain.Run(ctx, cmd)
	if err != nil {
		return splitRunError(err)
	}
	return fmt.Sprintf("complete=%t killed=%d left=%d", res.Complete, len(res.Killed), len(res.Left)), nil
}

func runExec(ctx context.Context, job probes.Job) (string, error) {
	cmd := exec.CommandContext(ctx, job.Command[0], job.Command[1:]...)
	cmd.Stdout = job.Stdout
	cmd.WaitDelay = waitDelay
	return splitRunError(cmd.Run())
}

// splitRunError returns an error about the command as text to be logged, and
// any other error as a failure of the runner.
func splitRunError(err error) (said string, _ error) {
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		return err.Error(), nil
	}
	return "", err
}

func runKillpg(ctx context.Context, job probes.Job) (string, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	cmd := exec.CommandContext(ctx, job.Command[0], job.Command[1:]...)
	cmd.Stdout = w
	killGroup, err := startGroup(cmd)
	w.Close()
	if err != nil {
		return "", err
	}
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(job.Stdout, r)
		copied <- err
	}()
	waitErr := cmd.Wait()
	killGroup()
	// Wait in steps, so that one long stall of this process does not use up the time.
	const steps = 100
	for step := 0; step < steps && len(copied) == 0; step++ {
		time.Sleep(waitDelay / steps)
	}
	r.Close()
	if err = <-copied; errors.Is(err, os.ErrClosed) {
		return "no EOF came, so the pipe was closed", nil
	}
	return splitRunError(errors.Join(waitErr, err))
}
