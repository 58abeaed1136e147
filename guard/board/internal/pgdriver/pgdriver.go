// Package pgdriver lets package board use the driver in package postgres
// without importing it, so that a program that uses only SQLite does not link
// the driver.
package pgdriver

import (
	"context"
	"database/sql"
	"errors"
)

// A Pool is a set of connections to one database.
type Pool struct {
	DB *sql.DB
	// Name describes the database in messages. It has no password.
	Name string
	// Listen calls wake for each notification on a channel, until ctx is done.
	// Listen is nil if the connections cannot receive notifications.
	Listen func(ctx context.Context, channel string, wake func())
}

// ErrBadURL is the error of Open for a URL that cannot be parsed.
var ErrBadURL = errors.New("the PostgreSQL URL is not valid")

// Open connects to the database at url. If it cannot connect, it still sets the
// pool's Name. Open is nil unless package postgres is imported.
var Open func(ctx context.Context, url string) (Pool, error)
