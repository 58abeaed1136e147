package jobcontrol

import (
	"io"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A watcher is a small process that joins the command's process group, to do
// two things that this process cannot do from outside the group.
//
// It reports Ctrl-C and Ctrl-\, which the terminal sends only to its foreground
// group. With [Command.KillOnExit], it also kills the group if this process dies.
type watcher struct {
	cmd   *exec.Cmd
	stdin io.Writer
	exit  chan syscall.Signal // receives the signal that ended the watcher, or 0
}

// watcherScript waits for a line on stdin. End of file means that the parent died.
const watcherScript = `trap '' HUP TERM USR1 USR2 TSTP TTIN TTOU; trap 'exit 130' INT; trap 'exit 131' QUIT
read line || [ -z "$1" ] || kill -s KILL 0`

// startWatcher keeps a watcher in the command's group, if the job needs one.
func (j *Job) startWatcher() {
	needed := j.command.KillOnExit || j.lent.Load() && j.Signals != nil
	if !needed || j.command.Group == 0 || j.stopWatcher != nil {
		return
	}
	stop, done := make(chan struct{}), make(chan struct{})
	j.stopWatcher = func() {
		close(stop)
		<-done
	}
	first := newWatcher(j.command)
	go func() {
		defer close(done)
		for w := first; w != nil; w = newWatcher(j.command) {
			select {
			case sig := <-w.exit:
				j.relay(sig)
				if sig == 0 {
					return
				}
			case <-stop:
				_, _ = io.WriteString(w.stdin, "\n")
				_ = w.cmd.Process.Signal(unix.SIGCONT)
				j.relay(<-w.exit)
				return
			}
		}
	}()
}

// newWatcher starts a watcher. It returns nil if the group is gone, or if the
// system has no /bin/sh.
func newWatcher(c Command) *watcher {
	cmd := &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"job-watcher", "-c", watcherScript, "job-watcher"},
		Env:         []string{},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: c.Group},
	}
	if c.KillOnExit {
		cmd.Args = append(cmd.Args, "kill")
	}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	w := &watcher{cmd: cmd, stdin: stdin, exit: make(chan syscall.Signal, 1)}
	go func() {
		var sig syscall.Signal
		if cmd.Wait() != nil && cmd.ProcessState != nil {
			// A signal that arrives before the script has set its traps kills the shell.
			status := cmd.ProcessState.Sys().(syscall.WaitStatus)
			sig = max(0, status.Signal(), syscall.Signal(status.ExitStatus()-128))
		}
		w.exit <- sig
	}()
	return w
}

// relay handles a signal that the watcher received. If sig came from the
// keyboard, relay sends it to this process's own group, which would have
// received it had the command not taken the terminal. That is how Ctrl-C ends a
// script that calls this program in a loop.
func (j *Job) relay(sig syscall.Signal) {
	bit := uint64(1) << sig
	forwarded := j.forwarded.And(^bit)&bit != 0
	fromKeyboard := (sig == unix.SIGINT || sig == unix.SIGQUIT) && j.lent.Load() && !forwarded
	if fromKeyboard && j.Signals != nil {
		// This process is in the group too, and must not forward the signal again.
		proc.WithAction(sig, proc.Ignore, func() { _ = unix.Kill(0, sig) })
	}
}
