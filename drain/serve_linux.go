package drain

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// A service is the state of the supervisor process itself. One thread both
// reaps and signals, so no PID is signaled after it has been reaped.
type service struct {
	conn    *conn[report, request]
	command int  // the command's PID, or 0 once it is reaped
	pidfd   int  // the command's pidfd, or -1 once it is reaped
	busy    bool // the parent is waiting for the command's final report
}

func serveIfAsked() {
	if len(os.Args) != 2 || os.Args[0] != supervisorName {
		return
	}
	// Capabilities and Pdeathsig belong to the thread that forks.
	runtime.LockOSThread()
	svc := &service{conn: newConn[report, request](os.Stdin)}
	errno, _ := errors.AsType[syscall.Errno](prepare(mode(os.Args[1])))
	svc.send(report{Event: ready, Errno: errno})
	if errno == 0 {
		svc.serve()
	}
	syscall.Exit(0) // os.Exit would run the program's coverage and race hooks.
}

// send sends a report. A failure means that the parent is gone, which serve
// notices.
func (svc *service) send(r report) { _ = svc.conn.send(r) }

func (svc *service) serve() {
	for {
		for svc.busy && !svc.awaitRequest() {
			svc.reap(false)
		}
		req, err := svc.conn.receive()
		switch {
		case err != nil:
			svc.killTree(killTreeRequest{Within: DefaultDeadline})
			return
		case req.Start != nil:
			pid, err := svc.fork(req.Start)
			errno, _ := errors.AsType[syscall.Errno](err)
			svc.command = pid
			svc.busy = err == nil
			svc.send(report{Event: started, PID: pid, Errno: errno})
		case req.KillTree != nil && svc.busy:
			r := svc.killTree(*req.KillTree)
			svc.send(r)
			if !r.TreeEmpty {
				return // Exiting is the only way to stop being the survivors' parent.
			}
		case req.Resume != nil:
			svc.resume(req.Resume.Foreground)
		default:
			signalGroup(svc.command, req.Signal)
		}
	}
}

// awaitRequest returns true when there is a request to read, and false when
// there may be a child to reap. Orphans are reaped as soon as they die, because
// the command may be waiting for one to disappear.
func (svc *service) awaitRequest() bool {
	// SIGCHLD interrupts the wait, unless it arrived just before the wait began.
	//mutate:ignore any short wait will do
	const atMostMilliseconds = 200
	if svc.conn.unread.Buffered() > 0 {
		return true
	}
	fds := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}, {Fd: int32(svc.pidfd), Events: unix.POLLIN}}
	_, _ = unix.Poll(fds, atMostMilliseconds)
	return fds[0].Revents != 0
}

func (svc *service) fork(req *startRequest) (int, error) {
	fds := svc.conn.incoming
	svc.conn.incoming = nil
	for _, fd := range fds {
		defer unix.Close(fd)
	}
	files := make([]uintptr, len(req.Open))
	for i, open := range req.Open {
		switch {
		case !open:
			files[i] = ^uintptr(0)
		case len(fds) == 0:
			return 0, unix.EMFILE // The kernel drops descriptors when this process has too many.
		default:
			files[i] = uintptr(fds[0])
			fds = fds[1:]
		}
	}
	attr := &syscall.SysProcAttr{Setsid: req.Setsid, Setpgid: !req.Setsid, Pdeathsig: unix.SIGKILL, PidFD: &svc.pidfd}
	if req.Foreground {
		tty, err := jobcontrol.OpenTerminal()
		if err != nil {
			return 0, err
		}
		defer unix.Close(tty)
		attr.Foreground = true
		attr.Ctty = tty
	}
	return syscall.ForkExec(req.Path, req.Args, &syscall.ProcAttr{Dir: req.Dir, Env: req.Env, Files: files, Sys: attr})
}

func (svc *service) resume(foreground bool) {
	if foreground {
		jobcontrol.SetForeground(svc.command)
	}
	signalGroup(svc.command, unix.SIGCONT)
}

