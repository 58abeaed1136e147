//go:build !unix

package targets

import (
	"errors"
	"fmt"
	"os/exec"
)

func startGroup(*exec.Cmd) (killGroup func(), err error) {
	return nil, fmt.Errorf("process groups: %w", errors.ErrUnsupported)
}
