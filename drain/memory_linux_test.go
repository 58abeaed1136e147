package drain

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

func TestMaxMemory(t *testing.T) {
	// dd keeps its block while no one reads it. Each of two stays below the cap.
	const hog = `dd if=/dev/zero bs=16M count=1 | sleep $1`
	eachMode(t, func(t *testing.T, way Option) {
		res, err := Run(timeoutContext(t), sh(hog+` & setsid sh -c '`+hog+`' sh $1; wait`, "20"), way, MaxMemory(32<<20))
		require.ErrorAs(t, err, new(*ExitError))
		assert.True(t, res.OverMemory)
		assert.Equal(t, syscall.SIGKILL, res.Signal)
	})
	res, err := Run(t.Context(), sh(hog, "0.03"), MaxMemory(32<<20))
	require.NoError(t, err)
	assert.False(t, res.OverMemory)
}

func TestNextMemoryPoll(t *testing.T) {
	for room, want := range map[int64]time.Duration{0: minMemoryPoll, 200 << 20: 50 * time.Millisecond, 1<<63 - 1: maxMemoryPoll} {
		assert.Equal(t, want, nextMemoryPoll(room))
	}
}

func TestForkedPagesCountOnce(t *testing.T) {
	assert.EqualValues(t, 100+7+30, resident([]proc.Stat{
		{PID: 1, Resident: 100},
		{PID: 2, Parent: 1, Resident: 107, Forked: true},
		{PID: 3, Parent: 1, Resident: 90, Forked: true},
		{PID: 4, Parent: 1, Resident: 30},
	}))
	assert.Empty(t, family(fixtures.DeadPID(t)))
}

func TestPeakMemoryIsNotTheParents(t *testing.T) {
	const size = 48 << 20
	ballast, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
	require.NoError(t, err)
	defer syscall.Munmap(ballast) //nolint:errcheck // it is mapped
	eachMode(t, func(t *testing.T, way Option) {
		cmd := exec.Command("true")
		res, err := Run(t.Context(), cmd, way)
		require.NoError(t, err)
		assert.Less(t, res.PeakMemory, int64(size))
		if cmd.Process != nil {
			assert.Zero(t, res.PeakMemory)
		}
	})
}

func TestUsage(t *testing.T) {
	var self syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &self))
	size := (int64(self.Maxrss) + 16<<10) << 10 //nolint:unconvert // 32 bits on some machines
	for _, way := range []Option{shortGrace, All()} {
		// Nearly all of this is the system's time.
		res, err := Run(t.Context(), exec.Command("dd", "if=/dev/zero", "of=/dev/null", "count=1", fmt.Sprint("bs=", size)), way)
		require.NoError(t, err)
		assert.InDelta(t, size, res.PeakMemory, float64(size/4))
		assert.Positive(t, res.CPU)
	}
}
