package drain

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// A job is what a shell does for a command in another process group: it passes
// on signals, and shares the terminal.
type job struct {
	terminal
	signals chan os.Signal // nil unless signals are passed on
	sigpipe chan os.Signal

	group       int  // the command's process group, or 0 if a watcher cannot join it
	killOnExit  bool // the watcher kills the group if this process dies
	watcher     watcher
	watcherExit <-chan syscall.Signal   // receives the signal that ended the watcher; nil without a watcher
	forwarded   map[syscall.Signal]bool // signals that reach the watcher from this process
}

// forward sends the command a signal that this process received.
func (j *job) forward(c child, sig syscall.Signal) {
	if j.watcherExit != nil {
		j.forwarded[sig] = true
	}
	c.signal(sig)
}

func newJob(cmd *exec.Cmd, foreground bool) *job {
	j := &job{forwarded: make(map[syscall.Signal]bool)}
	if foreground {
		j.signals, j.sigpipe = make(chan os.Signal, 8), make(chan os.Signal, 1)
		catch(j.signals, forwardedSignals()...)
		catch(j.sigpipe, syscall.SIGPIPE)
	}
	if stdin, _ := cmd.Stdin.(*os.File); foreground || isTerminal(stdin) {
		j.openTerminal(cmd)
	}
	return j
}

// catch relays those signals that are not ignored. One that is, as under
// nohup, must stay ignored for the command to inherit that.
func catch(c chan<- os.Signal, signals ...os.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
}

// detach ends the job's part once the command is gone, so that a signal can
// end this process while it waits for a sink.
func (j *job) detach() {
	j.reclaim()
	signal.Stop(j.signals)
}

func (j *job) close() {
	j.detach()
	j.closeTerminal()
	signal.Stop(j.sigpipe)
}
