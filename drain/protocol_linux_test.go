package drain

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// These tests act as one end of the connection, to cause situations that
// otherwise depend on timing or on a stuck process.

func socketPair(t *testing.T) (ours, theirs *os.File) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	require.NoError(t, err)
	ours, theirs = os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	require.NoError(t, errors.Join(ours.SetDeadline(time.Now().Add(defaultTimeout)), theirs.SetDeadline(time.Now().Add(defaultTimeout))))
	t.Cleanup(func() { ours.Close(); theirs.Close() })
	return ours, theirs
}

func TestConn(t *testing.T) {
	ours, theirs := socketPair(t)
	parent, service := newConn[request, report](ours), newConn[report, request](theirs)
	long := request{Start: &startRequest{Path: strings.Repeat("0123456789", 100_000)}}
	sent := make(chan error, 1)
	go func() { sent <- parent.send(long, unix.Stdin) }()
	got, err := service.receive()
	require.NoError(t, errors.Join(err, <-sent))
	assert.True(t, long.Start.Path == got.Start.Path)
	require.Len(t, service.incoming, 1)
	unix.Close(service.incoming[0])

	ours.Close()
	eventually(t, "no child has it between fork and exec", func() bool { return !hasWriter(theirs) })
	assert.ErrorIs(t, service.send(report{}), syscall.EPIPE)
	for socket, eof := range map[*socket]bool{&service.socket: true, &parent.socket: false} {
		n, err := socket.Read(make([]byte, 1))
		assert.Zero(t, n)
		assert.Error(t, err)
		assert.Equal(t, eof, errors.Is(err, io.EOF))
	}
}

func TestInterruptedCallIsRepeated(t *testing.T) {
	errs := []error{unix.EINTR, os.NewSyscallError("poll", unix.EINTR), unix.EBADF}
	assert.Equal(t, unix.EBADF, restart(func() (err error) {
		err, errs = errs[0], errs[1:]
		return err
	}))
}

// A supervisorClient talks to a real supervisor.
type supervisorClient struct {
	*testing.T
	*server
}

func newSupervisorClient(t *testing.T) supervisorClient {
	s, err := startServer(isolation{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.stop() })
	require.NoError(t, s.socket.SetDeadline(time.Now().Add(defaultTimeout)))
	return supervisorClient{t, s}
}

func (k supervisorClient) send(o request, fds ...int) { require.NoError(k, k.conn.send(o, fds...)) }

func (k supervisorClient) receive(want event) report {
	k.Helper()
	r, err := k.conn.receive()
	require.NoError(k, err)
	require.Equal(k, want, r.Event, "%+v", r)
	return r
}

// run starts a script, which can read from descriptor 3 until the test ends.
// It returns once the script has printed something.
func (k supervisorClient) run(script string) (pid int) {
	in, _ := pipe(k.T)
	out, w := pipe(k.T)
	o := &startRequest{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(), Open: []bool{true, true, true, true}}
	k.send(request{Start: o}, int(in.Fd()), int(w.Fd()), int(w.Fd()), int(in.Fd()))
	pid = k.receive(started).PID
	w.Close()
	_, err := out.Read(make([]byte, 1))
	require.NoError(k, err)
	return pid
}

func TestSupervisorReportsAFailedStart(t *testing.T) {
	k := newSupervisorClient(t)
	k.send(request{KillTree: &killTreeRequest{}}) // No command is running, so this gets no reply.
	k.send(request{Start: &startRequest{Path: "/bin/true", Open: []bool{true}}})
	assert.Equal(t, report{Event: started, Errno: unix.EMFILE}, k.receive(started))
	if tty, err := jobcontrol.OpenTerminal(); err == nil {
		unix.Close(tty)
		return
	}
	k.send(request{Start: &startRequest{Path: "/bin/true", Foreground: true}})
	r := k.receive(started)
	assert.Zero(t, r.PID)
	assert.Contains(t, []syscall.Errno{unix.ENXIO, unix.ENOENT}, r.Errno)
}

func TestSupervisorHandlesBufferedRequests(t *testing.T) {
	k := newSupervisorClient(t)
	k.run(`echo; kill -STOP $$; read _`)
	assert.Equal(t, unix.SIGSTOP, k.receive(stopped).Stop)
	require.NoError(t, k.cmd.Process.Signal(unix.SIGSTOP))
	waitid(k.cmd.Process.Pid, unix.WSTOPPED)
	k.send(request{Resume: &resumeRequest{}})
	k.send(request{Signal: unix.SIGTERM})
	k.sendContinue()
	r := k.receive(ended)
	assert.Equal(t, unix.SIGTERM, r.Result.Signal)
	assert.True(t, r.TreeEmpty)
}

func TestKillTreeNamesEachLiveDescendantOnce(t *testing.T) {
	k := newSupervisorClient(t)
	// Each nested session takes another round to kill. The last process has a zombie
	// child.
	pid := k.run(`setsid sh -c 'setsid sh -c "echo; sleep 60 & exec sleep 60" & read _ <&3' & read _`)
	var tree []proc.Stat
	eventually(t, "both sleep", func() bool { tree = family(pid); return len(tree) == 4 && tree[2].Command == "sleep" })
	require.NoError(t, unix.Kill(tree[3].PID, unix.SIGKILL))
	eventually(t, "a zombie", func() bool { return !alive(tree[3].PID) })
	k.send(request{KillTree: &killTreeRequest{Within: defaultTimeout}})
	assert.False(t, k.receive(ended).TreeEmpty)
	r := k.receive(treeKilled)
	assert.True(t, r.TreeEmpty)
	assert.Equal(t, []Process{{tree[1].PID, "sh", isDescendant}, {tree[2].PID, "sleep", isDescendant}}, r.Result.Killed)

	k.send(request{KillTree: &killTreeRequest{}}) // No command is running, so this gets no reply.
	pid = k.run(`echo; read _`)
	k.send(request{KillTree: &killTreeRequest{}})
	eventually(t, "even with no time, it strikes once", func() bool { return !alive(pid) })
}

