package drain

import (
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A watcher is a small process that joins the command's process group, to do
// two things that this process cannot do from outside the group.
//
// It reports Ctrl-C and Ctrl-\, which the terminal sends only to its foreground
// group. With [KillOnExit], it also kills the group if this process dies.
type watcher struct {
	process *os.Process
	stdin   io.WriteCloser
}

// watcherScript waits for a line on stdin. End of file means that the parent died.
const watcherScript = `trap '' HUP TERM USR1 USR2 TSTP TTIN TTOU; trap 'exit 130' INT; trap 'exit 131' QUIT
read line || [ -z "$1" ] || kill -s KILL 0`

// startWatcher starts a watcher in the command's group, if the job needs one
// and has none. Where /bin/sh cannot be started, the job does without.
func (j *job) startWatcher() {
	needed := j.killOnExit || j.lent && j.signals != nil
	if !needed || j.group == 0 || j.watcherExit != nil {
		return
	}
	cmd := &exec.Cmd{
		Path:        "/bin/sh",
		Args:        []string{"drain-watcher", "-c", watcherScript, "drain-watcher"},
		Env:         []string{},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pgid: j.group},
	}
	if j.killOnExit {
		cmd.Args = append(cmd.Args, "kill")
	}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	exit := make(chan syscall.Signal, 1)
	j.watcher = watcher{cmd.Process, stdin}
	j.watcherExit = exit
	go func() {
		res, _ := waitCmd(cmd)
		exit <- syscall.Signal(max(0, res.ExitCode-128))
	}()
}

// stopWatcher ends the watcher, and relays a signal that it has just received.
func (j *job) stopWatcher() {
	if j.watcherExit == nil {
		return
	}
	_, _ = io.WriteString(j.watcher.stdin, "\n")
	_ = j.watcher.process.Signal(unix.SIGCONT)
	j.watcherExited(<-j.watcherExit)
}

// watcherExited handles the exit of the watcher, which received sig.
//
// If sig came from the keyboard, watcherExited sends it to this process's own
// group, which would have received it had the command not taken the terminal.
// That is how Ctrl-C ends a script that calls this program in a loop.
func (j *job) watcherExited(sig syscall.Signal) {
	j.watcherExit = nil
	forwarded := j.forwarded[sig]
	delete(j.forwarded, sig)
	if forwarded || !j.lent || j.signals == nil || sig != unix.SIGINT && sig != unix.SIGQUIT {
		return
	}
	// This process is in the group too, and must not forward the signal again.
	proc.WithAction(sig, proc.Ignore, func() { _ = unix.Kill(0, sig) })
}
