package drain

import (
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// terminal is our controlling terminal, which the command may borrow.
type terminal struct {
	present bool
	tty     int
	wanted  bool // the command should have it whenever we could
	lent    bool
}

func openTTY() (int, error) { return unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0) }

func (j *job) openTerminal(cmd *exec.Cmd) {
	// A group that lies outside our PID namespace has no id to come back to.
	if unix.Getpgrp() == 0 {
		return
	}
	tty, err := openTTY()
	if err != nil {
		return
	}
	// In a pipeline or under go test the terminal is not ours alone. There the
	// command gets it only once it has been stopped for using it.
	stdin, _ := cmd.Stdin.(*os.File)
	stdout, _ := cmd.Stdout.(*os.File)
	info, err := stdout.Stat()
	piped := err == nil && info.Mode()&fs.ModeNamedPipe != 0
	j.terminal = terminal{present: true, tty: tty, wanted: isTerminal(stdin) && !piped}
	if j.signals != nil {
		catch(j.signals, unix.SIGTSTP)
	}
}

func (j *job) closeTerminal() {
	if j.present {
		unix.Close(j.tty)
	}
}

// lendAtStart reports whether the command is to take the terminal as it starts.
func (j *job) lendAtStart() bool {
	j.lent = j.wanted && j.inForeground()
	return j.lent
}

func (j *job) inForeground() bool {
	group, _ := unix.IoctlGetUint32(j.tty, unix.TIOCGPGRP) // 0 on failure, which is not our group
	return int(group) == unix.Getpgrp()
}

// reclaim takes the terminal back.
func (j *job) reclaim() {
	if j.lent {
		giveTerminal(j.tty, unix.Getpgrp())
		j.lent = false
	}
}

// mirror answers a stop of the command: by giving it the terminal that it
// asked for, or by stopping too until the shell continues us.
func (j *job) handleStop(c child, sig syscall.Signal) {
	if !j.present || sig == unix.SIGSTOP && !j.lent {
		return
	}
	asked := sig == unix.SIGTTIN || sig == unix.SIGTTOU
	if asked {
		j.wanted = true
	} else {
		sig = unix.SIGTSTP
	}
	if !asked || !j.inForeground() {
		j.reclaim()
		suspend(sig)
	}
	j.lent = j.wanted && j.inForeground()
	//mutate:ignore logic: a pause too many only costs time
	if asked && !j.lent {
		// It will ask again, and without a shell nothing has slowed us.
		time.Sleep(100 * time.Millisecond) //mutate:ignore it only spares the processor
	}
	j.startWatcher()
	c.resume(j.lent)
}

// asForeground runs f, which may write to the terminal while the command has
// it. Under stty tostop that would stop us.
func (j *job) asForeground(f func()) {
	if j.present {
		blocking(unix.SIGTTOU, f)
	} else {
		f()
	}
}

// giveTerminal makes group the foreground group, from the background too.
func giveTerminal(tty, group int) {
	blocking(unix.SIGTTOU, func() { _ = unix.IoctlSetPointerInt(tty, unix.TIOCSPGRP, group) })
}
