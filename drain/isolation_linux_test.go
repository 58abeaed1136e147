package drain

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
)

func TestIsolationContainsSignals(t *testing.T) {
	outside := fixtures.Owner(t)
	s := supervisor(t, NewIsolatedSupervisor)
	// Signals go out only once the command has proof that it is alone with its supervisor.
	const treeEmpty = `[ $PPID = 1 ] && [ "$(cat /proc/1/comm)" = drain ] && set -- /proc/[0-9]* && [ $# = 2 ] || exit 99; `
	first := s.server
	for script, code := range map[string]int{
		`sleep 60 & kill -9 -1; wait $!`:                  137,
		`for sig in $(seq 64); do kill -$sig $PPID; done`: 0,
		`kill -9 0`: 137,
	} {
		out, res, _ := capture(t.Context(), sh(treeEmpty+script), Under(s))
		assert.Equal(t, code, res.ExitCode, "%s: %s", script, out)
	}
	out, _, err := capture(t.Context(), sh(`id -u; grep CapPrm /proc/self/status`), Under(s))
	require.NoError(t, err)
	assert.Same(t, first, s.server)
	assert.True(t, strings.HasPrefix(out, fmt.Sprintln(os.Geteuid())), out)
	if os.Geteuid() != 0 {
		assert.Contains(t, out, "\t0000000000000000")
	}
	assert.Empty(t, outside.Signals())
	assert.True(t, outside.Alive())
}

func TestOfflineCommandsHaveOnlyTheirOwnLoopback(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	dial := func(s *Supervisor) string {
		script := fmt.Sprintf(": <>/dev/tcp/127.0.0.1/%d && echo connected", listener.Addr().(*net.TCPAddr).Port)
		cmd := exec.Command("bash", "-c", script)
		cmd.Env = []string{"LC_ALL=C"}
		out, _, _ := capture(t.Context(), cmd, Under(s))
		return out
	}
	assert.Equal(t, "connected\n", dial(supervisor(t, NewIsolatedSupervisor)))
	// If the interface were down, the network would be unreachable instead.
	assert.Contains(t, dial(supervisor(t, NewOfflineSupervisor)), "Connection refused")
	assert.Contains(t, dial(supervisor(t, func() (s *Supervisor, err error) {
		withoutCapability(t, unix.CAP_SYS_ADMIN, func() { s, err = NewOfflineSupervisor() })
		return s, err
	})), "Connection refused")
}

func TestOnlyOfflineCommandsSkipTimeWait(t *testing.T) {
	limit := func(s *Supervisor) string {
		out, _, err := capture(t.Context(), exec.Command("cat", "/proc/sys/net/ipv4/tcp_max_tw_buckets"), Under(s))
		require.NoError(t, err)
		return out
	}
	before := limit(supervisor(t, NewIsolatedSupervisor))
	assert.Equal(t, "0\n", limit(supervisor(t, NewOfflineSupervisor)))
	assert.Equal(t, before, limit(supervisor(t, NewIsolatedSupervisor)))
}

func TestIsolationNests(t *testing.T) {
	s := supervisor(t, NewIsolatedSupervisor)
	out, _, err := capture(t.Context(), rerun("^TestIsolationContainsSignals$"), Under(s))
	require.NoError(t, err, out)
	if os.Geteuid() == 0 && strings.Contains(out, "--- SKIP") {
		t.Skip("root without capabilities may not map its own id again")
	}
	assert.Contains(t, out, "--- PASS: TestIsolationContainsSignals")
}

func TestIsolationKeepsOnlyTheCapabilitiesThatTheCallerHas(t *testing.T) {
	const script = `id -u; id -g; grep ^Cap /proc/self/status; grep ' /proc ' /proc/self/mounts | tail -n 1; cut -d' ' -f5 /proc/1/stat`
	outside, err := sh(script).Output()
	require.NoError(t, err)
	inside := func(s *Supervisor) []string {
		out, _, err := capture(t.Context(), sh(script), Under(s))
		require.NoError(t, err, out)
		assert.Regexp(t, `nosuid,nodev,noexec.*\n1\n$`, out)
		return strings.Split(out, "\n")
	}
	want := strings.Split(string(outside), "\n")
	if s := supervisor(t, NewIsolatedSupervisor); exec.Command("unshare", "-pf", "--mount-proc", "true").Run() == nil {
		assert.Equal(t, want[:7], inside(s)[:7])
	}

	got := inside(supervisor(t, func() (s *Supervisor, err error) {
		withoutCapability(t, unix.CAP_SYS_ADMIN, func() { s, err = NewIsolatedSupervisor() })
		return s, err
	}))
	assert.Equal(t, want[:2], got[:2])
	for _, set := range got[2:7] {
		assert.Contains(t, set, "\t0000000000000000")
	}
}

func TestSupervisorThatCannotPrepareSaysWhy(t *testing.T) {
	verifyNoLeaks(t)
	if err := exec.Command("unshare", "-Upmf", "true").Run(); err != nil {
		t.Skip("no user namespace: ", err)
	}
	// With no user id mapped it has no capability, and so can mount nothing.
	_, err := spawn(pidNamespace, &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS})
	assert.ErrorIs(t, err, syscall.EINVAL, "it is not PID 1")
	_, err = spawn(pidNamespace, &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID})
	assert.ErrorIs(t, err, syscall.EPERM)
}

func TestIsolationKeepsItsMountsToItself(t *testing.T) {
	if !inOwnProcess(t, func(cmd *exec.Cmd) error {
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
		if err := cmd.Start(); err != nil {
			t.Skip("no mount namespace: ", err)
		}
		return cmd.Wait()
	}) {
		return
	}
	require.NoError(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""), "as systemd has it")
	before, err := os.ReadFile("/proc/self/mounts")
	require.NoError(t, err)
	supervisor(t, NewIsolatedSupervisor)
	after, err := os.ReadFile("/proc/self/mounts")
	require.NoError(t, err)
	assert.Equal(t, string(before), string(after))
}
