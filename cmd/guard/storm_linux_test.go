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
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/proc"
)

var (
	stormStarts = flag.Int64("starts", 60, "how many workers each storm starts")
	stormTime   = flag.Duration("storm-time", 0, "end each storm after this long, even if it has started fewer workers")
)

// witness is a job that knows nothing about guard. It holds a kernel lock while
// it works, and notes if the lock was already taken. Often the work is done by a
// descendant that outlives the job and hides from it.
//
// The last way to hide leaves only the keeper to see the descendant. It is used
// only for the task whose keepers are never killed.
const witness = `exec 9>>"$GUARD_TASK.lock"
flock -n -E 99 9; [ $? = 99 ] && echo "$GUARD_TASK" >>overlaps
printf . >>starts
work='/bin/sleep 0.05'
case $((RANDOM % 10))$GUARD_TASK in
0*) $work & ;;
1*) set -m; $work & ;;
2*) setsid $work & ;;
3*) setsid env -i $work & ;;
4*) setsid $work 100<&- & ;;
5*) env -i $work 100<&- & ;;
6*) exit 1 ;;
[78]` + keeperSpared + `) setsid env -i $work 100<&- & ;;
*) exec $work ;;
esac`

const keeperSpared = "c"

var stormTasks = []string{"a", "b", "d", keeperSpared}

type storm struct {
	t     *testing.T
	dir   string
	began time.Time
	alive *os.File // inherited by every worker, so that end of file shows that all are gone

	kills, keeperKills atomic.Int64
}

// guard runs a guard command, and kills it if it lasts longer than life. At a
// random moment, it may also kill the command's keepers.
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
	if cmd.Start() != nil { // Its life was over before it began.
		return
	}
	if self, err := proc.ReadStat(cmd.Process.Pid); err == nil && !slices.Contains(args, keeperSpared) {
		defer time.AfterFunc(rand.N(life+1), func() { s.killKeepers(self) }).Stop()
	}
	if cmd.Wait() != nil && !cmd.ProcessState.Exited() {
		s.kills.Add(1)
	}
	_, err = io.Copy(&out, io.NewSectionReader(log, 0, 1<<20))
	assert.NoError(s.t, err)
	assert.NotRegexp(s.t, "guard: board|panic", out.String(), args)
}

func (s *storm) killKeepers(guard proc.Stat) {
	children := proc.Descendants(guard.PID)
	if now, err := proc.ReadStat(guard.PID); err != nil || now.StartTicks != guard.StartTicks {
		return
	}
	for _, child := range children {
		if child.Parent == guard.PID && !child.Dead() {
			child.Signal(syscall.SIGKILL)
			s.keeperKills.Add(1)
		}
	}
}

// reached reports whether n workers have started, or the storm's time is up.
func (s *storm) reached(n int64) bool { return s.starts() >= n || s.timeIsUp() }

func (s *storm) timeIsUp() bool { return *stormTime > 0 && time.Since(s.began) > *stormTime }

func (s *storm) starts() int64 {
	info, err := os.Stat(filepath.Join(s.dir, "starts"))
	if err != nil {
		return 0
	}
	return info.Size()
}

func TestCrashStorm(t *testing.T) {
	needs(t, "bash", "flock", "setsid")
	path := useNewBoard(t)
	gone, alive, err := os.Pipe()
	require.NoError(t, err)
	defer gone.Close()
	s := &storm{t: t, dir: t.TempDir(), began: time.Now(), alive: alive}

	// Lifetimes are scaled to the time that a run takes, so that kills hit every
	// step of a run on a slow machine too.
	began := time.Now()
	s.guard(time.Minute, "run", "pace", "--", "sleep", "0.03")
	pace := time.Since(began)
	deadline := began.Add(time.Minute + time.Duration(*stormStarts)*time.Second/2)

	task := func() string { return stormTasks[rand.N(len(stormTasks))] }
	run := func() {
		s.guard(rand.N(12*pace), "run", "--hold-daemons", "--wait", "1s", task(), "--", "bash", "-c", witness)
	}
	dispatch := func() { s.guard(rand.N(24*pace), "dispatch", "--hold-daemons", "-j", "3") }
	operate := func() {
		time.Sleep(pace)
		switch name := task(); rand.N(6) {
		case 0:
			s.guard(rand.N(2*pace), "reclaim", name)
		case 1:
			s.guard(time.Minute, "block", name)
			s.guard(time.Minute, "unblock", name)
		default:
			if name != keeperSpared { // A dispatcher's keepers get killed.
				s.guard(time.Minute, "complete", name)
				s.guard(rand.N(2*pace), "add", "--retry-delay", "1ms", name, "--", "bash", "-c", witness)
			}
		}
	}
	var wg sync.WaitGroup
	for _, act := range []func(){run, run, run, dispatch, dispatch, operate} {
		wg.Go(func() {
			for !s.reached(*stormStarts) && !t.Failed() && assert.True(t, time.Now().Before(deadline), "the storm has stalled") {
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
		// A crash that this run finds can block the task.
		runGuard("complete", name)
		out, status := runGuard("run", "--wait", "30s", name, "--", "true")
		assert.Zero(t, status, out)
	}
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer db.Close()
	var integrity string
	var runs, crashed, unrecorded, refused int
	require.NoError(t, db.QueryRow("PRAGMA integrity_check").Scan(&integrity))
	assert.Equal(t, "ok", integrity)
	var unsettled int
	require.NoError(t, db.QueryRow("SELECT count(*) FROM runs WHERE settled = 0").Scan(&unsettled))
	assert.Zero(t, unsettled)
	require.NoError(t, db.QueryRow(`SELECT count(*), sum(outcome = 'crashed'), sum(id NOT IN (SELECT run FROM spawns)),
		(SELECT count(DISTINCT run) FROM events WHERE kind = 'refused') FROM runs`).Scan(&runs, &crashed, &unrecorded, &refused))
	assert.Positive(t, s.kills.Load()+s.keeperKills.Load())
	t.Logf("%d starts, %d guards and %d keepers killed in %v; of %d runs, %d crashed, %d had no PID recorded, %d turned a claim away",
		s.starts(), s.kills.Load(), s.keeperKills.Load(), time.Since(began).Round(time.Second), runs, crashed, unrecorded, refused)
}

func TestWitnessSeesAnOverlap(t *testing.T) {
	needs(t, "bash", "flock", "setsid")
	cmd := exec.Command("flock", "a.lock", "bash", "-c", witness)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GUARD_TASK=a")
	_, _ = cmd.CombinedOutput() // It fails at random.
	assert.FileExists(t, filepath.Join(cmd.Dir, "overlaps"))
}
