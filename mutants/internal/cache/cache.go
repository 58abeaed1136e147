// Package cache gives a verdict again when nothing that it rested on has changed.
//
// A verdict is stored with its grounds: a hash of each suite that had a say, and
// the files and variables that their tests read. Any fault of the cache costs
// time, and nothing else.
package cache

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Config says which run a cache serves.
type Config struct {
	// Dir is empty for the default.
	Dir      string
	Program  *load.Program
	Effects  *effects.Analysis
	Pool     *worker.Pool
	Sources  map[string]string
	Settings Settings
	// Outputs are the absolute paths of the files that the run itself writes.
	Outputs []string
	Warn    func(string)
}

// Settings are the options on which a verdict may depend.
type Settings struct {
	Flags           []string
	Skip            []mutant.Test
	Engine, Isolate string
	Timeout         time.Duration
	Memory          int64
	Serial, Reset   []string
	Tiers           map[string]config.Suite
}

// A Cache is safe for concurrent use. A nil one knows and keeps nothing.
type Cache struct {
	Config
	store *store

	mu     sync.Mutex
	world  *world
	suites map[string]*load.Suite
	// holds has for each hash of grounds whether they are so now, and tests the
	// lists of tests, by their hashes.
	holds   map[string]bool
	tests   map[string][]mutant.Test
	killers map[*generate.Mutant]mutant.Test
	// records has those that hold, by ID.
	records     map[string]record
	keepListing func()
}

// Open returns nil, after a warning, if there is no cache to be had.
func Open(c Config) *Cache {
	s, err := openStore(c.Dir, c.Warn)
	var w *world
	if err == nil {
		c.Outputs = append(c.Outputs, filepath.Dir(s.path))
		if w, err = newWorld(c); err != nil {
			s.close()
		}
	}
	if err != nil {
		c.Warn(fmt.Sprintf("going on without the cache: %v", err))
		return nil
	}
	cache := &Cache{
		Config: c, store: s, world: w, suites: map[string]*load.Suite{},
		holds: map[string]bool{}, tests: map[string][]mutant.Test{}, killers: map[*generate.Mutant]mutant.Test{},
		records: map[string]record{}, keepListing: func() {},
	}
	for _, suite := range c.Program.Suites {
		cache.suites[suite.Package] = suite
	}
	return cache
}

// Close writes what is left to write.
func (c *Cache) Close() {
	if c != nil {
		c.keepListing()
		c.store.close()
	}
}

// A record is a stored verdict. What many have in common is stored once, by its hash.
type record struct {
	// Mutant is a hash of what was tried, and of the suites that could have had a say.
	Mutant    string
	Grounds   string
	CoveredBy string
	Verdict   mutant.Verdict
}

// identity is the hash of a mutant. A verdict holds only among the same suites,
// unless it is that one of them catches a generated mutant.
func (c *Cache) identity(m *generate.Mutant, caught bool) string {
	parts := []string{c.world.common}
	for _, e := range m.Edits {
		text := c.Sources[e.File]
		if f := c.Program.Files[e.File]; f != nil {
			text = f.Text
		}
		parts = append(parts, c.world.text(e.File, text), strconv.Itoa(e.Start), strconv.Itoa(e.End), e.Text)
	}
	if m.Named != nil {
		parts = append(parts, fmt.Sprintf("%q %q %q %q", m.Named.File, m.Named.KilledBy, m.Named.Command, m.Named.Suites))
	}
	for _, suite := range c.Program.Suites {
		if (!caught || !m.Generated()) && judge.Concerns(c.Program, c.Effects.Suite(suite), m) {
			parts = append(parts, suite.Package)
		}
	}
	return hash(parts...)
}

// Verdict returns the mutant's verdict, if one is stored that still holds.
func (c *Cache) Verdict(m *generate.Mutant) (mutant.Verdict, bool) {
	if c == nil {
		return mutant.Verdict{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.records[m.ID]
	if !ok {
		ok = slices.ContainsFunc(c.store.get(m.ID), func(found row) bool {
			if r = (record{}); json.Unmarshal(found.value, &r) != nil {
				return false
			}
			if _, known := c.killers[m]; !known && len(r.Verdict.KilledBy) > 0 {
				c.killers[m] = r.Verdict.KilledBy[0]
			}
			if !c.accept(m, r) {
				return false
			}
			c.store.touch(found)
			return true
		})
	}
	r.Verdict.CoveredBy = c.tests[r.CoveredBy]
	return r.Verdict, ok
}

// accept reports whether a record holds for a mutant, and if so remembers it.
func (c *Cache) accept(m *generate.Mutant, r record) bool {
	if r.Mutant != c.identity(m, r.Verdict.Status.Caught()) || !c.hold(r.Grounds) {
		return false
	}
	if _, known := c.tests[r.CoveredBy]; !known {
		var tests []mutant.Test
		if !c.shared(r.CoveredBy, func(data []byte) error { return json.Unmarshal(data, &tests) }) {
			return false
		}
		c.tests[r.CoveredBy] = tests
	}
	c.records[m.ID] = r
	return true
}

// LastKiller returns the test that last killed a mutant whose verdict no longer holds.
func (c *Cache) LastKiller(m *generate.Mutant) mutant.Test {
	if c == nil {
		return mutant.Test{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.killers[m]
}

// Store keeps a final verdict.
func (c *Cache) Store(m *generate.Mutant, v mutant.Verdict, basis judge.Basis) {
	// A build may fail for the sake of a package that no suite imports.
	if c == nil || !v.Status.Caught() && !v.Status.Missed() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := record{Mutant: c.identity(m, v.Status.Caught()), Grounds: c.share(mustMarshal(c.groundsOf(basis))), CoveredBy: c.share(mustMarshal(v.CoveredBy)), Verdict: v}
	if r.Verdict.CoveredBy = nil; !c.world.moved {
		c.records[m.ID] = r
		c.store.put(m.ID, hash(r.Mutant, r.Grounds), mustMarshal(r))
	}
}

func passKey(suite *load.Suite) string { return "pass " + suite.Package }

// Passes reports whether a suite is known to pass as it is.
func (c *Cache) Passes(suite *load.Suite) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.store.get(passKey(suite)), func(r row) bool {
		ok := c.hold(string(r.value))
		if ok {
			c.store.touch(r)
		}
		return ok
	})
}

// StorePass keeps that the one suite of basis has passed.
func (c *Cache) StorePass(basis judge.Basis) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if key := c.share(mustMarshal(c.groundsOf(basis))); !c.world.moved {
		c.store.put(passKey(basis.Suites[0]), key, []byte(key))
	}
}

func mustMarshal[T grounds | record | []mutant.Test | Settings](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // these types hold only strings and numbers
	}
	return data
}
