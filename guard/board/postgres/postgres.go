// Package postgres lets [board.Open] open a PostgreSQL URL, with the pgx driver.
// Import it for its side effect:
//
//	import _ "github.com/redhanded-go/redhanded/guard/board/postgres"
//
// The URL starts with postgres:// or postgresql://. As with psql, environment
// variables such as PGPASSWORD and the file ~/.pgpass supply what it leaves out.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	_ "github.com/redhanded-go/redhanded/guard/board" // A keeper needs the board to be initialized.
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/guard/board/internal/pgdriver"
)

func init() {
	pgdriver.Open = open
	keeper.Main(keeper.WithDriver)
}

const (
	connectTimeout = 10 * time.Second
	// maxConnections lets a few transactions wait for a lock without delaying the others.
	maxConnections = 4
)

func open(ctx context.Context, rawURL string) (pgdriver.Pool, error) {
	config, err := parse(rawURL)
	if err != nil {
		return pgdriver.Pool{}, err
	}
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	pool := pgdriver.Pool{
		DB:   stdlib.OpenDB(*config),
		Name: fmt.Sprintf("postgres://%s@%s/%s", config.User, address, config.Database),
	}
	pooled, err := behindPooler(ctx, pool)
	switch {
	case err != nil:
		return pool, errors.Join(err, pool.DB.Close())
	case !pooled:
		pool.Listen = func(ctx context.Context, channel string, wake func()) { listen(ctx, config, channel, wake) }
	case config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement:
		// Named prepared statements belong to a session, which a pooler does not keep.
		err = pool.DB.Close()
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		pool.DB = stdlib.OpenDB(*config)
	}
	pool.DB.SetMaxOpenConns(maxConnections)
	return pool, err
}

// parse parses a URL. Its errors quote no part of the URL that could be a
// password, even if the URL is malformed.
func parse(rawURL string) (*pgx.ConnConfig, error) {
	u, err := url.Parse(rawURL)
	// An unescaped character in a password would make the rest of the password
	// part of the host's or the database's name, which messages show.
	_, rest, _ := strings.Cut(rawURL, "://")
	end := strings.IndexAny(rest, "/?#")
	if err != nil || strings.Count(rest, "@") > 1 || end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, fmt.Errorf("%w: want postgres://USER:PASSWORD@HOST:PORT/DATABASE, "+
			"with a numeric port and with characters such as @ / ? # %% percent-encoded", pgdriver.ErrBadURL)
	}
	config, err := pgx.ParseConfig(rawURL)
	if err != nil {
		// The error quotes the URL between backquotes, and then gives the cause.
		cause := err.Error()
		cause = cause[strings.LastIndex(cause, "`: ")+len("`: "):]
		password, _ := u.User.Password()
		for _, secret := range []string{password, u.Query().Get("password"), u.Query().Get("sslpassword")} {
			if secret != "" {
				cause = strings.ReplaceAll(cause, secret, "xxxxx")
			}
		}
		return nil, fmt.Errorf("%w: %s", pgdriver.ErrBadURL, cause)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "guard"
	}
	return config, nil
}

// behindPooler connects, and reports whether the other end is a pooler. A pooler
// greets its client with a made-up process ID, because it has yet to choose a
// server process.
func behindPooler(ctx context.Context, pool pgdriver.Pool) (pooled bool, err error) {
	conn, err := pool.DB.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	err = conn.Raw(func(driverConn any) error {
		c := driverConn.(*stdlib.Conn).Conn()
		var pid uint32
		err := c.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&pid)
		pooled = pid != c.PgConn().PID()
		return err
	})
	return pooled, err
}

// listen calls wake for each notification until ctx is done. It reconnects after
// any error, and does not report errors, because dispatchers also poll.
func listen(ctx context.Context, config *pgx.ConnConfig, channel string, wake func()) {
	for ctx.Err() == nil {
		if conn, err := pgx.ConnectConfig(ctx, config); err == nil {
			_, err = conn.Exec(ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize())
			for err == nil {
				wake() // The first call covers what was added before LISTEN.
				_, err = conn.WaitForNotification(ctx)
			}
			_ = conn.Close(ctx)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
