package cli

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
)

// globsWithin converts --exclude globs that start at the root of the project
// into globs that start at a module. prefix is the path between the two.
func globsWithin(prefix string, globs []string) []string {
	if prefix == "." {
		return globs
	}
	var within []string
	for _, glob := range globs {
		rest, inModule := strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(glob, "./"), "/"), prefix+"/")
		switch {
		case config.Covers([]string{glob}, prefix):
			within = append(within, "**")
		case inModule:
			within = append(within, "./"+rest)
		case strings.HasPrefix(glob, "**/") || !strings.Contains(strings.TrimSuffix(glob, "/"), "/"):
			within = append(within, glob)
		}
	}
	return within
}

// warnOfUnusedGlobs names the --exclude globs that match nothing below root.
// Such a glob is usually mistyped, or starts at the wrong directory.
func warnOfUnusedGlobs(root string, globs []string) {
	unused := slices.Clone(globs)
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, _ error) error {
		unused = slices.DeleteFunc(unused, func(glob string) bool { return config.Covers([]string{glob}, name) })
		switch {
		case len(unused) == 0:
			return fs.SkipAll
		case name == ".git":
			return fs.SkipDir
		}
		return nil
	})
	for _, glob := range unused {
		warn(fmt.Sprintf("--exclude %s matches no file: a glob with a slash starts at %s", glob, root))
	}
}
