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
}

func newJob(cmd *exec.Cmd, foreground bool) *job {
	j := new(job)
	if foreground {
		j.signals, j.sigpipe = make(chan os.Signal, 8), make(chan os.Signal, 1)
		catch(j.signals, passedOn()...)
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
