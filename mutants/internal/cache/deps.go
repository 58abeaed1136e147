package cache

import (
	"encoding/json"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
)

// grounds are what a verdict rested on, each with the hash that it had.
type grounds struct {
	Suites     map[string]string
	Env, Files map[string]string
	// Tree is set when any file may matter.
	Tree string
}

func (c *Cache) groundsOf(basis judge.Basis) grounds {
	g := grounds{Suites: map[string]string{}, Env: map[string]string{}, Files: map[string]string{}}
	for _, suite := range basis.Suites {
		g.Suites[suite.Package] = c.world.suite(suite)
	}
	for _, in := range basis.Inputs {
		if in.Env {
			g.Env[in.Name] = c.world.variable(in.Name)
		} else {
			g.Files[in.Name] = c.world.file(in.Name)
		}
	}
	if basis.Everything {
		g.Tree = c.world.everything()
	}
	return g
}

// hold reports whether the grounds with that hash are still so.
func (c *Cache) hold(key string) bool {
	if holds, known := c.holds[key]; known {
		return holds
	}
	var g grounds
	holds := c.shared(key, func(data []byte) error { return json.Unmarshal(data, &g) })
	for pkg, was := range g.Suites {
		holds = holds && c.suites[pkg] != nil && c.world.suite(c.suites[pkg]) == was
	}
	for name, was := range g.Env {
		holds = holds && c.world.variable(name) == was
	}
	for name, was := range g.Files {
		holds = holds && c.world.file(name) == was
	}
	c.holds[key] = holds && (g.Tree == "" || g.Tree == c.world.everything())
	return c.holds[key]
}

// share stores data under its hash, and returns that.
func (c *Cache) share(data []byte) string {
	key := hash(string(data))
	if !c.holds[key] {
		c.holds[key] = true
		c.store.put(key, "", data)
	}
	return key
}

// shared decodes what share has stored, and reports whether it could.
func (c *Cache) shared(key string, decode func([]byte) error) bool {
	for _, r := range c.store.get(key) {
		if hash(string(r.value)) == key && decode(r.value) == nil {
			c.store.touch(r)
			return true
		}
	}
	return false
}
