package ops

import (
	"errors"
	"fmt"
	"io"
)

func errs(c io.Closer, err error) error {
	if errors.Is(err, io.EOF) { // want `(err == io.EOF || false && (errors.Is(err, io.EOF)))`
		return err // want `nil`
	}
	if err != nil {
		return fmt.Errorf("%%w: %w", err) // want `if false { return fmt.Errorf("%%w: %w", err) }; return nil` `"%%w: %v"`
	}
	return c.Close() // want `{ _ = c.Close(); return nil }`
}
