package cache

import (
	"encoding/json"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Deps are what a verdict depends on.
type Deps struct {
	// Suites has the suite that caught the mutant, or else all that could have caught it.
	Suites []*load.Suite
	Inputs []worker.Input
	// Everything is set if any file or environment variable may matter, as when
	// a custom command decided the verdict.
	Everything bool
	// Killers are the tests that caught the mutant, if they are known.
	Killers []earlier.Killer
}

// depHashes is the stored form of [Deps].
type depHashes struct {
	// These map a name to its hash. Files were opened, and Stats were not.
	Suites, Env, Files, Stats map[string]string
	// Outlines maps the name of a suite to the key of its outline.
	Outlines map[string]string
	// These are empty unless any file, or any environment variable, may matter.
	AllFiles, AllEnv string
}

func (c *Cache) hashDeps(deps Deps) depHashes {
	h := c.hasher
	d := depHashes{
		Suites: map[string]string{}, Env: map[string]string{}, Files: map[string]string{}, Stats: map[string]string{},
		Outlines: map[string]string{},
	}
	for _, suite := range deps.Suites {
		d.Suites[suite.Package] = h.suite(suite)
		d.Outlines[suite.Package] = c.outlineOf(suite).key
	}
	for _, in := range deps.Inputs {
		switch {
		case in.Env && in.Any:
			d.AllEnv = h.allEnv()
		case in.Env:
			d.Env[in.Name] = h.variable(in.Name)
		case in.Any:
			d.AllFiles = h.allFiles()
		case in.Opened:
			d.Files[in.Name] = h.file(in.Name)
		default:
			d.Stats[in.Name] = h.stat(in.Name)
		}
	}
	if deps.Everything {
		d.AllFiles = h.allFiles()
		d.AllEnv = h.allEnv()
	}
	return d
}

// isValid reports whether every hash in the depHashes with the given key is still current.
func (c *Cache) isValid(key string) bool {
	if valid, known := c.valid[key]; known {
		return valid
	}
	d, ok := getShared[depHashes](c, key)
	c.valid[key] = ok && unchanged(d.Suites, c.hashSuite) && c.hasSameInputs(d)
	return c.valid[key]
}

// hasSameInputs reports whether the hashes of files and environment variables are still current.
func (c *Cache) hasSameInputs(d depHashes) bool {
	h := c.hasher
	return unchanged(d.Env, h.variable) && unchanged(d.Files, h.file) && unchanged(d.Stats, h.stat) &&
		(d.AllEnv == "" || d.AllEnv == h.allEnv()) && (d.AllFiles == "" || d.AllFiles == h.allFiles())
}

// unchanged reports whether current returns the stored hash for every name.
func unchanged(stored map[string]string, current func(name string) string) bool {
	for name, was := range stored {
		if current(name) != was {
			return false
		}
	}
	return true
}

// hashSuite returns "" if the package has no suite in this run.
func (c *Cache) hashSuite(pkg string) string {
	if c.suites[pkg] == nil {
		return ""
	}
	return c.hasher.suite(c.suites[pkg])
}

// putShared stores a value that many records refer to. It returns the key, which is a hash of the value.
func putShared[T depHashes | []mutant.Test | []string](c *Cache, value T) string {
	data := mustMarshal(value)
	key := hash(string(data))
	if !c.valid[key] {
		c.valid[key] = true
		c.store.put(key, "", data)
	}
	return key
}

// getShared returns the value that putShared stored under key, and whether it is there and intact.
func getShared[T depHashes | []mutant.Test | []string](c *Cache, key string) (value T, ok bool) {
	rows := c.store.get(key)
	if len(rows) == 0 || hash(string(rows[0].value)) != key || json.Unmarshal(rows[0].value, &value) != nil {
		return value, false
	}
	c.store.touch(rows[0])
	return value, true
}