func TestKillTreeReportsSurvivors(t *testing.T) {
	prefix := asNobody(t)
	var k supervisorClient
	withoutCapability(t, unix.CAP_KILL, func() { k = newSupervisorClient(t) })
	pid := k.run(`exec ` + prefix + `sh -c 'echo; read _'`)
	k.send(request{KillTree: &killTreeRequest{Within: time.Millisecond}})
	r := k.receive(treeKilled)
	assert.False(t, r.TreeEmpty)
	assert.Equal(t, []Process{{pid, "sh", survived}}, r.Result.Left)
	_, err := k.conn.receive()
	assert.ErrorIs(t, err, io.EOF, "it exits, to let go of the survivor")
}

func TestPartition(t *testing.T) {
	killed, left := partition([]Process{{PID: 1}, {PID: 2}, {PID: 3}}, []proc.Stat{{PID: 2, State: proc.Zombie}, {PID: 3}, {PID: 4}}, false)
	assert.Equal(t, []int{1, 2}, pids(killed))
	assert.Equal(t, []Process{{3, "", survived}, {4, "", survived}}, left)
}

func TestKillChildrenKillsOnlyGroupsOfDescendants(t *testing.T) {
	if !inOwnProcess(t, isolated(t)) {
		return
	}
	self := stat(t, os.Getpid())
	bystander := fixtures.Owner(t)
	signalGroup(1, unix.SIGTERM) // The kernel would take this to mean every process.
	for name, c := range map[string]struct {
		leads, otherSession, grandchild bool
		groupDies                       bool
	}{
		"one that the child made":       {leads: true, groupDies: true},
		"one in a descendant's session": {otherSession: true, groupDies: true},
		"one that it only joined":       {},
		"a grandchild's":                {leads: true, grandchild: true},
	} {
		leader := fixtures.Owner(t)
		cmd := exec.Command("sleep", "60")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.PID}
		target, other := background(t, cmd), stat(t, leader.PID)
		if c.leads {
			target, other = other, target
		}
		if c.otherSession {
			target.Session = self.Session + 1
		}
		if c.grandchild {
			target.Parent = bystander.PID
		}
		killChildren([]proc.Stat{{PID: bystander.PID, Group: bystander.PID}, target})
		assert.Equal(t, c.groupDies, !leader.Alive(), name)
		assert.True(t, bystander.Alive(), name)
		if !c.grandchild {
			eventually(t, name, func() bool { return !alive(target.PID) && alive(other.PID) != c.groupDies })
		}
	}
}

// fakeSupervisor returns a Supervisor whose process is script, and whose
// reports come from answer. It closes the connection when answer returns.
func fakeSupervisor(t *testing.T, script string, answer func(receive func() request, send func(report))) *Supervisor {
	ours, theirs := socketPair(t)
	s := &server{cmd: sh(script), socket: ours, conn: newConn[request, report](ours)}
	require.NoError(t, s.cmd.Start())
	s.stop = sync.OnceValue(s.shutDown)
	var answering sync.WaitGroup
	answering.Go(func() {
		defer theirs.Close()
		w := newConn[report, request](theirs)
		answer(func() request {
			o, _ := w.receive()
			for _, fd := range w.incoming {
				unix.Close(fd)
			}
			w.incoming = nil
			return o
		}, func(r report) { assert.NoError(t, w.send(r)) })
	})
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.stop()
		answering.Wait()
	})
	return &Supervisor{busy: make(chan struct{}, 1), server: s}
}

func TestSupervisorHangsUpAtTheStart(t *testing.T) {
	s := fakeSupervisor(t, "true", func(receive func() request, _ func(report)) { receive() })
	_, err := Run(t.Context(), sh("true"), Under(s))
	assert.ErrorIs(t, err, io.EOF)
	assert.False(t, s.server.usable())
}

func TestSupervisorReportsASurvivingCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	left := []Process{{7, "stuck", survived}}
	s := fakeSupervisor(t, "true", func(receive func() request, send func(report)) {
		receive()
		cancel()
		send(report{Event: started, PID: 7})
		assert.Equal(t, request{KillTree: &killTreeRequest{Within: 5 * time.Second}}, receive())
		send(report{Event: treeKilled, Result: Result{Left: left}})
		receive()
	})
	res, err := Run(ctx, sh("true"), Under(s))
	assert.ErrorIs(t, err, errUnkillable)
	assert.Equal(t, Result{ExitCode: -1, Complete: true, Left: left}, res)
	assert.False(t, s.server.usable())
}

func TestSupervisorThatDoesNotAnswerIsKilled(t *testing.T) {
	ctx := timeoutContext(t)
	s := fakeSupervisor(t, "exec sleep 5", func(receive func() request, send func(report)) {
		receive()
		send(report{Event: started, PID: 7})
		send(report{Event: ended, Result: Result{ExitCode: 3}})
		receive()
		receive()
	})
	res, err := Run(t.Context(), sh("true"), Under(s), Deadline(10*time.Millisecond))
	assert.EqualError(t, err, "the supervisor died: signal: killed")
	assert.Equal(t, 3, res.ExitCode)
	assert.NoError(t, ctx.Err())
}
