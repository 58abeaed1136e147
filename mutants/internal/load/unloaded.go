package load

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// findUnseen returns the names that occur where the type checker has not looked:
// in assembly and, if a test may build a program, in Go files outside the run.
func (p *Program) findUnseen() map[string]bool {
	names := map[string]bool{}
	add := func(path string) {
		data, _ := os.ReadFile(path) // what cannot be read cannot be built
		for word := range words(string(data)) {
			names[strings.TrimPrefix(word, "const_")] = true // as go_asm.h calls a constant
		}
	}
	for _, pkg := range p.Packages {
		for _, path := range pkg.OtherFiles {
			add(path)
		}
	}
	if p.Spawns == nil || p.Spawns() {
		_ = filepath.WalkDir(p.request.Root, func(path string, d fs.DirEntry, err error) error {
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
