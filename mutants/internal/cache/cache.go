// Package cache stores verdicts, and returns them in later runs for as long as
// nothing that they depend on has changed.
//
// A verdict is stored with the hashes of its [Deps]: the suites that decided
// it, and the files and environment variables that their tests read. If the
// cache fails in any way, the run takes longer and its verdicts stay the same.
package cache

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Config describes the run that uses a cache.
type Config struct {
	// Dir is the directory of the cache, or empty for the default.
	Dir      string
	Program  *load.Program
	Pool     *worker.Pool
	Sources  map[string]string
	Settings Settings
	// Outputs are the absolute paths of the files that the run itself writes.
	Outputs []string
	// Concerns reports whether the source of a suite shows that it could detect a mutant.
	Concerns func(*load.Suite, *generate.Mutant) bool
	Warn     func(string)
}

// Settings are the options on which a verdict may depend.
type Settings struct {
	Flags           []string
	Skip            []mutant.Test
	Engine, Isolate string
	Timeout         time.Duration
	Memory          int64
	Serial, Reset   []string
	Independent     []string `json:",omitempty"`
	Tiers           map[string]config.Suite
}

// A Cache is safe for concurrent use. A nil Cache is empty and stores nothing.
type Cache struct {
	Config
	store *store

	mu      sync.Mutex
	hasher  *hasher
	suites  map[string]*load.Suite           // by import path
	valid   map[string]bool                  // whether the depHashes with a key are current
	tests   map[string][]mutant.Test         // lists of covering tests, by key
	killers map[*generate.Mutant]mutant.Test // see LastKiller
	records map[string]record                // the valid records, by mutant ID
	passes  map[string]*pass                 // by import path; nil if the suite has no valid pass
	list    *pendingList                     // see StoreList

	offers   map[*generate.Mutant]*offer // see Earlier
	growths  map[string]*growth          // by the key of a depHashes
	outlines map[*load.Suite]storedOutline
}

// Open opens the cache. If that fails, it warns and returns nil.
func Open(c Config) *Cache {
	s, err := openStore(c.Dir, c.Warn)
	var h *hasher
	if err == nil {
		c.Outputs = append(c.Outputs, filepath.Dir(s.path))
		if h, err = newHasher(c); err != nil {
			s.close()
		}
	}
	if err != nil {
		c.Warn(fmt.Sprintf("going on without the cache: %v", err))
		return nil
	}
	cache := &Cache{
		Config: c, store: s, hasher: h, suites: map[string]*load.Suite{}, valid: map[string]bool{},
		tests: map[string][]mutant.Test{}, killers: map[*generate.Mutant]mutant.Test{}, records: map[string]record{},
		passes: map[string]*pass{}, offers: map[*generate.Mutant]*offer{}, growths: map[string]*growth{},
		outlines: map[*load.Suite]storedOutline{},
	}
	for _, suite := range c.Program.Suites {
		cache.suites[suite.Package] = suite
	}
	return cache
}

// Close writes the entries that are still in memory, and closes the cache.
func (c *Cache) Close() {
	if c != nil {
		c.writeList()
		c.store.close()
	}
}

// A record is a stored verdict. Its larger parts are the same for many
// mutants, so they are stored once and the record has their keys.
type record struct {
	Mutant    string // the result of identity
	Change    string // the result of identity if the mutant were caught
	Deps      string // the key of a depHashes
	CoveredBy string // the key of a list of tests
	Verdict   mutant.Verdict
	Killers   []earlier.Killer
}

// variant tells a record from the others of the same mutant ID.
func (r record) variant() string { return hash(r.Mutant, r.Deps) }

// identity hashes a mutant and the suites that could detect it, so that a new
// such suite invalidates the verdict. It omits the suites for a generated
// mutant that was caught, because another suite cannot undo a kill.
func (c *Cache) identity(m *generate.Mutant, caught bool) string {
	parts := []string{c.hasher.common}
	for _, e := range m.Edits {
		text := c.Sources[e.File]
		if f := c.Program.Files[e.File]; f != nil {
			text = f.Text
		}
		parts = append(parts, c.hasher.text(e.File, text), strconv.Itoa(e.Start), strconv.Itoa(e.End), e.Text)
	}
	if n := m.Named; n != nil {
		parts = append(parts, fmt.Sprintf("%q %q %q %q", n.File, n.KilledBy, n.Command, n.Suites))
	}
	if caught && m.Generated() {
		return hash(parts...)
	}
	for _, suite := range c.Program.Suites {
		if c.Concerns(suite, m) {
			parts = append(parts, suite.Package)
		} else if p := c.passOf(suite); !caught && c.mayRead(p, m) {
			parts = append(parts, p.key)
		}
	}
	return hash(parts...)
}

