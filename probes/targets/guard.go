package targets

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board"
	"github.com/redhanded-go/redhanded/probes"
)

// guardGrace is the time between TERM and KILL, and the only setting that is
// not the board's default. The probes' workers ignore TERM however long it is.
const guardGrace = 500 * time.Millisecond

// Guard returns a board of package guard/board as a dispatcher. It starts
// workers with its own Dispatch.
func Guard() probes.Target {
	return probes.Target{
		Name: "guard",
		Doc:  "this module's dispatcher: guard/board",
		Open: func(ctx context.Context, dir string) (probes.Dispatcher, error) {
			g, err := openGuard(ctx, filepath.Join(dir, "board.db"))
			if err != nil {
				return nil, err
			}
			return g, nil
		},
	}
}

// openGuard opens the board at a path or URL.
func openGuard(ctx context.Context, path string) (*guardBoard, error) {
	b, err := board.Open(ctx, path, board.Options{Grace: guardGrace})
	if err != nil {
		return nil, err
	}
	return &guardBoard{board: b, path: path}, nil
}

type guardBoard struct {
	board      *board.Board
	path       string
	maxWorkers int // 0 for no limit
	passes     []board.Pass
	onClose    []func() error
}

// Seed builds the task's history with the board's own methods. The spawns are
// recorded last, so that no claim is refused because of them.
func (g *guardBoard) Seed(ctx context.Context, task probes.Task) error {
	err := g.board.Add(ctx, board.Task{
		Name: task.Name, Command: task.Command, Params: task.Params, Door: board.Door(task.Door),
		RetryDelay: time.Nanosecond, // A probe expects the next pass to retry.
	})
	if err != nil {
		return err
	}
	ids := make([]int64, len(task.Runs))
	for i, run := range task.Runs {
		if run.EndedAt.IsZero() && i < len(task.Runs)-1 {
			return fmt.Errorf("a board cannot have a run after one that is open: %w", errors.ErrUnsupported)
		}
		if ids[i], err = g.seedRun(ctx, task, run); err != nil {
			return err
		}
	}
	for i, run := range task.Runs {
		for _, s := range run.Spawns {
			if err := g.seedSpawn(ctx, ids[i], s); err != nil {
				return err
			}
		}
	}
	return nil
}

// seedRun claims the task through a board whose clock and TTL give the run its times.
func (g *guardBoard) seedRun(ctx context.Context, task probes.Task, run probes.Run) (id int64, err error) {
	now := run.ClaimedAt
	b, err := board.Open(ctx, g.path, board.Options{
		TTL: max(run.ExpiresAt.Sub(run.ClaimedAt), time.Nanosecond),
		Now: func() time.Time { return now },
	})
	if err != nil {
		return 0, err
	}
	defer b.Close()
	if err := b.Set(ctx, task.Name, board.Change{MaxRuntime: &run.MaxRuntime}); err != nil {
		return 0, err
	}
	claimed, err := b.Claim(ctx, task.Name, board.Door(task.Door))
	switch {
	case err != nil:
	case !run.EndedAt.IsZero():
		now = run.EndedAt
		err = b.Finish(ctx, claimed.ID, board.Crashed, "")
	case !task.Claimed: // This queues the task and leaves its run open.
		err = errors.Join(b.Block(ctx, task.Name, "seeded"), b.Unblock(ctx, task.Name))
	}
	// The limit was for the seeded run. The next worker must live as long as the probe.
	return claimed.ID, errors.Join(err, b.Set(ctx, task.Name, board.Change{MaxRuntime: new(time.Duration)}))
}

func (g *guardBoard) seedSpawn(ctx context.Context, run int64, s probes.Spawn) (err error) {
	var spawn guard.Spawn
	if s.IdentityOf != 0 {
		if spawn, err = guard.NewSpawn(s.IdentityOf); err != nil {
			return err
		}
	}
	spawn.PID, spawn.Recorded = s.PID, s.RecordedAt
	return g.board.RecordSpawn(ctx, run, spawn)
}

func (g *guardBoard) Dispatch(ctx context.Context) (string, error) {
	pass, err := g.board.Dispatch(ctx, board.DispatchOptions{Limit: g.maxWorkers})
	g.passes = append(g.passes, pass)
	var messages []string
	for _, run := range pass.Started {
		messages = append(messages, "started "+run.Task)
	}
	for _, refusal := range pass.Refused {
		messages = append(messages, refusal.Error())
	}
	for _, failure := range pass.Failed {
		err = errors.Join(err, failure)
	}
	return strings.Join(messages, "; "), err
}

func (g *guardBoard) RunOpen(ctx context.Context, task string) (bool, error) {
	runs, err := g.board.Runs(ctx, task)
	return len(runs) > 0 && runs[0].Open(), err
}

func (g *guardBoard) Pull(ctx context.Context, task string, command probes.Lever) (message string, err error) {
	switch command {
	case probes.Reclaim:
		err = g.board.Reclaim(ctx, task)
	case probes.Block:
		err = g.board.Block(ctx, task, "probed")
	case probes.Unblock:
		err = g.board.Unblock(ctx, task)
	case probes.Complete:
		err = g.completeAndAdd(ctx, task)
	default:
		err = fmt.Errorf("admin command %q: %w", command, errors.ErrUnsupported)
	}
	if held, ok := errors.AsType[*board.HeldError](err); ok {
		return held.Error(), nil
	}
	return "", err
}

func (g *guardBoard) completeAndAdd(ctx context.Context, name string) error {
	task, err := g.board.Task(ctx, name)
	if err != nil {
		return err
	}
	if err := g.board.Complete(ctx, name); err != nil {
		return err
	}
	return g.board.Add(ctx, task)
}

func (g *guardBoard) Set(ctx context.Context, task, key, value string) (string, error) {
	return "", g.board.Set(ctx, task, board.Change{Params: map[string]string{key: value}})
}

func (g *guardBoard) Alerts(ctx context.Context, task string) (pids []int, err error) {
	alerts, err := g.board.Alerts(ctx)
	for _, alert := range alerts {
		if alert.Task == task {
			pids = append(pids, alert.Holder.Spawn.PID)
		}
	}
	return pids, err
}

func (g *guardBoard) Close() (err error) {
	for _, f := range g.onClose {
		err = errors.Join(err, f())
	}
	for _, pass := range g.passes {
		err = errors.Join(err, pass.Wait())
	}
	return errors.Join(err, g.board.Close())
}
