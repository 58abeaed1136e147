package board

import (
	"context"
	"database/sql"
	"database/sql/driver"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/pgdriver"
)

const postgresFormat = 1

//go:embed postgres.sql
var postgresSchema string

// Every setting and lock lasts for one transaction, so that a board also works
// behind a transaction pooler.
const (
	// READ COMMITTED lets a statement see what the previous owner of a row lock
	// has committed. A claim must survive a crash of the server, whatever the
	// server's default is. The timeout frees the locks of a client that is cut
	// off or stopped.
	beginPostgresWrite = `BEGIN ISOLATION LEVEL READ COMMITTED;
		SET LOCAL synchronous_commit = on; SET LOCAL idle_in_transaction_session_timeout = 5000`
	beginPostgresRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`

	postgresClock = `(extract(epoch FROM clock_timestamp()) * 1e6)::bigint * 1000`
)

// A postgresDB is a board on a PostgreSQL server.
type postgresDB struct {
	pgdriver.Pool
	ownsPool bool
	id       string // random, to tell this board from others
	// timeout limits each statement, because a connection can go silent.
	timeout time.Duration
	// retryFor is how long a transaction is repeated while the server is away.
	retryFor   time.Duration
	translated sync.Map // from translation to string
}

// OpenPostgres opens the board in a PostgreSQL database, and creates its tables
// if there are none. Their names start with "guard_". Any number of machines
// may share the board; see [Options].Machine. Closing the board leaves db open.
//
// A keeper cannot use the caller's connections. If this process dies, the
// keeper leaves the worker's result on this machine's disk, and the result
// reaches the board when a process of this machine next opens it. A lease is
// then no longer renewed. Dispatchers poll instead of listening, and workers
// get no GUARD_DB. [Open] with a URL has none of these limits.
func OpenPostgres(ctx context.Context, db *sql.DB, opts Options) (*Board, error) {
	b, err := newBoard(opts)
	if err != nil {
		return nil, err
	}
	if err := b.openPostgres(ctx, &postgresDB{Pool: pgdriver.Pool{DB: db, Name: "on PostgreSQL"}}); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Board) openURL(ctx context.Context, url string) error {
	if pgdriver.Open == nil {
		return fmt.Errorf("%w: a PostgreSQL URL needs an import of package guard/board/postgres", ErrInvalid)
	}
	pool, err := pgdriver.Open(ctx, url)
	if errors.Is(err, pgdriver.ErrBadURL) {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	p := &postgresDB{Pool: pool, ownsPool: true}
	if err != nil {
		return p.describe(err)
	}
	b.location = url
	return b.openPostgres(ctx, p)
}

func (b *Board) openPostgres(ctx context.Context, p *postgresDB) error {
	p.timeout = 10 * time.Second
	b.db = p
	m, err := newMachine(b.opts)
	if err == nil {
		b.machine = m
		err = b.transact(ctx, true, func(t *tx) error {
			t.fail(p.prepare(t))
			return nil
		})
	}
	if err == nil {
		p.retryFor = 15 * time.Second
		err = b.join(ctx, p.id)
	}
	if err != nil {
		return errors.Join(err, p.close())
	}
	return nil
}

// prepare checks the board's format, and creates the tables if there are none.
func (p *postgresDB) prepare(t *tx) error {
	// This reads the catalog as of now, which to_regclass does not promise.
	const boardExists = `SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relname = 'guard_board' AND n.nspname = ANY (current_schemas(false))`
	if !t.exists(boardExists) {
		if t.opts.MustExist {
			return errNoBoard
		}
		// The lock makes other processes wait, and then find the tables.
		t.exec("SELECT pg_advisory_xact_lock(" + strconv.Itoa(applicationID) + ")")
		if !t.exists(boardExists) && t.err == nil {
			t.fail(t.session.(*postgresSession).script(postgresSchema))
		}
	}
	var format int
	found := t.row("SELECT format FROM board", nil, &format)
	switch code := sqlState(t.err); {
	case code == "42P07" || code == "42703": // duplicate_table, undefined_column
		t.err = fmt.Errorf("%w: %w", errForeignTables, t.err)
	case t.err != nil:
	case !found || format < postgresFormat:
		return errForeignTables
	case format > postgresFormat:
		return newerBoardError(format, postgresFormat)
	}
	t.row("SELECT id FROM board", nil, &p.id)
	return nil
}

// channel returns the name of the channel on which dispatchers are woken.
func (p *postgresDB) channel() string { return "guard_" + p.id }

type translation struct {
	query string
	write bool
}

var tableName = regexp.MustCompile(`\b(board|machines|tasks|runs|spawns|events)\b`)

// translate converts a query of queries.go to PostgreSQL's dialect.
func (p *postgresDB) translate(query string, write bool) string {
	key := translation{query, write}
	if text, ok := p.translated.Load(key); ok {
		return text.(string)
	}
	var lock, skip string
	nextRun := "0"
	if write {
		lock = "FOR UPDATE"
		skip = "FOR UPDATE SKIP LOCKED"
		nextRun = "nextval('guard_run_ids')"
	}
	dialect := strings.NewReplacer(
		"{lock}", lock, "{skip}", skip, "{clock}", postgresClock, "{next run}", nextRun, "{unsettled}", "")
	var text strings.Builder
	for i, part := range strings.Split(dialect.Replace(tableName.ReplaceAllString(query, "guard_$1")), "?") {
		if i > 0 {
			fmt.Fprint(&text, "$", i)
		}
		text.WriteString(part)
	}
	p.translated.Store(key, text.String())
	return text.String()
}

// postgresArgs converts arguments to the types that the columns have.
func postgresArgs(args []any) (converted []any, err error) {
	converted = make([]any, len(args))
	for i, arg := range args {
		if converted[i], err = driver.DefaultParameterConverter.ConvertValue(arg); err != nil {
			return nil, err
		}
		switch v := converted[i].(type) {
		case bool:
			converted[i] = int64(0)
			if v {
				converted[i] = int64(1)
			}
		case string: // A note may hold any bytes, but PostgreSQL's text cannot.
			converted[i] = strings.ReplaceAll(strings.ToValidUTF8(v, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return converted, nil
}

// A postgresSession does not use sql.Tx, which would need one more round trip
// for each SET LOCAL.
type postgresSession struct {
	*postgresDB
	ctx   context.Context
	conn  *sql.Conn
	write bool
}

func (p *postgresDB) begin(ctx context.Context, write bool) (session, error) {
	connecting, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	conn, err := p.DB.Conn(connecting)
	if err != nil {
		return nil, err
	}
	s := &postgresSession{postgresDB: p, ctx: ctx, conn: conn, write: write}
	begin := beginPostgresRead
	if write {
		begin = beginPostgresWrite
	}
	if err := s.script(begin); err != nil {
		s.rollback()
		return nil, err
	}
	return s, nil
}

func (s *postgresSession) script(text string, args ...any) error {
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
	defer cancel()
	_, err := s.conn.ExecContext(ctx, text, args...)
	return err
}

// exec joins the statements into one, to save round trips.
func (s *postgresSession) exec(statements ...statement) error {
	var joined statement
	for i, st := range statements {
		switch {
		case i == len(statements)-1:
			joined.query += st.query
		case i == 0:
			joined.query += "WITH s0 AS (" + st.query + ") "
		default:
			joined.query += ", s" + strconv.Itoa(i) + " AS (" + st.query + ") "
		}
		joined.args = append(joined.args, st.args...)
	}
	args, err := postgresArgs(joined.args)
	if err != nil {
		return err
	}
	return s.script(s.translate(joined.query, s.write), args...)
}

func (s *postgresSession) query(st statement, read func(*sql.Rows) error) error {
	args, err := postgresArgs(st.args)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
	defer cancel()
	rows, err := s.conn.QueryContext(ctx, s.translate(st.query, s.write), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

func (s *postgresSession) commit(wake bool) error {
	commit := "COMMIT"
	if wake {
		commit = `NOTIFY "` + s.channel() + `"; COMMIT`
	}
	s.ctx = context.WithoutCancel(s.ctx) // An interrupted commit would have an unknown result.
	err := s.script(commit)
	if err == nil {
		_ = s.conn.Close() // It only returns the connection to the pool.
	}
	return err
}

func (s *postgresSession) rollback() {
	s.ctx = context.WithoutCancel(s.ctx)
	if s.script("ROLLBACK") != nil {
		// The pool must not reuse a connection that may be in a transaction.
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = s.conn.Close()
}

func (p *postgresDB) retryDelay(err error, failing time.Duration) time.Duration {
	if !p.temporary(err) || failing >= p.retryFor {
		return 0
	}
	return min(max(failing/2, time.Millisecond), time.Second/2)
}

// temporary uses the codes in the appendix "PostgreSQL Error Codes" of
// PostgreSQL's manual.
func (*postgresDB) temporary(err error) bool {
	code := sqlState(err)
	for _, prefix := range []string{
		"08",    // connection exception
		"25006", // read-only transaction, on a standby during a failover
		"25P03", // idle in transaction for too long
		"40",    // serialization failure or deadlock
		"53",    // out of disk space, memory or connections
		"55P03", // lock timeout
		"57",    // shutting down, starting up or canceled
		"58",    // I/O error
	} {
		if strings.HasPrefix(code, prefix) {
			return true
		}
	}
	_, network := errors.AsType[net.Error](err) // This includes context.DeadlineExceeded.
	lost := errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	// A driver's error for a closed connection says whether it is safe to retry.
	_, closed := errors.AsType[interface {
		error
		SafeToRetry() bool
	}](err)
	return code == "" && (network || lost || closed)
}

// sqlState returns the code of an error from the server, or "".
func sqlState(err error) string {
	if e, ok := errors.AsType[interface {
		error
		SQLState() string
	}](err); ok {
		return e.SQLState()
	}
	return ""
}

func (p *postgresDB) describe(err error) error { return fmt.Errorf("board %s: %w", p.Name, err) }

func (p *postgresDB) close() error {
	if p.ownsPool {
		return p.DB.Close()
	}
	return nil
}
