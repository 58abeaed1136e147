package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// newRunner returns a Runner with one worker, which may have spares.
func newRunner(t *testing.T) *Runner {
	project, err := gotool.Locate(t.Context(), modtest.New(t, "-- a.go --\npackage a\n"))
	require.NoError(t, err)
	pool, err := worker.NewPool(worker.Config{Project: project, Workers: 1, AllowSpares: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	return New(pool, pool.Shared(nil), nil)
}

func bash(r *Runner, script string) Spec {
	return Spec{Command: &worker.Command{Args: []string{"bash", "-c", script}, Dir: r.pool.Project.Root}}
}

// shells runs a script n times on a pool of one worker and its spares.
func shells(t *testing.T, n int, script string, starts func()) []*Result {
	r := newRunner(t)
	req := Request{Spec: bash(r, script), Limits: worker.Limits{Time: time.Minute}}
	results := make([]*Result, n)
	each := r.Overlap(r.pool.Spares(1, 0))
	require.NoError(t, each(t.Context(), n, func(ctx context.Context, run Func, i int) (err error) {
		starts()
		results[i], err = run(ctx, req)
		return err
	}))
	return results
}

// newFIFO returns a named pipe that is open for reading and writing.
func newFIFO(t *testing.T) *os.File {
	path := filepath.Join(t.TempDir(), "fifo")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	t.Cleanup(func() { fifo.Close() })
	return fifo
}

func TestRunsThatWaitGetSpareWorkers(t *testing.T) {
	fifo := newFIFO(t)
	// No run can end before all of them have been given a worker.
	const n = 5
	var started sync.WaitGroup
	started.Add(n)
	go func() {
		started.Wait()
		fmt.Fprint(fifo, "12345")
	}()
	workers := map[string]bool{}
	// Each run has a child that exits, and that nothing waits for.
	script := fmt.Sprintf("echo $MUTATE_WORKER; sleep 0.01 & exec dd bs=1 count=1 status=none if=%q of=/dev/null",
		fifo.Name())
	results := shells(t, n, script, started.Done)
	for _, r := range results {
		require.False(t, r.Failed())
		workers[r.Text] = true
	}
	assert.Len(t, workers, n)
	assert.True(t, results[0].Crowded)
}

func TestOtherRunsStartWhileAnExclusiveRunWaitsForASleeper(t *testing.T) {
	r, asleep, wake := newRunner(t), newFIFO(t), newFIFO(t)
	order := filepath.Join(t.TempDir(), "order")
	request := func(name, script string) Request {
		script = fmt.Sprintf("%s; echo %s >>%q", script, name, order)
		return Request{Spec: bash(r, script), Limits: worker.Limits{Time: 20 * time.Second}, Exclusive: name == "exclusive"}
	}
	requests := [][]Request{
		{request("sleeper", fmt.Sprintf("echo >%q; read <%q", asleep.Name(), wake.Name()))},
		{request("exclusive", "true")},
		{request("other", "true"), {Spec: bash(r, fmt.Sprintf("echo >%q", wake.Name()))}},
	}
	isWaiting := make(chan struct{})
	each := r.Overlap(r.pool.Spares(1, 0))
	require.NoError(t, each(t.Context(), len(requests), func(ctx context.Context, run Func, i int) (err error) {
		switch i {
		case 1:
			_, err = asleep.Read(make([]byte, 1))
			for !r.overlap.Load().gate.Sleeps() && ctx.Err() == nil {
				Sleep(ctx, roomPoll)
			}
			close(isWaiting)
		case 2:
			<-isWaiting
		}
		for _, req := range requests[i] {
			_, runErr := run(ctx, req)
			err = errors.Join(err, runErr)
		}
		return err
	}))
	ended, err := os.ReadFile(order)
	require.NoError(t, err)
	assert.Equal(t, "other\nsleeper\nexclusive\n", string(ended))
}

func TestRunsThatComputeGetNoSpareWorker(t *testing.T) {
	for _, r := range shells(t, 3, "for ((i = 0; i < 30000; i++)); do :; done; echo $MUTATE_WORKER", func() {}) {
		assert.Equal(t, "0\n", r.Text)
		assert.False(t, r.Crowded)
	}
}
