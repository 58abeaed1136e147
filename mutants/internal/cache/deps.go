package cache

import (
	"encoding/json"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Deps are what a verdict depends on.
type Deps struct {
	// Suites has the suite that caught the mutant, or else all that could have caught it.
	Suites []*load.Suite
	Inputs []worker.Input
	// Everything is set if any file may matter, as when a custom command decided the verdict.
	Everything bool
}

// depHashes is the stored form of [Deps]. It maps each name to a hash.
type depHashes struct {
	Suites, Env, Files map[string]string
	AllFiles           string // empty unless any file may matter
}

func (c *Cache) hashDeps(deps Deps) depHashes {
	d := depHashes{Suites: map[string]string{}, Env: map[string]string{}, Files: map[string]string{}}
	for _, suite := range deps.Suites {
		d.Suites[suite.Package] = c.hasher.suite(suite)
	}
	for _, in := range deps.Inputs {
		if in.Any {
			continue
		} else if in.Env {
			d.Env[in.Name] = c.hasher.variable(in.Name)
		} else {
			d.Files[in.Name] = c.hasher.file(in.Name)
		}
	}
	if deps.Everything {
		d.AllFiles = c.hasher.allFiles()
	}
	return d
}

// isValid reports whether every hash in the depHashes with the given key is still current.
func (c *Cache) isValid(key string) bool {
	if valid, known := c.valid[key]; known {
		return valid
	}
	d, valid := getShared[depHashes](c, key)
	for pkg, was := range d.Suites {
		valid = valid && c.suites[pkg] != nil && c.hasher.suite(c.suites[pkg]) == was
	}
	for name, was := range d.Env {
		valid = valid && c.hasher.variable(name) == was
	}
	for name, was := range d.Files {
		valid = valid && c.hasher.file(name) == was
	}
	c.valid[key] = valid && (d.AllFiles == "" || d.AllFiles == c.hasher.allFiles())
	return c.valid[key]
}

// putShared stores a value that many records refer to. It returns the key, which is a hash of the value.
func putShared[T depHashes | []mutant.Test](c *Cache, value T) string {
	data := mustMarshal(value)
	key := hash(string(data))
	if !c.valid[key] {
		c.valid[key] = true
		c.store.put(key, "", data)
	}
	return key
}

// getShared returns the value that putShared stored under key, and whether it is there and intact.
func getShared[T depHashes | []mutant.Test](c *Cache, key string) (value T, ok bool) {
	rows := c.store.get(key)
	if len(rows) == 0 || hash(string(rows[0].value)) != key || json.Unmarshal(rows[0].value, &value) != nil {
		return value, false
	}
	c.store.touch(rows[0])
	return value, true
}
