package gotool

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// Everything is ./... from dir. The go command refuses that above the modules
// of a workspace.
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

// IsPath reports whether a pattern names folders, and not import paths.
func IsPath(pattern string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(pattern), "/")
	return first == "." || first == ".." || filepath.IsAbs(pattern)
}

// Absolute resolves a pattern that is a path, from dir.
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

// InCopy makes patterns that are paths lead to the same place in a copy, in the
// plain form in which the go command says what each has matched.
func (p *Project) InCopy(patterns []string) []string {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		patterns[i] = path.Clean(pattern)
		if rel, err := filepath.Rel(p.Dir, Absolute(p.Dir, pattern)); err == nil && IsPath(pattern) {
			if patterns[i] = filepath.ToSlash(rel); !IsPath(rel) {
				patterns[i] = "./" + patterns[i]
			}
		}
	}
	return patterns
}
