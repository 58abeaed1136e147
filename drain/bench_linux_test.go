package drain

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// compareWithExec runs a command alternately under os/exec and drain, so that a
// busy machine slows both equally, and reports the median times.
func compareWithExec(b *testing.B, args []string, opts ...Option) {
	sink := new(writerFunc(func(p []byte) (int, error) { return len(p), nil }))
	runs := []func(*exec.Cmd) error{
		(*exec.Cmd).Run,
		func(cmd *exec.Cmd) error { _, err := Run(b.Context(), cmd, opts...); return err },
	}
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range runs {
			cmd := exec.Command(args[0], args[1:]...)
			cmd.Stdout, cmd.Stderr = sink, sink
			began := time.Now()
			require.NoError(b, run(cmd))
			times[i] = append(times[i], time.Since(began))
		}
	}
	median := func(d []time.Duration) float64 { slices.Sort(d); return float64(d[len(d)/2]) / 1e3 }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "exec-µs")
	b.ReportMetric(median(times[1]), "drain-µs")
	b.ReportMetric(median(times[1])/median(times[0]), "drain/exec")
}

func BenchmarkClean(b *testing.B) {
	args := []string{"/bin/true"}
	b.Run("direct", func(b *testing.B) { compareWithExec(b, args) })
	b.Run("supervised", func(b *testing.B) { compareWithExec(b, args, Under(supervisor(b, NewSupervisor)), MaxMemory(1<<30)) })
	b.Run("isolated", func(b *testing.B) {
		compareWithExec(b, args, Under(supervisor(b, NewIsolatedSupervisor)), MaxMemory(1<<30))
	})
}

func BenchmarkBulk(b *testing.B) {
	for _, megabytes := range []int{50, 500} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.ReportAllocs()
			compareWithExec(b, []string{"dd", "if=/dev/zero", "bs=1M", "status=none", "count=" + strconv.Itoa(megabytes)})
		})
	}
}

// BenchmarkSpinningHolder measures how soon a supervisor ends a process that a command leaves.
func BenchmarkSpinningHolder(b *testing.B) {
	s := supervisor(b, NewIsolatedSupervisor)
	for b.Loop() {
		_, res, err := capture(b.Context(), sh(`while :; do :; done &`), Under(s))
		require.NoError(b, err)
		require.Len(b, res.Killed, 1)
	}
}

// BenchmarkEscapee measures a command that leaves an idle holder, with the
// default grace period.
func BenchmarkEscapee(b *testing.B) {
	for b.Loop() {
		_, res, err := capture(b.Context(), fixtures.Escapee(b, fixtures.Silent).Cmd)
		require.NoError(b, err)
		require.Len(b, res.Killed, 1)
	}
}

func BenchmarkScan(b *testing.B) {
	r, w, err := os.Pipe()
	require.NoError(b, err)
	defer r.Close()
	defer w.Close()
	for _, total := range []int{200, 2000} {
		b.Run(strconv.Itoa(total), func(b *testing.B) {
			running, err := proc.List()
			require.NoError(b, err)
			for range total - len(running) {
				cmd := exec.Command("sleep", "600")
				require.NoError(b, cmd.Start())
				b.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
			}
			before := cpuTime(b)
			for b.Loop() {
				killPolicy{}.scan(b.Context(), new(killLog), heldPipes([]*os.File{r}))
			}
			b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N*max(total, len(running))), "cpu-µs/process")
		})
	}
}

// cpuTime returns this process's CPU time, which does not grow with the
// machine's load.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
