package worker

import (
	"context"
	"slices"
	"strings"
)

// Listing compiles packages with flags for the compiler, and returns all that it prints.
func (w *Worker) Listing(ctx context.Context, b *Build, gcflags string, packages ...string) (string, error) {
	if err := w.reset(b); err != nil {
		return "", err
	}
	args := slices.Concat([]string{"go", "list"}, w.pool.Flags.Build,
		[]string{"-export", "-f={{/* nothing */}}", "-gcflags=" + gcflags}, packages)
	cmd := w.command(Command{Args: args, Dir: w.pool.Project.Root})
	w.useUsersCache(cmd) // That is quicker, and the listing adds little to the cache.
	cmd.Env = append(cmd.Env, "GOGC=400")
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	r, err := w.run(ctx, cmd, Limits{})
	if err == nil && r.Failed() {
		err = &BuildError{strings.TrimSpace(out.String())}
	}
	return out.String(), err
}
