//go:build unix

package targets

import (
	"os/exec"
	"syscall"
)

// startGroup starts cmd as the leader of a new process group.
func startGroup(cmd *exec.Cmd) (killGroup func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, nil // the group may be empty
}
