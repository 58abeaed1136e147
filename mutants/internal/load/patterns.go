package load

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// ErrPattern means that a pattern or a build flag is wrong.
var ErrPattern = errors.New("bad pattern or build flag")

// matchPatterns returns the import paths of the packages to mutate, and checks that every pattern
// matches a package. It runs go list, because go/packages does not say which pattern matched what.
func matchPatterns(ctx context.Context, req Request) (map[string]bool, error) {
	patterns := slices.Concat(req.Patterns, req.TestPatterns)
	list := []string{"list", "-e", "-find", "-json=ImportPath,Name,Match,Module,Error,InvalidGoFiles"}
	cmd := exec.CommandContext(ctx, "go", slices.Concat(list, req.Flags, []string{"--"}, patterns)...)
	cmd.Dir, cmd.Env = req.Dir, req.Env
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		cause, _, _ := strings.Cut(strings.TrimSpace(string(exit.Stderr)), "\nusage:")
		if exit.ExitCode() == 2 || strings.HasPrefix(strings.TrimPrefix(cause, "go: "), "-") {
			return nil, fmt.Errorf("%w: %s", ErrPattern, cause)
		}
		return nil, buildError([]string{cause})
	} else if err != nil {
		return nil, err
	}
	targets, matched := map[string]bool{}, map[string]bool{}
	for listing := json.NewDecoder(bytes.NewReader(out)); listing.More(); {
		var pkg struct {
			ImportPath, Name      string
			Match, InvalidGoFiles []string
			Module                struct{ Main bool }
			Error                 struct{ Err string }
		}
		if err := listing.Decode(&pkg); err != nil {
			return nil, err
		}
		if pkg.Name == "" && len(pkg.InvalidGoFiles) == 0 {
			pattern := strings.Join(pkg.Match, " ")
			return nil, fmt.Errorf("%w: %s matches no package: %s", ErrPattern, pattern, pkg.Error.Err)
		}
		for _, pattern := range pkg.Match {
			matched[pattern] = matched[pattern] || pkg.Module.Main
			if pkg.Module.Main && slices.Contains(req.Patterns, pattern) {
				targets[pkg.ImportPath] = true
			}
		}
	}
	for _, pattern := range patterns {
		if !matched[pattern] {
			return nil, fmt.Errorf("%w: %s matches no package of this module", ErrPattern, pattern)
		}
	}
	return targets, nil
}
