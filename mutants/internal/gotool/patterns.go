package gotool

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// Everything returns patterns that match every package below dir. That is "./..."
// inside a module. The go command refuses "./..." above the modules of a workspace.
func (p *Project) Everything(dir string) []string {
	var patterns []string
	for _, module := range p.Modules {
		if tree.Within(module, dir) {
			patterns = append(patterns, filepath.Join(dir, "..."))
		} else if tree.Within(dir, module) || dir == p.Root {
			patterns = append(patterns, filepath.Join(module, "..."))
		}
	}
	if len(patterns) <= 1 && dir == p.Dir && (len(patterns) == 0 || patterns[0] == filepath.Join(dir, "...")) {
		return []string{"./..."}
	}
	return patterns
}

// IsPath reports whether a pattern names directories rather than import paths.
func IsPath(pattern string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(pattern), "/")
	return first == "." || first == ".." || filepath.IsAbs(pattern)
}

// Absolute makes a path pattern absolute, starting from dir. It follows the symbolic
// links in a pattern that is absolute already.
func Absolute(dir, pattern string) string {
	if !filepath.IsAbs(pattern) {
		return filepath.Join(dir, pattern)
	}
	base, wild := strings.CutSuffix(filepath.Clean(pattern), "...")
	if resolved, err := filepath.EvalSymlinks(base); err == nil && wild {
		return filepath.Join(resolved, "...")
	} else if err == nil {
		return resolved
	}
	return pattern
}

// InCopy makes path patterns relative to p.Dir, so that they also work in a copy.
// It cleans all patterns, as the go command does when it reports their matches.
func (p *Project) InCopy(patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		patterns[i] = path.Clean(pattern)
		if rel, err := filepath.Rel(p.Dir, Absolute(p.Dir, pattern)); err == nil && IsPath(pattern) {
			patterns[i] = filepath.ToSlash(rel)
			if !IsPath(rel) {
				patterns[i] = "./" + patterns[i]
			}
		}
	}
	return patterns
}
