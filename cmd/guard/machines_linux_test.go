package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/pgtest"
)

func TestCommandsOnPostgres(t *testing.T) {
	if testing.Short() {
		t.Skip("starting PostgreSQL takes a few seconds")
	}
	url := pgtest.Start(t).NewURL(t)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("GUARD_MACHINE", "b")
	guard := func(want int, command string, args ...string) string {
		t.Helper()
		out, status := runGuard(append([]string{command, "--db", url}, args...)...)
		require.Equal(t, want, status, out)
		assert.NotContains(t, out, pgtest.Password)
		return out
	}
	assert.Contains(t, guard(exitFailed, "status"), "there is no board here")

	s := begin(t, "run", "--db", url, "--machine", "a", "job", "--", "cat")
	s.echoes("started\n")
	assert.Contains(t, guard(exitRefused, "run", "job", "--", "true"), `(unverified: it is on machine "a", last heard from`)
	assert.Regexp(t, `(?s)job +running .* PID \d+ on a \(last heard 20.*stop it: guard reclaim --db URL job\n$`, guard(0, "status"))
	assert.Regexp(t, `"machine":"a","heard":"20`, guard(0, "status", "--json"))
	guard(0, "reclaim", "job")
	require.EqualError(t, s.Wait(), "signal: terminated")

	// A worker reaches the same board, as the same machine.
	guard(0, "add", "queued", "--", "sh", "-c", `guard complete --review "$GUARD_TASK"`)
	guard(0, "dispatch", "--once", "--machine", "a")
	assert.Regexp(t, `"status":"review"`, guard(0, "status", "--json", "queued"))
	assert.Regexp(t, `"machine":"a"`, guard(0, "log", "--json", "queued"))

	s = begin(t, "run", "--db", url, "--machine", "a", "job", "--", "cat")
	s.echoes("started\n")
	guard(0, "release", "--force", "--reason", "a test", "--machine", "a")
	guard(0, "run", "job", "--", "true")
	s.in.Close()
	require.NoError(t, s.Wait())
}

// machineScript is PID 1 of a machine. It sets the boot ID, and then runs guard
// commands and kills them at random until the file "calm" exists.
const machineScript = `mount --bind "boot-$BOOT" /proc/sys/kernel/random/boot_id || exit 77
briefly() { timeout --foreground -s KILL "$(((RANDOM % $1 + 1) * PACE))e-3" "${@:2}"; }
runs() {
  until [ -e calm ]; do
    briefly 12 guard run --wait 1s "run$((RANDOM % 4))" -- bash -c "$JOB" || sleep 0.05
  done
}
dispatches() { until [ -e calm ]; do briefly 200 guard dispatch -j 2 || sleep 0.05; done; }
guard status > /dev/null
runs & dispatches & wait
until guard dispatch --once; do sleep 0.1; done
touch "calm-$GUARD_MACHINE"
exec sleep 600`

// machineJob notes overlaps with a kernel lock, which all machines share. It
// always fails, so that dispatchers always have work.
const machineJob = `exec 9>>"$GUARD_TASK.lock"
flock -n -E 99 9; [ $? = 99 ] && echo "$GUARD_TASK" >>overlaps
printf . >>starts
((RANDOM % 4)) || { setsid env -i /bin/sleep 0.05 100<&- & }
sleep 0.01
echo "$GUARD_RUN $GUARD_TASK $BOOT" >>finished
exit 1`

// A stormMachine is a PID and mount namespace with a boot ID of its own.
type stormMachine struct {
	name  string
	proxy *pgtest.Proxy
	env   []string
	dir   string
	boots int
	halt  func()
}

func (m *stormMachine) reboot(t *testing.T) {
	if m.halt != nil {
		m.halt()
	}
	m.boots++
	boot := fmt.Sprint(m.name, m.boots)
	require.NoError(t, os.WriteFile(filepath.Join(m.dir, "boot-"+boot), []byte(boot+"\n"), 0o600))
	args := []string{"-pf", "--kill-child", "--mount-proc", "bash", "-c", machineScript}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	cmd := exec.Command("unshare", args...)
	cmd.Dir = m.dir
	cmd.Env = slices.Concat(m.env, []string{"BOOT=" + boot})
	// Every process of the machine has the pipe, so Wait also waits for them.
	var log bytes.Buffer
	cmd.Stderr = &log
	require.NoError(t, cmd.Start())
	m.halt = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		assert.NotRegexp(t, "panic|another live machine|"+pgtest.Password, log.String())
	}
}

