package cache

import (
	"strconv"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
)

// sameCodeKey hashes a mutant, its package and all that the package imports.
func (c *Cache) sameCodeKey(m *generate.Mutant) string {
	pkg := c.Program.Files[m.Edits[0].File].Package.Package
	source := c.hasher.once("imports "+pkg.ID, func() string {
		var parts []string
		for dep := range packages.Postorder([]*packages.Package{pkg}) {
			parts = append(parts, c.hasher.dependency(dep))
		}
		return hash(parts...)
	})
	return "same code " + hash(source, c.identity(m, true))
}

// SameCode returns whether a mutant compiles to the code of the original, and whether that is known.
func (c *Cache) SameCode(m *generate.Mutant) (same, known bool) {
	if c == nil {
		return false, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	rows := c.store.get(c.sameCodeKey(m))
	if len(rows) == 0 {
		return false, false
	}
	c.store.touch(rows[0])
	return string(rows[0].value) == "true", true
}

// StoreSameCode stores whether a mutant compiles to the code of the original.
func (c *Cache) StoreSameCode(m *generate.Mutant, same bool) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := c.sameCodeKey(m); !c.hasher.changedDuringRun {
		c.store.put(key, "", strconv.AppendBool(nil, same))
	}
}
