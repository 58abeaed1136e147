// Package board stores tasks, their runs and an event log, and starts workers
// under the rule of package guard: a task never has two live workers, and a
// worker that has provably exited never keeps its task from starting.
//
// A board is a SQLite file, which the processes of one machine can share, or a
// PostgreSQL database, which many machines can share.
//
// There are three ways to run a task. [Board.Exec] runs one command under the
// task's name. [Board.Dispatch] and [Board.Serve] start the tasks that are
// queued. With [Board.Claim], [Board.RecordSpawn] and [Board.Finish], you start
// the worker yourself.
//
// # Keepers
//
// Each worker that the board starts has a keeper. The keeper is the worker's
// parent, and holds the task until every descendant of the worker has exited.
// It outlives the calling program, enforces the maximum runtime, and records
// the result if the calling program cannot.
//
// A keeper is a copy of the running program. This package takes the copy over
// while it is being initialized, so main never runs in it. The init functions
// of some other packages do run in the copy.
//
// A worker that you start yourself has no keeper. It holds its task while it or
// a member of its process group is alive.
package board

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// Options are a board's settings. They are not stored, so each process that
// opens the board passes its own. A zero field takes its default.
type Options struct {
	// TTL is how long a claim lasts without a heartbeat before its worker is
	// checked. The default is 15 minutes.
	TTL time.Duration
	// Silence is how long a live worker may go without a heartbeat before it
	// is stopped. The default is an hour.
	Silence time.Duration
	// Grace is the time between SIGTERM and SIGKILL. The default is 5 seconds.
	Grace time.Duration
	// MaxFailures is how many failures in a row block a task that sets no
	// number of its own. The default is 3.
	MaxFailures int
	// Now returns the time for records and for expiry. It affects neither waits
	// nor keepers. A PostgreSQL board uses the server's clock instead. The
	// default is [time.Now].
	Now func() time.Time
	// Logger receives each event that this process adds to the log, and a
	// warning when the board cannot be reached.
	Logger *slog.Logger

	// MustExist makes opening fail with [fs.ErrNotExist] if there is no board,
	// instead of creating a board.
	MustExist bool
	// Machine is this machine's name on a PostgreSQL board. The name must be
	// unique, and must stay the same after a reboot. The default is the host name.
	Machine string
	// StateDir is where a PostgreSQL board keeps files about this machine's
	// runs. It must be on a local disk, and must survive a reboot. The default
	// is "guard" under $XDG_STATE_HOME or ~/.local/state.
	StateDir string
}

// A Board is an open board. It is safe for concurrent use.
type Board struct {
	db      database
	opts    Options
	self    guard.Identity
	look    func(guard.Spawn) guard.Sighting
	machine *machine // nil on SQLite
	// location is the path or URL that opens the board, or "" if the caller
	// brought the connections. A URL may hold a password.
	location string
	// runFiles is the path of a run's file, without the run's token at the end.
	runFiles string
	fileLike fs.FileInfo // gives run files their owner and mode, unless it is nil
	// recordFor is how long a claimer tries to record a result while the board
	// is unavailable, before it leaves that to the keeper.
	recordFor time.Duration
	// abandoned has the tokens of claims that this process made without
	// learning whether they were committed. It has started no worker for them.
	abandoned sync.Map
}

// connectionString matches what is meant as the address of a server. Taking it
// for a path would create a file whose name may hold a password.
var connectionString = regexp.MustCompile(`^\s*[A-Za-z][\w+.:-]*://|^postgres(ql)?:|^\s*(host|dbname|user|password)=`)

// Open opens the SQLite board at path. If there is no file, Open creates a board
// that only its owner can read. Any other file is left unchanged, and the error
// is [ErrNotBoard] or [ErrNewerBoard].
//
// If the program imports package guard/board/postgres, path may also be a URL
// that starts with postgres:// or postgresql://. See [OpenPostgres].
func Open(ctx context.Context, path string, opts Options) (*Board, error) {
	b, err := newBoard(opts)
	switch {
	case err != nil:
	case strings.HasPrefix(path, "postgres://") || strings.HasPrefix(path, "postgresql://"):
		err = b.openURL(ctx, path)
	case connectionString.MatchString(path):
		err = fmt.Errorf("%w: a board is a file's path, or a URL that starts with postgres://", ErrInvalid)
	default:
		err = b.openSQLite(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func newBoard(opts Options) (*Board, error) {
	if min(opts.TTL, opts.Silence, opts.Grace) < 0 || opts.MaxFailures < 0 {
		return nil, fmt.Errorf("%w: a board's options cannot be negative", ErrInvalid)
	}
	opts.TTL = cmp.Or(opts.TTL, 15*time.Minute)
	opts.Silence = cmp.Or(opts.Silence, time.Hour)
	opts.Grace = cmp.Or(opts.Grace, 5*time.Second)
	opts.MaxFailures = cmp.Or(opts.MaxFailures, 3)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Board{opts: opts, self: guard.Self(), look: guard.Look, recordFor: time.Minute}, nil
}

// Close closes the board. Workers keep running, and keep holding their tasks.
func (b *Board) Close() error { return b.db.close() }