func TestMachineStorm(t *testing.T) {
	if testing.Short() {
		t.Skip("the storm takes many seconds")
	}
	needs(t, "bash", "flock", "setsid", "timeout", "unshare")
	runInNamespace(t, exec.Command("sh", "-c", "echo >id; mount --bind id /proc/sys/kernel/random/boot_id || exit 77"))
	server := pgtest.Start(t)
	schema := server.NewSchema(t)
	s := &storm{t: t, dir: t.TempDir(), began: time.Now()}
	t.Chdir(s.dir)
	t.Setenv("GUARD_DB", pgtest.URL(server.Addr, schema))
	t.Setenv("GUARD_MACHINE", "observer")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for i := range 4 {
		out, status := runGuard("add", "--max-failures", "1000000", "--retry-delay", "1ns", fmt.Sprint("queued", i), "--", "bash", "-c", machineJob)
		require.Zero(t, status, out)
	}
	db, err := sql.Open("pgx", os.Getenv("GUARD_DB"))
	require.NoError(t, err)
	defer db.Close()
	began := time.Now()
	runGuard("run", "pace", "--", "true")
	pace := time.Since(began)

	var machines []*stormMachine
	for _, name := range []string{"a", "b", "c"} {
		m := &stormMachine{name: name, proxy: server.NewProxy(t), dir: s.dir}
		m.env = append(os.Environ(), "GUARD_MACHINE="+name, "GUARD_DB="+pgtest.URL(m.proxy.Addr, schema),
			"XDG_STATE_HOME="+t.TempDir(), "JOB="+machineJob, fmt.Sprint("PACE=", pace.Milliseconds()))
		m.reboot(t)
		defer func() { m.halt() }()
		machines = append(machines, m)
	}

	// Retries must not slow down, so the failures are forgotten now and then.
	ctx, cancel := context.WithCancel(t.Context())
	var forgetting sync.WaitGroup
	forgetting.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			_, _ = db.ExecContext(ctx, `UPDATE guard_tasks SET failures = 0, not_before = 0
				WHERE id IN (SELECT id FROM guard_tasks WHERE failures > 8 FOR UPDATE SKIP LOCKED)`)
		}
	})
	breakFor := func(m *stormMachine, mode pgtest.Mode) {
		m.proxy.Set(mode)
		time.Sleep(rand.N(200 * time.Millisecond))
		m.proxy.Set(pgtest.Pass)
	}
	faults := []func(*stormMachine){
		func(m *stormMachine) { m.reboot(t) },
		func(m *stormMachine) { breakFor(m, pgtest.Cut) },
		func(m *stormMachine) { breakFor(m, pgtest.Silent) },
		func(*stormMachine) { server.Crash(); server.Restart() },
	}
	// There is a fault after every few starts, and at least one of each kind.
	step := min(*stormStarts/int64(len(faults)+1), 100)
	var injected int
	for next := step; next < *stormStarts && !s.timeIsUp(); next += step {
		require.Eventually(t, func() bool { return s.reached(next) }, 2*time.Minute, 20*time.Millisecond, "the storm has stalled")
		faults[injected%len(faults)](machines[rand.N(len(machines))])
		injected++
	}
	require.Eventually(t, func() bool { return s.reached(*stormStarts) }, 2*time.Minute, 20*time.Millisecond)
	cancel()
	forgetting.Wait()

	// Once every machine is back and calm, no run may be left holding a task.
	for i := range 4 {
		out, status := runGuard("block", fmt.Sprint("queued", i))
		require.Zero(t, status, out)
	}
	require.NoError(t, os.WriteFile("calm", nil, 0o600))
	require.Eventually(t, func() bool {
		calm, _ := filepath.Glob("calm-*")
		var unsettled int
		err := db.QueryRow("SELECT count(*) FROM guard_runs WHERE settled = 0").Scan(&unsettled)
		return len(calm) == len(machines) && err == nil && unsettled == 0
	}, 3*time.Minute, 100*time.Millisecond, "a task is stranded")
	assert.NoFileExists(t, "overlaps")
	lost := checkResults(t, db)
	t.Logf("%d starts and %d faults in %v; %d jobs were cut off by a reboot after their last line",
		s.starts(), injected, time.Since(began).Round(time.Second), lost)
}

// checkResults checks that each job that reached its end has its result on the
// board. The exception is a job that was still exiting when its machine was
// reset, which is the last job of its task in that boot. It returns their number.
func checkResults(t *testing.T, db *sql.DB) (cutOff int) {
	finished, err := os.ReadFile("finished")
	require.NoError(t, err)
	withoutResult := make(map[string]int64) // by task and boot
	for line := range strings.Lines(string(finished)) {
		number, taskAndBoot, _ := strings.Cut(line, " ")
		run, err := strconv.ParseInt(number, 10, 64)
		require.NoError(t, err)
		assert.Zero(t, withoutResult[taskAndBoot], "this run's result was lost")
		var outcome string
		require.NoError(t, db.QueryRow("SELECT outcome FROM guard_runs WHERE id = $1", run).Scan(&outcome))
		if outcome != "failed" {
			withoutResult[taskAndBoot] = run
		}
	}
	for _, run := range withoutResult {
		var rebooted bool
		require.NoError(t, db.QueryRow(`SELECT claimer_boot <> (SELECT boot FROM guard_machines WHERE name = machine
			ORDER BY first_seen DESC LIMIT 1) FROM guard_runs WHERE id = $1`, run).Scan(&rebooted))
		assert.True(t, rebooted, "the result of run %d was lost", run)
	}
	return len(withoutResult)
}
