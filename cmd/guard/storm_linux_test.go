package main

import (
	"context"
	"database/sql"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var stormStarts = flag.Int64("starts", 60, "how many workers TestCrashStorm starts")

// witness is a job that knows nothing of guard. It holds a lock while it works,
// at times through a child that outlives it, and notes if the lock was taken.
const witness = `exec 9>>"$GUARD_TASK.lock"
flock -n -E 99 9; [ $? = 99 ] && echo "$GUARD_TASK" >>overlaps
printf . >>starts
case $$ in
*[01]) sleep 0.05 & ;;
*2) exit 1 ;;
*) sleep 0.03 ;;
esac`

var stormTasks = []string{"a", "b", "c"}

type storm struct {
	t     *testing.T
	dir   string
	alive *os.File // inherited by every process, so that EOF shows all gone
	kills atomic.Int64
}

// guard runs a command, and kills it if it lasts for longer than life.
func (s *storm) guard(life time.Duration, args ...string) {
	var out strings.Builder
	log, err := os.CreateTemp(s.dir, "log")
	if !assert.NoError(s.t, err) {
		return
	}
	defer os.Remove(log.Name())
	defer log.Close()
	ctx, cancel := context.WithTimeout(context.Background(), life)
	defer cancel()
	cmd := exec.CommandContext(ctx, "guard", args...)
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = s.dir, log, []*os.File{s.alive}
	if _ = cmd.Run(); cmd.ProcessState != nil && !cmd.ProcessState.Exited() {
		s.kills.Add(1)
	}
	_, err = io.Copy(&out, io.NewSectionReader(log, 0, 1<<20))
	assert.NoError(s.t, err)
	assert.NotRegexp(s.t, "guard: board|panic", out.String(), args)
}

func (s *storm) starts() int64 {
	info, err := os.Stat(filepath.Join(s.dir, "starts"))
	if err != nil {
		return 0
	}
	return info.Size()
}

func TestCrashStorm(t *testing.T) {
	if _, err := exec.LookPath("flock"); err != nil {
		t.Skip(err)
	}
	path := useNewBoard(t)
	gone, alive, err := os.Pipe()
	require.NoError(t, err)
	defer gone.Close()
	s := &storm{t: t, dir: t.TempDir(), alive: alive}

	// Lives are drawn around the time that a run takes, so that kills land in
	// every step of one on a slow machine too.
	began := time.Now()
	s.guard(time.Minute, "run", "pace", "--", "sleep", "0.03")
	pace := time.Since(began)
	deadline := began.Add(time.Minute + time.Duration(*stormStarts)*time.Second/2)

	task := func() string { return stormTasks[rand.N(len(stormTasks))] }
	run := func() { s.guard(rand.N(6*pace), "run", "--wait", "1s", task(), "--", "sh", "-c", witness) }
	dispatch := func() { s.guard(rand.N(12*pace), "dispatch", "-j", "3") }
	operate := func() {
		switch name := task(); rand.N(6) {
		case 0:
			s.guard(rand.N(2*pace), "reclaim", name)
		case 1:
			s.guard(time.Minute, "block", name)
			s.guard(time.Minute, "unblock", name)
		default:
			s.guard(time.Minute, "complete", name)
			s.guard(rand.N(2*pace), "add", name, "--", "sh", "-c", witness)
		}
	}
	var wg sync.WaitGroup
	for _, act := range []func(){run, run, run, dispatch, dispatch, operate} {
		wg.Go(func() {
			for s.starts() < *stormStarts && !t.Failed() && assert.True(t, time.Now().Before(deadline), "the storm has stalled") {
				act()
			}
		})
	}
	wg.Wait()
	alive.Close()
	require.NoError(t, gone.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(gone)
	require.NoError(t, err)

	assert.NoFileExists(t, filepath.Join(s.dir, "overlaps"))
	for _, name := range stormTasks {
		guardSays("unblock", name)
		// A process closes its files just before it counts as dead.
		out, status := guardSays("run", "--wait", "5s", name, "--", "true")
		assert.Zero(t, status, out)
	}
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer db.Close()
	var integrity string
	var runs, crashed, unrecorded, refused int
	require.NoError(t, db.QueryRow("PRAGMA integrity_check").Scan(&integrity))
	assert.Equal(t, "ok", integrity)
	require.NoError(t, db.QueryRow(`SELECT count(*), sum(outcome = 'crashed'), sum(id NOT IN (SELECT run FROM spawns)),
		(SELECT count(DISTINCT run) FROM events WHERE kind = 'refused') FROM runs`).Scan(&runs, &crashed, &unrecorded, &refused))
	assert.Positive(t, s.kills.Load())
	t.Logf("%d starts and %d kills in %v; of %d runs, %d crashed, %d had no PID recorded, %d turned a claim away",
		s.starts(), s.kills.Load(), time.Since(began).Round(time.Second), runs, crashed, unrecorded, refused)
}

func TestWitnessSeesAnOverlap(t *testing.T) {
	if _, err := exec.LookPath("flock"); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command("flock", "a.lock", "sh", "-c", witness)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GUARD_TASK=a")
	_, _ = cmd.CombinedOutput() // it fails by its PID
	assert.FileExists(t, filepath.Join(cmd.Dir, "overlaps"))
}
