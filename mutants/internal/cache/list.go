package cache

import (
	"bytes"
	"encoding/gob"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A listing is all the generated mutants of a run, with their verdicts. With it
// an unchanged project needs no type checking, and one read of the database.
type listing struct {
	Entries []entry
	// Warnings are what generating them had to say.
	Warnings []string
}

type entry struct {
	Mutant  mutant.Mutant
	Ignored string
	Record  record
}

// Generate returns the mutants that generate would. If the source is as it was
// in an earlier run that chose the same, and each has a verdict that still
// holds, generate is not called, and the mutants cannot be woven.
// choice is empty if the mutants depend on more than it and the source.
func (c *Cache) Generate(choice string, warn func(string), generate func(warn func(string)) ([]*generate.Mutant, error)) ([]*generate.Mutant, error) {
	if c == nil || choice == "" {
		return generate(warn)
	}
	parts := []string{c.world.common, choice}
	for _, pkg := range c.Program.Dependencies() {
		parts = append(parts, c.world.dependency(pkg))
	}
	for _, pkg := range c.Program.Targets {
		parts = append(parts, pkg.ID)
	}
	key := "listing " + hash(parts...)
	if mutants, warnings, ok := c.recall(key); ok {
		for _, warning := range warnings {
			warn(warning)
		}
		return mutants, nil
	}
	var warnings []string
	mutants, err := generate(func(warning string) {
		c.mu.Lock()
		warnings = append(warnings, warning)
		c.mu.Unlock()
		warn(warning)
	})
	if err == nil {
		c.keepListing = func() { c.keep(key, mutants, warnings) }
	}
	return mutants, err
}

func (c *Cache) recall(key string) (mutants []*generate.Mutant, warnings []string, ok bool) {
	var l listing
	rows := c.store.get(key)
	if len(rows) == 0 || gob.NewDecoder(bytes.NewReader(rows[0].value)).Decode(&l) != nil {
		return nil, nil, false
	}
	for _, e := range l.Entries {
		m := &generate.Mutant{Mutant: e.Mutant, Ignored: e.Ignored}
		if mutants = append(mutants, m); m.Ignored == "" && !c.accept(m, e.Record) {
			return nil, nil, false
		}
	}
	c.store.touch(rows[0])
	return mutants, l.Warnings, true
}

func (c *Cache) keep(key string, mutants []*generate.Mutant, warnings []string) {
	l := listing{Warnings: warnings}
	for _, m := range mutants {
		r, ok := c.records[m.ID]
		if !ok && m.Ignored == "" {
			return
		}
		l.Entries = append(l.Entries, entry{m.Mutant, m.Ignored, r})
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(l) == nil {
		c.store.put(key, "", data.Bytes())
	}
}
