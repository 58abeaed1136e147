package pgtest

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // This registers the driver "pgx".
	"github.com/stretchr/testify/require"
)

// Password is the password of the server's one user.
const Password = "s3cret-Pa55"

// A Server is a PostgreSQL server that listens on the loopback interface.
type Server struct {
	// Addr is the server's host and port.
	Addr string

	t       testing.TB
	bin     string
	dir     string
	user    *syscall.Credential // nil unless the test runs as root
	process *exec.Cmd
	admin   *sql.DB
	schemas atomic.Int32
}

// Start starts a new server, which is removed when the test ends. Start skips
// the test if PostgreSQL is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, Addr: FreeAddr(t)}
	// Debian keeps the server's programs outside PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		s.bin = filepath.Dir(found[len(found)-1])
	} else if initdb, err := exec.LookPath("initdb"); err == nil {
		s.bin = filepath.Dir(initdb)
	} else {
		t.Skip("skipped: PostgreSQL is not installed; on Debian, install the package postgresql")
	}
	// The server refuses to run as root, and its user cannot enter t.TempDir.
	var err error
	s.dir, err = os.MkdirTemp("/tmp", "pgtest")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	if os.Geteuid() == 0 {
		const nobody = 65534
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			t.Skip("skipped: PostgreSQL needs a user other than root: ", err)
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644))
	out, err := s.Command(filepath.Join(s.bin, "initdb"), "--pgdata=data", "--username=guard", "--pwfile=password",
		"--auth=md5", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.admin, err = sql.Open("pgx", URL(s.Addr, "public"))
	require.NoError(t, err)
	t.Cleanup(func() {
		s.admin.Close()
		s.Crash()
	})
	s.Restart()
	return s
}

// FreeAddr returns a loopback address on which nothing is listening.
func FreeAddr(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer l.Close()
	return l.Addr().String()
}

// Command returns a command that runs as the server's user, in the server's
// directory. The command is told to quit if the test's process dies.
func (s *Server) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.user, Pdeathsig: syscall.SIGQUIT}
	return cmd
}

// Crash ends the server without a checkpoint, so that it must recover from its
// log when it restarts.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart starts the server after Crash, and waits until it accepts connections.
func (s *Server) Restart() {
	host, port, _ := net.SplitHostPort(s.Addr)
	s.process = s.Command(filepath.Join(s.bin, "postgres"), "-D", "data", "-h", host, "-p", port, "-k", "",
		"-c", "max_connections=200")
	require.NoError(s.t, s.process.Start())
	require.Eventually(s.t, func() bool { return s.admin.Ping() == nil }, time.Minute, 20*time.Millisecond,
		"PostgreSQL did not start")
}

// NewSchema creates an empty schema, which is much quicker than creating a
// database, and returns its name.
func (s *Server) NewSchema(t testing.TB) string {
	name := fmt.Sprint("test", s.schemas.Add(1))
	_, err := s.admin.Exec("CREATE SCHEMA " + name)
	require.NoError(t, err)
	return name
}

// NewURL returns the URL of an empty schema.
func (s *Server) NewURL(t testing.TB) string { return URL(s.Addr, s.NewSchema(t)) }

// URL returns the URL of a schema, for the server or proxy at addr.
func URL(addr, schema string) string {
	return fmt.Sprintf("postgres://guard:%s@%s/postgres?sslmode=disable&search_path=%s", Password, addr, schema)
}
