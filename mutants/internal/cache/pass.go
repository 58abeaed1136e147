package cache

import (
	"path/filepath"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A pass is a run of a whole suite that succeeded without a mutant. It also
// shows which source files the suite reads, and so which mutants it may detect.
type pass struct {
	key  string // the key of deps
	deps depHashes
}

func passKey(suite *load.Suite) string { return "pass " + suite.Package }

// passOf returns the valid pass of a suite, or nil if there is none.
func (c *Cache) passOf(suite *load.Suite) *pass {
	if p, known := c.passes[suite.Package]; known {
		return p
	}
	c.passes[suite.Package] = nil
	for _, r := range c.store.get(passKey(suite)) {
		if key := string(r.value); c.isValid(key) {
			if deps, ok := getShared[depHashes](c, key); ok {
				c.store.touch(r)
				c.passes[suite.Package] = &pass{key, deps}
				break
			}
		}
	}
	return c.passes[suite.Package]
}

// Passes reports whether a suite is known to pass without a mutant.
func (c *Cache) Passes(suite *load.Suite) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.passOf(suite) != nil
}

// StorePass records that the only suite of deps has passed without a mutant.
func (c *Cache) StorePass(deps Deps) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	suite := deps.Suites[0]
	if c.passOf(suite) != nil {
		return // stored verdicts refer to that pass by its key
	}
	p := &pass{deps: c.hashDeps(deps)}
	p.key = putShared(c, p.deps)
	c.passes[suite.Package] = p
	if !c.hasher.changedDuringRun {
		c.store.put(passKey(suite), p.key, []byte(p.key))
	}
}

// MayRead reports whether a suite is known to pass, and to read a file that a
// mutant changes or to read files unobserved. Such a suite can detect the
// mutant without importing it.
func (c *Cache) MayRead(suite *load.Suite, m *generate.Mutant) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.mayRead(c.passOf(suite), m)
}

func (c *Cache) mayRead(p *pass, m *generate.Mutant) bool {
	return p != nil && slices.ContainsFunc(m.Edits, func(e mutant.Edit) bool {
		return p.deps.AllFiles != "" || p.deps.Files[c.inputName(e.File)] != ""
	})
}

// inputName converts the name of a mutant's file to the name that it has as an input.
func (c *Cache) inputName(file string) string {
	return c.hasher.once("name "+file, func() string {
		return c.hasher.snapshot.Rel(filepath.Join(c.Pool.Project.Root, filepath.FromSlash(file)))
	})
}