// reap reaps every dead child, and reports whether no child is left. A
// subreaper without children has no descendants, so a command that leaves
// nothing needs no scan.
func (svc *service) reap(killing bool) (treeEmpty bool) {
	var exit *Result
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED|unix.WALL, &usage)
		if pid <= 0 {
			//mutate:ignore error: the kernel's errors come unwrapped
			treeEmpty = errors.Is(err, unix.ECHILD)
			break
		}
		switch {
		case pid != svc.command:
		case status.Stopped():
			svc.send(report{Event: stopped, Stop: status.StopSignal()})
		default:
			exit = new(exited(status))
			svc.command = 0
			exit.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
			exit.PeakMemory = int64(usage.Maxrss) << 10 //nolint:unconvert // 32 bits on some machines
		}
	}
	if exit != nil {
		unix.Close(svc.pidfd)
		svc.pidfd = -1
		svc.busy = !treeEmpty || killing
		svc.send(report{Event: ended, Result: *exit, TreeEmpty: !svc.busy})
	}
	return treeEmpty
}

// killTree kills every descendant.
func (svc *service) killTree(req killTreeRequest) report {
	r := report{Event: treeKilled}
	command := svc.command
	seen := make(map[identity]bool)
	deadline := time.Now().Add(req.Within)
	wait := 50 * time.Microsecond //mutate:ignore any short pause will do
	for !svc.reap(true) {
		below := proc.Descendants(os.Getpid())
		if req.NoKill || len(seen) > 0 && time.Now().After(deadline) {
			r.Result.Killed, r.Result.Left = partition(r.Result.Killed, below, req.NoKill)
			return r
		}
		for _, s := range below {
			id := identity{s.PID, s.StartTicks}
			if !seen[id] && s.PID != command && !s.Dead() {
				r.Result.Killed = append(r.Result.Killed, Process{s.PID, s.Command, isDescendant})
				r.Unfinished = r.Unfinished || looksUnfinished(s)
			}
			seen[id] = true
		}
		killChildren(below)
		time.Sleep(wait)                       //mutate:ignore it only spares the processor
		wait = min(2*wait, 5*time.Millisecond) //mutate:ignore any short pause will do
	}
	svc.busy = false
	r.TreeEmpty = true
	return r
}

// looksUnfinished reports whether a process is running or may be a filter. It is
// a rough substitute for a sample, which would delay the kill.
func looksUnfinished(s proc.Stat) bool {
	return s.State == proc.Running || proc.Pipe(proc.FileName(s.PID, 0)).Unnamed()
}

// partition splits the signaled processes into those that died and those that
// are still alive.
func partition(signalled []Process, below []proc.Stat, spared bool) (killed, left []Process) {
	reason := survived
	alive := make(map[int]bool)
	if spared {
		reason = isDescendant
	}
	for _, s := range below {
		alive[s.PID] = !s.Dead()
		if alive[s.PID] {
			left = append(left, Process{s.PID, s.Command, reason})
		}
	}
	for _, p := range signalled {
		if !alive[p.PID] {
			killed = append(killed, p)
		}
	}
	return killed, left
}

// killChildren kills this process's children, whose PIDs cannot be reused until
// it reaps them. Their children then become its children.
func killChildren(below []proc.Stat) {
	self := os.Getpid()
	if self == 1 {
		_ = unix.Kill(-1, unix.SIGKILL) // This kills every other process in the namespace.
		return
	}
	session, _ := unix.Getsid(0)
	for _, s := range below {
		if s.Parent != self {
			continue
		}
		// A process cannot escape a signal to its group by forking. A group has only
		// descendants in it if a descendant created the group or its session.
		if s.Group == s.PID || s.Session != session {
			signalGroup(s.Group, unix.SIGKILL)
		}
		_ = unix.Kill(s.PID, unix.SIGKILL)
	}
}
