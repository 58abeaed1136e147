package cache

import (
	"maps"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// An offer is a verdict that would be valid if its suites had not changed.
type offer struct {
	earlier.Verdict
	*growth
}

// A growth compares a stored depHashes, whose inputs are all current, with the suites of this run.
type growth struct {
	deps depHashes
	// suites holds those that have at most gained something.
	suites map[*load.Suite]earlier.Additions
}

// Earlier returns a verdict that a mutant had before tests were added, or nil. Only a
// call of Verdict that finds no valid verdict looks for one.
func (c *Cache) Earlier(m *generate.Mutant) *earlier.Verdict {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.offers[m]; o != nil {
		return &o.Verdict
	}
	return nil
}

// offerOf returns what a record that is not valid can still say about a mutant, or nil.
func (c *Cache) offerOf(m *generate.Mutant, r record) *offer {
	if !m.Generated() || r.Verdict.Flaky || r.Change != c.identity(m, true) {
		return nil
	}
	g := c.growthOf(r.Deps)
	if len(g.suites) == 0 || r.Verdict.Status.Caught() && len(g.deps.Suites) > 1 {
		return nil
	}
	return &offer{earlier.Verdict{Verdict: r.Verdict, Killers: r.Killers, Suites: g.suites}, g}
}

// growthOf returns the growth since the depHashes with the given key. It has no suites
// if an input has changed.
func (c *Cache) growthOf(key string) *growth {
	if g := c.growths[key]; g != nil {
		return g
	}
	g := &growth{suites: map[*load.Suite]earlier.Additions{}}
	c.growths[key] = g
	var ok bool
	if g.deps, ok = getShared[depHashes](c, key); !ok || !c.hasSameInputs(g.deps) {
		return g
	}
	for pkg, outlineKey := range g.deps.Outlines {
		suite := c.suites[pkg]
		if hashes, ok := getShared[[]string](c, outlineKey); ok && suite != nil {
			if additions, ok := c.outlineOf(suite).Since(hashes); ok {
				g.suites[suite] = additions
			}
		}
	}
	return g
}

// A storedOutline is the outline of a suite in this run, with the key of its hashes.
type storedOutline struct {
	*earlier.Outline
	key string
}

func (c *Cache) outlineOf(suite *load.Suite) storedOutline {
	if _, known := c.outlines[suite]; !known {
		o := earlier.NewOutline(suite, c.hasher.withoutTests)
		c.outlines[suite] = storedOutline{o, putShared(c, o.Hashes())}
	}
	return c.outlines[suite]
}

// addInputs adds the inputs of an earlier verdict, whose runs may not have been repeated.
func (d *depHashes) addInputs(from depHashes) {
	maps.Copy(d.Env, from.Env)
	maps.Copy(d.Files, from.Files)
	maps.Copy(d.Stats, from.Stats)
	d.AllEnv, d.AllFiles = max(d.AllEnv, from.AllEnv), max(d.AllFiles, from.AllFiles)
}
