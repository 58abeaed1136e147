package workspace

import "errors"

// ErrUsage is wrapped by every error that the options or a mutants.toml cause.
var ErrUsage = errors.New("bad usage")

// Usage returns an error that has the text of err, and wraps both err and [ErrUsage].
func Usage(err error) error { return usageError{err} }

type usageError struct{ error }

func (e usageError) Unwrap() []error { return []error{e.error, ErrUsage} }

// A rewordedError wraps an error and replaces its text.
type rewordedError struct {
	cause error
	text  string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
