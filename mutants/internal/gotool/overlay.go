package gotool

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// CheckOverlay returns an error if the -overlay flag replaces a file of the
// project. In a copy, an absolute path in the overlay would match no file, and a
// relative path would hide the mutant. Either would give wrong verdicts.
func (p *Project) CheckOverlay(flags Flags) error {
	file := flags.given["overlay"]
	if file == "" {
		return nil
	}
	var overlay struct{ Replace map[string]string }
	data, err := os.ReadFile(Absolute(p.Dir, file))
	if err == nil {
		err = json.Unmarshal(data, &overlay)
	}
	if err != nil {
		return fmt.Errorf("-overlay %s: %w", file, err)
	}
	for _, name := range slices.Sorted(maps.Keys(overlay.Replace)) {
		dir := tree.Resolve(Absolute(p.Dir, filepath.Dir(name)))
		if slices.ContainsFunc(p.Directories(), func(root string) bool { return tree.Within(root, dir) }) {
			return fmt.Errorf("-overlay %s replaces %s, and mutate tests a copy of the project's files: "+
				"save the file and leave the flag out", file, name)
		}
	}
	return nil
}
