//go:build !unix

package targets

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func startGroup(*exec.Cmd) (killGroup func(), err error) {
	return nil, fmt.Errorf("process groups: %w", errors.ErrUnsupported)
}

func tryLock(*os.File) (bool, error) { return false, fmt.Errorf("flock: %w", errors.ErrUnsupported) }
