package jobcontrol

import (
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// terminal is this process's controlling terminal, which the command may borrow.
type terminal struct {
	present bool
	tty     int
	wanted  bool        // the command gets the terminal whenever this process is in the foreground
	lent    atomic.Bool // the command has the terminal
}

// OpenTerminal returns a descriptor for the controlling terminal.
func OpenTerminal() (int, error) { return unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0) }

// SetForeground makes group the foreground group of the controlling terminal, if
// there is one. It also works when this process is in the background.
func SetForeground(group int) {
	if tty, err := OpenTerminal(); err == nil {
		setForeground(tty, group)
		unix.Close(tty)
	}
}

func setForeground(tty, group int) {
	proc.WithSignalMask(unix.SIG_BLOCK, unix.SIGTTOU, func() {
		_ = unix.IoctlSetPointerInt(tty, unix.TIOCSPGRP, group)
	})
}

func (j *Job) openTerminal(cmd *exec.Cmd) {
	// A group outside this PID namespace has no ID here, so it could not get the terminal back.
	if unix.Getpgrp() == 0 {
		return
	}
	tty, err := OpenTerminal()
	if err != nil {
		return
	}
	// In a pipeline or under go test, other processes may be using the terminal.
	// There the command gets it only after being stopped for trying to use it.
	stdin, _ := cmd.Stdin.(*os.File)
	stdout, _ := cmd.Stdout.(*os.File)
	info, err := stdout.Stat()
	piped := err == nil && info.Mode()&fs.ModeNamedPipe != 0
	j.terminal = terminal{present: true, tty: tty, wanted: IsTerminal(stdin) && !piped}
	if j.Signals != nil {
		Catch(j.Signals, unix.SIGTSTP)
	}
}

func (j *Job) closeTerminal() {
	if j.present {
		unix.Close(j.tty)
	}
}

// LendAtStart reports whether the caller must put the command in the foreground
// as it starts, and returns the terminal's descriptor for that purpose.
func (j *Job) LendAtStart() (tty int, ok bool) { return j.tty, j.lendIfWanted() }

func (j *Job) lendIfWanted() bool {
	j.lent.Store(j.wanted && j.inForeground())
	return j.lent.Load()
}

func (j *Job) inForeground() bool {
	group, _ := unix.IoctlGetUint32(j.tty, unix.TIOCGPGRP) // On failure this is 0, which is no group.
	return int(group) == unix.Getpgrp()
}

// Reclaim takes the terminal back from the command.
func (j *Job) Reclaim() {
	if j.lent.Swap(false) {
		setForeground(j.tty, unix.Getpgrp())
	}
}

// HandleStop responds to the command being stopped by sig. If the command tried
// to use the terminal, HandleStop lends it. Otherwise this process stops too,
// and resumes the command when a shell continues this process.
func (j *Job) HandleStop(sig syscall.Signal) {
	if !j.present || sig == unix.SIGSTOP && !j.lent.Load() {
		return
	}
	needsTerminal := sig == unix.SIGTTIN || sig == unix.SIGTTOU
	if needsTerminal {
		j.wanted = true
	} else {
		sig = unix.SIGTSTP
	}
	if !needsTerminal || !j.inForeground() {
		j.Reclaim()
		suspend(sig)
	}
	lent := j.lendIfWanted()
	//mutate:ignore logic: an extra pause only costs time
	if needsTerminal && !lent {
		// The command will stop again at once. Without a shell, suspend does not block.
		time.Sleep(100 * time.Millisecond) //mutate:ignore it only saves processor time
	}
	j.startWatcher()
	j.command.Resume(lent)
}

// AllowWrites calls f, which may write to the terminal while the command has it.
// With stty tostop, such a write would otherwise stop this process.
func (j *Job) AllowWrites(f func()) {
	if j.present {
		proc.WithSignalMask(unix.SIG_BLOCK, unix.SIGTTOU, f)
	} else {
		f()
	}
}

// suspend stops this process's group as the terminal would, and returns when
// the group is continued. Unlike SIGSTOP, sig has no effect on a group that has
// no shell to continue it.
func suspend(sig syscall.Signal) {
	proc.WithAction(sig, proc.Default, func() {
		// The signal to the group may reach another thread late. The signal to this
		// thread stops it as soon as it is unblocked, unless SIGCONT has discarded it.
		proc.WithSignalMask(unix.SIG_BLOCK, sig, func() {
			_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
			_ = unix.Kill(0, sig)
		})
	})
}
