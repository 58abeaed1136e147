package board

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/redhanded-go/redhanded/guard"
)

// Errors to test for with [errors.Is].
var (
	ErrNotBoard   = errors.New("the file is not a board")
	ErrNewerBoard = errors.New("the board is from a newer version")
	ErrInvalid    = errors.New("invalid argument")
	ErrNotFound   = errors.New("not on the board")
	// ErrStatus means that the task's status does not allow the operation.
	ErrStatus = errors.New("wrong status")
	// ErrSuperseded means that the run is no longer its task's current run.
	ErrSuperseded = errors.New("the run is superseded")
	// ErrMachineName means that another live machine has this machine's name.
	ErrMachineName = errors.New("another live machine has this machine's name")
)

var (
	errNoBoard       = rewordedError{fs.ErrNotExist, "there is no board here"}
	errForeignTables = rewordedError{ErrNotBoard, "the database has tables named guard_* that are not a board's"}
)

// A rewordedError matches a general error, but has a more precise message.
type rewordedError struct {
	err     error
	message string
}

func (e rewordedError) Error() string { return e.message }
func (e rewordedError) Unwrap() error { return e.err }

func newerBoardError(found, supported int) error {
	return fmt.Errorf("%w: it has format %d, and this version reads %d; upgrade guard", ErrNewerBoard, found, supported)
}

// A HeldError says that a claim was refused, because a worker of the task may
// still be alive.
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
