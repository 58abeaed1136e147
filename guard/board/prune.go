package board

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
)

// PruneOptions say what [Board.Prune] removes.
type PruneOptions struct {
	// OlderThan is the age of the newest history to remove.
	OlderThan time.Duration
	// DoneTasks also removes each Done task that has no history left, together
	// with its settings.
	DoneTasks bool
}

// Pruned counts what [Board.Prune] has removed.
type Pruned struct {
	Runs, Events, Tasks int
}

// pruneBatch is how many IDs one transaction covers. It keeps each transaction
// short, so that claims can go on meanwhile.
const pruneBatch = 2000

// Prune removes old history: settled runs with their spawns and events, and
// events that belong to no run. A run is settled once it has ended and its
// processes are known to be gone, so Prune never removes a run that may hold a
// task. IDs of runs are not used again.
//
// Prune works in short transactions. If it is interrupted, the next call
// finishes the work.
func (b *Board) Prune(ctx context.Context, opts PruneOptions) (pruned Pruned, err error) {
	if opts.OlderThan < 0 {
		return pruned, fmt.Errorf("%w: an age cannot be negative", ErrInvalid)
	}
	if _, err := b.review(ctx, ""); err != nil {
		return pruned, err
	}
	var cutoff stamp
	err = b.write(ctx, func(t *tx) error {
		t.readClock()
		cutoff = stamp(t.now.Add(-opts.OlderThan))
		if t.machine != nil {
			t.exec(pruneMachines, stamp(t.now.Add(-max(opts.OlderThan, 24*time.Hour))))
		}
		return nil
	})
	// prune applies a query that prunes to every range of IDs that has a row.
	prune := func(nextID, query string, args ...any) (total int) {
		for next, more := int64(0), true; more && err == nil; {
			var first int64
			var deleted int
			err = b.write(ctx, func(t *tx) error {
				deleted = 0
				if more = t.row(nextID, []any{next}, &first); more {
					t.exec(rememberLastRun)
					t.exec(setPruning, true)
					deleted = len(column[int](t, query, append([]any{first, first + pruneBatch - 1}, args...)...))
					t.exec(setPruning, false)
				}
				return nil
			})
			if err == nil {
				total += deleted
				next = first + pruneBatch
			}
		}
		return total
	}
	pruned.Runs = prune(nextRunID, pruneRuns, cutoff)
	prune(nextSpawnID, pruneSpawns)
	pruned.Events = prune(nextEventID, pruneEvents, cutoff)
	if opts.DoneTasks {
		pruned.Tasks = prune(nextTaskID, pruneTasks, cutoff)
	}
	if err != nil {
		return pruned, err
	}
	return pruned, b.pruneFiles(ctx)
}

// pruneFiles removes the run files that killed processes have left behind.
func (b *Board) pruneFiles(ctx context.Context) error {
	dir, prefix := filepath.Split(b.runFiles)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// The files are checked before the board is read. A claimer holds the lock
	// until its run is on the board, except for a moment after creating the file.
	var tokens []string
	for _, entry := range entries {
		token, ok := strings.CutPrefix(entry.Name(), prefix)
		if info, err := entry.Info(); ok && isToken(token) && err == nil && time.Since(info.ModTime()) > time.Hour {
			if !keeper.File(dir + entry.Name()).Read().Locked {
				tokens = append(tokens, token)
			}
		}
	}
	return b.read(ctx, func(t *tx) error {
		needed := column[string](t, unsettledTokens)
		for _, token := range tokens {
			if !slices.Contains(needed, token) {
				t.unused = append(t.unused, t.runFile(token))
			}
		}
		return nil
	})
}

// isToken reports whether s could have come from rand.Text.
func isToken(s string) bool {
	return len(s) >= 26 && strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
