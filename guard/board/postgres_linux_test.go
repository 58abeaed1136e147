package board

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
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

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/internal/pgtest"
)

// A cluster is one board on PostgreSQL, which several machines can open.
type cluster struct {
	*testing.T
	server *pgtest.Server
	schema string
}

func (c cluster) url() string { return pgtest.URL(c.server.Addr, c.schema) }

// machine opens the board from a machine that has a disk of its own.
func (c cluster) machine(name string) *fixture {
	return openFixture(c.T, c.url(), Options{Machine: name, StateDir: c.TempDir()})
}

// behindProxy is like machine, but the machine's connections can be broken.
func (c cluster) behindProxy(name string) (*fixture, *pgtest.Proxy) {
	proxy := c.server.NewProxy(c.T)
	return openFixture(c.T, pgtest.URL(proxy.Addr, c.schema), Options{Machine: name, StateDir: c.TempDir()}), proxy
}

// otherBoot opens the board as a machine with another boot ID would.
func (c cluster) otherBoot(name, boot, disk string) *fixture {
	s := c.machine("unused")
	s.self.Boot = boot
	s.look = func(spawn guard.Spawn) guard.Sighting {
		return guard.Sighting{Identity: guard.Identity{PID: spawn.PID, Boot: boot}}
	}
	s.machine = &machine{name: name, stateDir: disk, rebootWait: 100 * time.Millisecond}
	s.ok(s.join(s.ctx, s.db.(*postgresDB).id))
	return s
}

// announceNow announces the machine, however recently that was last done.
func (s *fixture) announceNow() {
	s.machine.announced = time.Time{}
	s.ok(s.announce(s.ctx))
}

func TestPostgres(t *testing.T) {
	server := pgtest.Start(t)
	run := func(name string, test func(cluster)) {
		t.Run(name, func(t *testing.T) { test(cluster{t, server, server.NewSchema(t)}) })
	}
	t.Run("random histories", func(t *testing.T) {
		runRandomHistories(t, *histories/3, func(t *testing.T) *fixture { return cluster{t, server, server.NewSchema(t)}.machine("a") })
	})
	for name, test := range queueTests {
		run(name, func(c cluster) { test(c.machine("a")) })
	}
	run("many create the board at once", testManyCreateTheSchema)
	run("bad boards", testBadBoards)
	run("one claim wins", testOneClaimWins)
	run("a locked task delays no other", testLockedTaskDelaysNoOther)
	run("only its machine frees a run", testOnlyItsMachineFreesARun)
	run("the server's clock", testServerClock)
	run("reboot", testReboot)
	run("clone", testClone)
	run("release a machine", testReleaseMachine)
	run("remote reclaim", testRemoteReclaim)
	run("lease", testLease)
	run("lost commit", testLostCommit)
	run("notify", testNotify)
	run("the caller's pool", testCallersPool)
	run("pooler", testPooler)
	run("server crash", testServerCrash)
}

func testManyCreateTheSchema(c cluster) {
	var wg sync.WaitGroup
	for i := range 8 {
		opts := Options{Machine: fmt.Sprint(i), StateDir: c.TempDir()}
		wg.Go(func() {
			if b, err := Open(c.Context(), c.url(), opts); assert.NoError(c, err) {
				assert.NoError(c, errors.Join(b.Add(c.Context(), Task{Name: opts.Machine}), b.Close()))
			}
		})
	}
	wg.Wait()
	tasks, err := c.machine("a").Tasks(c.Context())
	require.NoError(c, err)
	assert.Len(c, tasks, 8)
}

