package recheck

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

// findUnchecked returns the names in code that is not type-checked: assembly files and, if a test
// may build a program, Go files that were not loaded.
func (c *Checker) findUnchecked() map[string]bool {
	p := c.program
	names := map[string]bool{}
	add := func(path string) {
		data, _ := os.ReadFile(path) // an unreadable file cannot be built either
		for word := range identifiers(string(data)) {
			// Assembly sees a constant only through go_asm.h, which gives it a prefix.
			if name, prefixed := strings.CutPrefix(word, "const_"); prefixed || filepath.Ext(path) != ".s" {
				names[name] = true
			}
		}
	}
	for _, pkg := range p.Packages {
		for _, path := range pkg.OtherFiles {
			add(path)
		}
	}
	if slices.ContainsFunc(effects.New(p).Suites(), func(s *effects.Suite) bool { return s.Spawns }) {
		_ = filepath.WalkDir(p.Root, func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() && d.Name() == "vendor" {
				return fs.SkipDir
			}
			if strings.HasSuffix(path, ".go") && p.Files[p.Name(path)] == nil {
				add(path)
			}
			return nil
		})
	}
	return names
}