// Verdict returns the stored verdict of a mutant, and whether there is a valid one.
// If some suites are not known to pass, call [Cache.Outdated] after running them.
func (c *Cache) Verdict(m *generate.Mutant) (mutant.Verdict, bool) {
	if c == nil {
		return mutant.Verdict{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.records[m.ID]
	if !ok {
		r, ok = c.find(m)
	}
	r.Verdict.CoveredBy = c.tests[r.CoveredBy]
	return r.Verdict, ok
}

// Outdated reports whether a verdict that Verdict returned has since become
// invalid. That happens to a missed mutant if a new or changed suite, which does
// not import the mutant, turns out to read its file.
func (c *Cache) Outdated(m *generate.Mutant) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.records[m.ID]
	if !ok || r.Verdict.Status.Caught() || r.Mutant == c.identity(m, false) {
		return false
	}
	delete(c.records, m.ID)
	return true
}

// find searches the store for a valid record of a mutant.
func (c *Cache) find(m *generate.Mutant) (record, bool) {
	var invalid []record
	for _, found := range c.store.get(m.ID) {
		var r record
		if json.Unmarshal(found.value, &r) != nil {
			continue
		}
		if _, known := c.killers[m]; !known && len(r.Verdict.KilledBy) > 0 {
			c.killers[m] = r.Verdict.KilledBy[0]
		}
		if c.accept(m, r) {
			c.store.touch(found)
			return r, true
		}
		invalid = append(invalid, r)
	}
	for _, r := range invalid {
		if o := c.offerOf(m, r); o != nil {
			c.offers[m] = o
			break
		}
	}
	return record{}, false
}

// accept reports whether a record is valid for a mutant. If so, it adds the record to c.records.
func (c *Cache) accept(m *generate.Mutant, r record) bool {
	if r.Mutant != c.identity(m, r.Verdict.Status.Caught()) || !c.isValid(r.Deps) {
		return false
	}
	if _, known := c.tests[r.CoveredBy]; !known {
		tests, ok := getShared[[]mutant.Test](c, r.CoveredBy)
		if !ok {
			return false
		}
		c.tests[r.CoveredBy] = tests
	}
	c.records[m.ID] = r
	return true
}

// LastKiller returns the test that killed a mutant most recently, even if that
// verdict is no longer valid. It returns the zero Test if Verdict found no kill.
func (c *Cache) LastKiller(m *generate.Mutant) mutant.Test {
	if c == nil {
		return mutant.Test{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.killers[m]
}

// Store stores the verdict of a mutant that was caught or missed. Any other
// verdict only withdraws the mutant's earlier one: a build, for example, can
// fail because of a package that no suite imports, which deps would not show.
func (c *Cache) Store(m *generate.Mutant, v mutant.Verdict, deps Deps) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if stored, ok := c.records[m.ID]; ok {
		delete(c.records, m.ID)
		c.store.put(m.ID, stored.variant(), mustMarshal(record{})) // valid for no mutant
	}
	if !v.Status.Caught() && !v.Status.Missed() {
		return
	}
	r := record{Mutant: c.identity(m, v.Status.Caught()), Verdict: v}
	r.Change, r.Killers = c.identity(m, true), deps.Killers
	hashes := c.hashDeps(deps)
	if o := c.offers[m]; o != nil {
		hashes.addInputs(o.deps)
	}
	r.Deps = putShared(c, hashes)
	r.CoveredBy = putShared(c, v.CoveredBy)
	r.Verdict.CoveredBy = nil
	if !c.hasher.changedDuringRun {
		c.records[m.ID] = r
		c.store.put(m.ID, r.variant(), mustMarshal(r))
	}
}

func mustMarshal[T depHashes | record | []mutant.Test | []string | Settings | Matrix](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // these types hold only strings and numbers
	}
	return data
}
