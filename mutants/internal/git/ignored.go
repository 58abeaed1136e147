package git

import (
	"context"
	"slices"
	"strings"
)

// WithoutIgnored returns the files, named relative to dir, that git does not
// ignore. It returns them all if dir is in no repository, or if git ignores
// all of them, as it does in a scratch directory of some repository.
func WithoutIgnored(ctx context.Context, dir string, files []string) []string {
	if len(files) == 0 {
		return nil
	}
	cmd := repository{top: dir}.command(ctx, "check-ignore", "-z", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(files, "\x00") + "\x00")
	out, _ := output(ctx, cmd) // git prints nothing if it fails
	ignored := map[string]bool{}
	for file := range strings.SplitSeq(string(out), "\x00") {
		ignored[file] = true
	}
	kept := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return ignored[file] })
	if len(kept) == 0 {
		return files
	}
	return kept
}