func testBadBoards(c cluster) {
	disk := c.TempDir()
	refusal := func(url string, mustExist bool, want string) error {
		_, err := Open(c.Context(), url, Options{StateDir: disk, MustExist: mustExist})
		require.ErrorContains(c, err, want)
		assert.NotContains(c, err.Error(), "s3cret")
		assert.NotContains(c, err.Error(), "Pa55")
		assert.Empty(c, modes(c.T, disk))
		return err
	}
	changed := func(from, to string) string { return strings.Replace(c.url(), from, to, 1) }
	_ = refusal(changed("Pa55", "Pa55x"), false, "password authentication failed")
	_ = refusal(changed("/postgres?", "/typo?"), false, `database "typo" does not exist`)
	_ = refusal(changed(c.server.Addr, pgtest.FreeAddr(c)), false, "connection refused")
	_ = refusal(changed("=disable", "=maybe"), false, "sslmode is invalid")
	_ = refusal("postgres://"+c.server.Addr+"/postgres?sslmode=maybe&password=s3cret", false, "sslmode is invalid")
	for _, unescaped := range []string{"1/", "1?", "1#", "/", "%", " ", "x@"} {
		require.ErrorIs(c, refusal(changed("s3cret", unescaped+"s3cret"), false, "percent-encoded"), ErrInvalid)
	}
	for _, url := range []string{changed("postgres:", "postgress:"), changed("://", ":/"), "host=db password=s3cret"} {
		require.ErrorIs(c, refusal(url, false, "starts with postgres://"), ErrInvalid)
	}
	require.ErrorIs(c, refusal(c.url(), true, "there is no board"), fs.ErrNotExist)

	db, err := sql.Open("pgx", c.url())
	require.NoError(c, err)
	defer db.Close()
	require.NoError(c, errorOf(db.Exec("CREATE TABLE guard_runs (x int)")))
	require.ErrorIs(c, refusal(c.url(), false, "not a board's"), ErrNotBoard)
	require.NoError(c, errorOf(db.Exec("DROP TABLE guard_runs; CREATE TABLE guard_board AS SELECT 2 AS format")))
	require.ErrorIs(c, refusal(c.url(), false, "it has format 2"), ErrNewerBoard)
	var tables int
	require.NoError(c, db.QueryRow("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema").Scan(&tables))
	assert.Equal(c, 1, tables)
}

func testOneClaimWins(c cluster) {
	a, b := c.machine("a"), c.machine("b")
	a.ok(a.Add(a.ctx, Task{Name: job}))
	second := make(chan error)
	a.ok(a.write(a.ctx, func(t *tx) error {
		task, _ := t.task(taskToClaim, job)
		go func() { second <- errorOf(b.Claim(b.ctx, job, ReadyDoor)) }()
		a.eventually("the second claim waits", func() bool {
			return t.exists("SELECT 1 FROM pg_locks WHERE NOT granted") || b.task().Status == Running
		})
		t.openRun(&task, byCaller, "")
		return nil
	}))
	require.ErrorAs(c, <-second, new(*HeldError))
}

func testLockedTaskDelaysNoOther(c cluster) {
	a, b := c.machine("a"), c.machine("a")
	a.ok(a.Add(a.ctx, Task{Name: "locked"}))
	a.ok(a.Add(a.ctx, Task{Name: job}))
	a.ok(a.change(a.ctx, "locked", func(t *tx, _ *Task) error {
		t.exec(touchBoot, stamp(t.now), "a", t.self.Boot)
		b.announceNow()
		assert.Equal(c, job, b.running(b.owner()).Task)
		return nil
	}))
}

func testOnlyItsMachineFreesARun(c cluster) {
	a, b := c.machine("a"), c.machine("b")
	a.ok(a.Add(a.ctx, Task{Name: job, MaxRuntime: time.Minute}))
	owner := a.owner()
	run := a.running(owner)
	require.ErrorIs(c, b.RecordSpawn(b.ctx, run.ID, run.Spawns[0]), ErrInvalid)
	owner.Kill()
	b.ok(b.Finish(b.ctx, run.ID, Failed, ""))
	b.elapse(1000 * time.Hour)
	b.held(owner.PID)
	alert := b.alerts()[0]
	assert.Equal(c, []any{"a", guard.Unverified, RemedyRelease, "its machine is silent"},
		[]any{alert.Holder.Machine, alert.Holder.State, alert.Remedy, alert.Cause})
	assert.WithinDuration(c, time.Now(), alert.Holder.Heard, defaultTimeout)

	c.machine("a") // Opening the board settles the machine's runs.
	assert.Greater(c, b.running(b.owner()).ID, run.ID)
}

func testServerClock(c cluster) {
	a := c.machine("a")
	a.start = a.start.AddDate(10, 0, 0)
	a.ok(a.Add(a.ctx, Task{Name: job}))
	assert.WithinDuration(c, time.Now(), a.claim().Claimed, defaultTimeout)
}

// crashedMachine returns a machine that has lost power during a run.
func (c cluster) crashedMachine() (*fixture, Run) {
	a := c.machine("a")
	a.ok(a.Add(a.ctx, Task{Name: job, Command: []string{"true"}}))
	a.location = "" // The keeper stays silent.
	run := a.orphan("sleep", "60")
	a.kill(run.keeper.PID)
	a.kill(run.Spawns[0].PID)
	return a, run
}

