package board

import (
	"errors"
	"fmt"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/redhanded-go/redhanded/guard"
)

// Errors to test for with [errors.Is].
var (
	ErrNotBoard   = errors.New("the file is not a board")
	ErrNewerBoard = errors.New("the board is from a newer version")
	ErrInvalid    = errors.New("invalid argument")
	ErrNotFound   = errors.New("not on the board")
	// ErrStatus means that the task's status does not allow what was asked.
	ErrStatus = errors.New("wrong status")
	// ErrSuperseded means that the run no longer speaks for its task.
	ErrSuperseded = errors.New("the run is superseded")
)

// A HeldError is a refusal: a worker of the task may still be alive.
type HeldError struct {
	Task    string
	Holders []guard.Finding
}

// Error names the task and each of its holders.
func (e *HeldError) Error() string {
	holders := make([]string, len(e.Holders))
	for i, f := range e.Holders {
		holders[i] = f.String()
	}
	return fmt.Sprintf("task %q is held by %s", e.Task, strings.Join(holders, " and "))
}

// A StartError says that a task's worker could not be started.
type StartError struct {
	Task string
	Err  error
}

// Error names the task and the cause.
func (e *StartError) Error() string { return fmt.Sprintf("starting task %q: %v", e.Task, e.Err) }

// Unwrap returns the cause.
func (e *StartError) Unwrap() error { return e.Err }

// describe says which board an error of storage is about, and names the usual
// cause where SQLite's words do not.
func (b *Board) describe(err error) error {
	var hint string
	switch code(err) {
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		hint = "; the file and its directory must be writable: is the disk read-only?"
	case sqlite3.SQLITE_IOERR:
		hint = "; is the disk full?"
	}
	return fmt.Errorf("board %s: %w%s", b.path, err, hint)
}
