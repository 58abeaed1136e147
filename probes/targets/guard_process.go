package targets

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes/internal/kill"
)

// dispatcherName is the first argument of a copy of this program that acts as a
// dispatcher. The others are the path of its board and its limit on workers.
const dispatcherName = "redhanded-probes-dispatcher"

// This is in init so that a program that uses [Guard] needs no change to its main.
func init() {
	if len(os.Args) != 3 || os.Args[0] != dispatcherName {
		return
	}
	// A set-user-ID program must not run the commands of whatever board its caller names.
	if os.Getuid() == os.Geteuid() && os.Getgid() == os.Getegid() {
		serveOnePass(os.Args[1], os.Args[2])
	}
	os.Exit(1)
}

// serveOnePass dispatches once, and prints a line that has the error or is empty.
// It then supervises its workers until stdin ends.
func serveOnePass(path, maxWorkers string) {
	ctx := context.Background()
	d, err := openGuard(ctx, path)
	if err == nil {
		d.maxWorkers, err = strconv.Atoi(maxWorkers)
	}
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
	_, crash, err = g.launch()
	return crash, err
}

func (g *guardBoard) Launch(context.Context) (pids []int, err error) {
	pid, _, err := g.launch()
	return []int{pid}, err
}

// launch starts a dispatcher process, and waits for its first pass.
func (g *guardBoard) launch() (pid int, crash func() error, err error) {
	self, err := proc.OwnProgram()
	if err != nil {
		return 0, nil, err
	}
	cmd := &exec.Cmd{Path: self, Args: []string{dispatcherName, g.path, strconv.Itoa(g.maxWorkers)}}
	_, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return 0, nil, err
	}
	// If this process dies while the dispatcher is stopped, the kernel ends the orphaned group.
	if _, err := startGroup(cmd); err != nil {
		return 0, nil, err
	}
	var orphans []proc.Stat
	crash = sync.OnceValue(func() error {
		orphans = append(orphans, proc.Descendants(cmd.Process.Pid)...)
		err := cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	})
	// The orphans write to the board as they exit, so it must not be removed before then.
	g.onClose = append(g.onClose, func() error { return errors.Join(crash(), kill.Wait(orphans)) })

	line, err := bufio.NewReader(stdout).ReadString('\n')
	if line = strings.TrimSpace(line); line != "" {
		err = errors.New(line)
	}
	orphans = proc.Descendants(cmd.Process.Pid) // A probe may kill the dispatcher before crash does.
	return cmd.Process.Pid, crash, err
}

func (g *guardBoard) SetMaxRuntime(ctx context.Context, task string, limit time.Duration) error {
	return g.board.Set(ctx, task, board.Change{MaxRuntime: &limit})
}

func (g *guardBoard) SetMaxWorkers(_ context.Context, n int) error {
	g.maxWorkers = n
	return nil
}

func (g *guardBoard) SetMaxFailures(ctx context.Context, task string, n int) error {
	return g.board.Set(ctx, task, board.Change{MaxFailures: &n})
}
