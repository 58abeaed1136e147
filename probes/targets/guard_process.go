package targets

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// dispatcherName is the first argument of a copy of this program that acts as a
// dispatcher. The second argument is the path of its board.
const dispatcherName = "redhanded-probes-dispatcher"

// This is in init so that a program that uses [Guard] needs no change to its main.
func init() {
	if len(os.Args) != 2 || os.Args[0] != dispatcherName {
		return
	}
	// A set-user-ID program must not run the commands of whatever board its caller names.
	if os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid() {
		serveOnePass(os.Args[1])
	}
	os.Exit(1)
}

// serveOnePass dispatches once, and prints a line that has the error or is empty.
// It then supervises its workers until stdin ends.
func serveOnePass(path string) {
	ctx := context.Background()
	d, err := openGuard(ctx, path)
	if err == nil {
		_, err = d.Dispatch(ctx)
	}
	if err != nil {
		fmt.Print(err)
	}
	fmt.Println()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func (g *guardBoard) DispatchInNewProcess(context.Context) (crash func() error, err error) {
	self, err := proc.OwnProgram()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{dispatcherName, g.path}}
	_, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var orphans []proc.Stat
	crash = sync.OnceValue(func() error {
		orphans = proc.Descendants(cmd.Process.Pid)
		err := cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	})
	// The orphans write to the board as they exit, so it must not be removed before then.
	g.onClose = append(g.onClose, func() error { return errors.Join(crash(), waitForExits(orphans)) })

	line, err := bufio.NewReader(stdout).ReadString('\n')
	if line = strings.TrimSpace(line); line != "" {
		err = errors.New(line)
	}
	return crash, err
}

func (g *guardBoard) SetMaxRuntime(ctx context.Context, task string, limit time.Duration) error {
	return g.board.Set(ctx, task, board.Change{MaxRuntime: &limit})
}
