package cache

import (
	"bytes"
	"encoding/gob"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A List is the generated mutants of a run, and the warnings from generating them.
// With a stored List, a run on an unchanged project does not type-check it.
type List struct {
	Mutants  []*generate.Mutant
	Warnings []string
}

// A pendingList is a List that is written on Close, when its verdicts are known.
type pendingList struct {
	List
	key string
}

// A storedList includes the verdicts, so that one query returns them all.
type storedList struct {
	Entries  []entry
	Warnings []string
}

type entry struct {
	Mutant   mutant.Mutant
	Ignored  string
	SetAside string
	Record   record
}

func (c *Cache) listKey(choice string) string {
	parts := []string{c.hasher.common, choice}
	for _, pkg := range c.Program.Dependencies() {
		parts = append(parts, c.hasher.dependency(pkg))
	}
	for _, pkg := range c.Program.Targets {
		parts = append(parts, pkg.ID)
	}
	return "list " + hash(parts...)
}

// List returns the list that an earlier run stored for the same source and
// choice, provided that every mutant in it has a valid verdict. The mutants
// have no syntax trees, so they cannot be woven. For that reason List also
// fails if one of the verdicts could still become [Cache.Outdated].
func (c *Cache) List(choice string) (List, bool) {
	if c == nil || choice == "" {
		return List{}, false
	}
	var stored storedList
	rows := c.store.get(c.listKey(choice))
	if len(rows) == 0 || gob.NewDecoder(bytes.NewReader(rows[0].value)).Decode(&stored) != nil {
		return List{}, false
	}
	list := List{Warnings: stored.Warnings}
	allPass := !slices.ContainsFunc(c.Program.Suites, func(s *load.Suite) bool { return c.passOf(s) == nil })
	for _, e := range stored.Entries {
		m := &generate.Mutant{Mutant: e.Mutant, Ignored: e.Ignored, SetAside: e.SetAside}
		if m.Ignored == "" && (!c.accept(m, e.Record) || e.Record.Verdict.Status.Missed() && !allPass) {
			return List{}, false
		}
		list.Mutants = append(list.Mutants, m)
	}
	c.store.touch(rows[0])
	return list, true
}

// StoreList makes Close store a list, if all its mutants have verdicts by then. Choice describes
// all that the list depends on, apart from the source. If choice is empty, nothing is stored.
func (c *Cache) StoreList(choice string, list List) {
	if c != nil && choice != "" {
		c.list = &pendingList{list, c.listKey(choice)}
	}
}

func (c *Cache) writeList() {
	if c.list == nil {
		return
	}
	stored := storedList{Warnings: c.list.Warnings}
	for _, m := range c.list.Mutants {
		r, ok := c.records[m.ID]
		if !ok && m.Ignored == "" {
			return
		}
		stored.Entries = append(stored.Entries, entry{m.Mutant, m.Ignored, m.SetAside, r})
	}
	var data bytes.Buffer
	if gob.NewEncoder(&data).Encode(stored) == nil {
		c.store.put(c.list.key, "", data.Bytes())
	}
}
