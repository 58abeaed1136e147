package platform_test

import (
	"context"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/proc"
)

var detached = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}

func init() {
	programs["drain"] = func(args []string) {
		_, err := drain.Run(context.Background(), program(args...))
		must(err)
	}
}

func TestJobEndsWithItsOwner(t *testing.T) {
	other, file := bystander(t), pidFile(t)
	owner := program("drain", "orphan", file)
	require.NoError(t, owner.Start())
	orphan := sleeper(t, file)
	require.True(t, alive(orphan))
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	eventually(t, "the orphan dies", func() bool { return !alive(orphan) })
	assert.True(t, alive(other))
}

func TestJobNamesWhatItKills(t *testing.T) {
	file := pidFile(t)
	res, err := drain.Run(t.Context(), program("leave", file, "daemon"), drain.All())
	require.NoError(t, err)
	pid := sleeper(t, file).PID
	i := slices.IndexFunc(res.Killed, func(p drain.Process) bool { return p.PID == pid })
	require.GreaterOrEqual(t, i, 0, res.Killed)
	assert.Equal(t, "platform.test.exe", res.Killed[i].Command)
}

func TestJobOfAKeeperHoldsADaemonAndEndsWithTheKeeper(t *testing.T) {
	b, _ := openBoard(t)
	file := pidFile(t)
	_, err := b.Exec(t.Context(), "t", program("leave", file, "daemon"), board.ExecOptions{})
	require.NoError(t, err)
	daemon := sleeper(t, file)
	assert.True(t, held(t, b, 0))

	keepers, _ := proc.Search(0, func(s proc.Stat) bool {
		return slices.ContainsFunc(proc.Descendants(s.PID), func(d proc.Stat) bool { return d.PID == daemon.PID })
	})
	require.Len(t, keepers, 1)
	kill(t, keepers[0])
	assert.False(t, held(t, b, patience))
	eventually(t, "the daemon dies", func() bool { return !alive(daemon) })
}