func testReboot(c cluster) {
	a, run := c.crashedMachine()
	b := c.machine("b")
	b.held(run.Spawns[0].PID)
	c.otherBoot("a", "next", a.machine.stateDir)
	assert.Equal(c, Crashed, b.run(run.ID).Outcome)
	b.free()
}

func testClone(c cluster) {
	a, run := c.crashedMachine()
	// While the original is silent, only its disk tells it from a clone.
	disk := filepath.Join(c.TempDir(), "copy")
	require.NoError(c, os.CopyFS(disk, os.DirFS(a.machine.stateDir)))
	clone := c.otherBoot("a", "clone", disk)
	clone.held(run.Spawns[0].PID)

	a.announceNow()
	clone.announceNow()
	require.ErrorIs(c, errorOf(clone.Dispatch(clone.ctx, DispatchOptions{})), ErrMachineName)
	require.ErrorIs(c, errorOf(clone.Claim(clone.ctx, job, ReadyDoor)), ErrMachineName)
	require.ErrorIs(c, errorOf(clone.exec("true", ExecOptions{})), ErrMachineName)
	a.announceNow()
	a.free()
}

func testReleaseMachine(c cluster) {
	_, run := c.crashedMachine()
	b := c.machine("b")
	b.ok(b.Add(b.ctx, Task{Name: "other"}))
	b.ok(errorOf(b.Claim(b.ctx, "other", ReadyDoor)))
	require.ErrorIs(c, b.ForceReleaseMachine(b.ctx, "typo", "why"), ErrNotFound)
	require.ErrorIs(c, b.ForceReleaseMachine(b.ctx, "a", ""), ErrInvalid)
	b.held(run.Spawns[0].PID)
	b.ok(b.ForceReleaseMachine(b.ctx, "a", "it was deleted"))
	assert.Equal(c, Released, b.run(run.ID).Outcome)
	b.free()
	require.ErrorAs(c, errorOf(b.Claim(b.ctx, "other", ReadyDoor)), new(*HeldError))
}

func testRemoteReclaim(c cluster) {
	a, b := c.machine("a"), c.machine("b")
	a.ok(a.Add(a.ctx, Task{Name: job, Command: []string{"true"}}))
	tree := a.newTree("only the keeper", "read <go")
	run := a.orphan(tree.args...)
	pid := tree.descendant().PID
	b.ok(b.Reclaim(b.ctx, job))
	assert.False(c, isAlive(pid))
	assert.Equal(c, Reclaimed, b.run(run.ID).Outcome)
	b.free()
}

func testLease(c cluster) {
	a, proxy := c.behindProxy("a")
	b := c.machine("b")
	const lease = 2 * time.Second
	a.ok(a.Add(a.ctx, Task{Name: job, Command: []string{"true"}, Lease: lease}))
	run := a.orphan("sleep", "60")
	worker := run.Spawns[0].PID
	b.eventually("the lease is renewed", func() bool { return b.run(run.ID).Heartbeat.Sub(run.Spawns[0].Recorded) > 0 })
	proxy.Set(pgtest.Silent)
	b.eventually("the keeper has killed the worker", func() bool { return !isAlive(worker) })

	b.sql(fmt.Sprint("UPDATE guard_runs SET heartbeat = ", time.Now().UnixNano()))
	b.elapse(2 * lease)
	b.held(worker)
	b.elapse(leaseMargin)
	assert.Greater(c, b.running(b.owner()).ID, run.ID)
	assert.Equal(c, Crashed, b.run(run.ID).Outcome)
}

func testLostCommit(c cluster) {
	a, proxy := c.behindProxy("a")
	for _, reaches := range []bool{true, false} {
		for _, marker := range []string{"added", "claimed", "spawned", "succeeded"} {
			name := fmt.Sprint("task ", marker[:2], reaches) // The name must not contain the marker.
			lost := proxy.LoseCommit(marker, reaches)
			a.ok(a.Add(a.ctx, Task{Name: name, Command: []string{"echo"}}))
			stdout, out := a.tempFile()
			a.dispatch(DispatchOptions{Stdout: stdout})
			require.True(c, lost(), name)
			assert.Equal(c, "\n", out(), name)
			events, err := a.Events(a.ctx, name)
			a.ok(err)
			assert.Len(c, events, 4, name)
		}
	}

	// Here the server stays away, so the claimer cannot ask what happened.
	a.ok(a.Add(a.ctx, Task{Name: job}))
	a.db.(*postgresDB).retryFor = 0
	lost := proxy.LoseCommit("claimed", true)
	a.db = beforeBegin{a.db, func() {
		if lost() {
			proxy.Set(pgtest.Cut)
		}
	}}
	require.ErrorIs(c, errorOf(a.Claim(a.ctx, job, ReadyDoor)), errUnanswered)
	a.db = a.db.(beforeBegin).database
	a.db.(*postgresDB).retryFor = defaultTimeout
	proxy.Set(pgtest.Pass)
	a.eventually("the claim is committed", func() bool { return a.task().Status == Running })
	a.free()
}

