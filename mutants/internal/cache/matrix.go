package cache

import (
	"encoding/json"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Matrix is the kill matrix of a list of mutants. It is stored as one entry, apart
// from the verdicts, because whether a test is excluded matters to every row.
type Matrix struct {
	mutant.Matrix
	// Rows has a row for each mutant, in the order of the list.
	Rows []mutant.Row
}

// matrixKey hashes the mutants, the suites that could detect them, and the tests.
func (c *Cache) matrixKey(list []*generate.Mutant, tests []mutant.Test) string {
	parts := []string{c.hasher.common, string(mustMarshal(tests))}
	for _, m := range list {
		parts = append(parts, c.identity(m, false))
	}
	return "matrix " + hash(parts...)
}

// Matrix returns the stored matrix of some mutants and tests, and whether there is a valid one.
func (c *Cache) Matrix(list []*generate.Mutant, tests []mutant.Test) (Matrix, bool) {
	if c == nil {
		return Matrix{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, found := range c.store.get(c.matrixKey(list, tests)) {
		var m Matrix
		if c.isValid(found.variant) && json.Unmarshal(found.value, &m) == nil && len(m.Rows) == len(list) {
			c.store.touch(found)
			return m, true
		}
	}
	return Matrix{}, false
}

// StoreMatrix stores the matrix of some mutants and tests.
func (c *Cache) StoreMatrix(list []*generate.Mutant, tests []mutant.Test, m Matrix, deps Deps) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key, variant := c.matrixKey(list, tests), putShared(c, c.hashDeps(deps))
	if !c.hasher.changedDuringRun {
		c.store.put(key, variant, mustMarshal(m))
	}
}