// beforeBegin calls a function before each transaction.
type beforeBegin struct {
	database
	call func()
}

func (b beforeBegin) begin(ctx context.Context, write bool) (session, error) {
	b.call()
	return b.database.begin(ctx, write)
}

func testNotify(c cluster) {
	a, b := c.machine("a"), c.machine("b")
	var wakes atomic.Int32
	defer a.listen(a.ctx, func() { wakes.Add(1) })()
	a.eventually("it listens", func() bool { return wakes.Load() == 1 })
	b.ok(b.Add(b.ctx, Task{Name: job}))
	a.eventually("it is woken", func() bool { return wakes.Load() == 2 })
}

func testCallersPool(c cluster) {
	db, err := sql.Open("pgx", c.url())
	require.NoError(c, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	b, err := OpenPostgres(c.Context(), db, Options{Machine: "a", StateDir: c.TempDir()})
	require.NoError(c, err)
	result, err := b.Exec(c.Context(), job, exec.Command("sh", "-c", `test "$GUARD_MACHINE:$GUARD_DB" = a:`), ExecOptions{})
	require.NoError(c, err)
	assert.Equal(c, Succeeded, result.Outcome)
	require.NoError(c, b.Close())
	require.NoError(c, db.Ping())
	assert.Empty(c, c.machine("b").holders())
}

func testPooler(c cluster) {
	program, err := exec.LookPath("/usr/sbin/pgbouncer")
	if err != nil {
		c.Skip("skipped: PgBouncer is not installed; on Debian, install the package pgbouncer")
	}
	addr := pgtest.FreeAddr(c)
	_, port, _ := net.SplitHostPort(addr)
	_, serverPort, _ := net.SplitHostPort(c.server.Addr)
	pooler := c.server.Command(program, "pooler.ini")
	// With one connection to the server, every client meets what the others left on it.
	config := fmt.Sprintf("[databases]\npostgres = host=127.0.0.1 port=%s user=guard password=%s connect_query='SET search_path = %s'\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n",
		serverPort, pgtest.Password, c.schema, port)
	require.NoError(c, os.WriteFile(filepath.Join(pooler.Dir, "pooler.ini"), []byte(config), 0o644))
	require.NoError(c, pooler.Start())
	c.Cleanup(func() { _ = pooler.Process.Kill(); _ = pooler.Wait() })
	direct := c.machine("direct")
	direct.eventually("the pooler listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})

	url := "postgres://guard@" + addr + "/postgres?sslmode=disable"
	a := openFixture(c.T, url, Options{Machine: "a", StateDir: c.TempDir()})
	b := openFixture(c.T, url, Options{Machine: "b", StateDir: c.TempDir()})
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- a.Serve(ctx, DispatchOptions{}) }()
	b.ok(b.Add(b.ctx, Task{Name: job, Command: []string{"true"}}))
	b.eventually("the task is done", func() bool { return b.task().Status == Done || len(done) > 0 })
	cancel()
	require.NoError(c, <-done)
}

func testServerCrash(c cluster) {
	a := c.machine("a")
	a.ok(a.Add(a.ctx, Task{Name: job, Command: []string{"true"}}))
	tree := a.newTree("everything", "read <go")
	run := a.orphan(tree.args...)
	a.kill(tree.descendant().PID)
	c.server.Crash()
	tree.proceed()
	a.eventually("the worker has exited", func() bool { return !isAlive(run.Spawns[0].PID) })
	c.server.Restart()
	a.eventually("the keeper has recorded the result", func() bool { return a.task().Status == Done })
}

func TestBoardLinksNoDriver(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "modernc.org/sqlite")
	assert.NotContains(t, string(out), "jackc")
}
