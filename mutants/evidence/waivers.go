package evidence

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// declared has the contents of the changed mutants.toml files, in the base or in the head.
type declared struct {
	settings config.Settings
	// entries and rules are keyed by name. Each entry's Path is set.
	entries map[string]config.Entry
	rules   map[string]bool
}

// readDeclared skips a file that it cannot parse, because the base's files need not be valid.
func readDeclared(texts map[string]string) declared {
	d := declared{entries: map[string]config.Entry{}, rules: map[string]bool{}}
	for name, text := range texts {
		var file struct {
			config.Settings
			Mutant []config.Entry
			Rule   []struct{ Name string }
		}
		text = strings.TrimPrefix(text, "\ufeff")
		if path.Base(name) != config.FileName || toml.Unmarshal([]byte(text), &file) != nil {
			continue
		}
		if name == config.FileName {
			d.settings = file.Settings
		}
		for _, e := range file.Mutant {
			e.Path = name
			d.entries[e.Name] = e
		}
		for _, r := range file.Rule {
			d.rules[r.Name] = true
		}
	}
	return d
}

// gateSettings are the settings that decide which mutants and tests there are, and what passes.
var gateSettings = strings.Fields(`only operators exclude min-score baseline tags short tests test-flags
	timeout memory test-support`)

// configWaivers returns the edits to mutants.toml files that can make the gate easier.
func (g *gatherer) configWaivers() (found []delta.Waiver) {
	add := func(file, format string, args ...any) {
		found = append(found, delta.Waiver{File: file, What: fmt.Sprintf(format, args...)})
	}
	base, head := readDeclared(g.baseText), readDeclared(g.headText)
	for _, name := range slices.Sorted(maps.Keys(base.entries)) {
		was := base.entries[name]
		is, kept := head.entries[name]
		if !kept {
			add(was.Path, "deletes the named mutant %s", name)
			continue
		}
		if was.Survives() && !is.Survives() {
			add(is.Path, `removes expect = "survives" from %s`, name)
		}
		for _, test := range was.KilledBy {
			if !slices.Contains(is.KilledBy, test) {
				add(is.Path, "takes %s out of the killed_by of %s", test, name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(head.entries)) {
		if is := head.entries[name]; is.Survives() && !base.entries[name].Survives() {
			add(is.Path, `adds expect = "survives" to %s`, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(base.rules)) {
		if !head.rules[name] {
			add(config.FileName, "deletes the rule %s", name)
		}
	}
	for field, was := range reflect.ValueOf(base.settings).Fields() {
		key, is := field.Tag.Get("toml"), reflect.ValueOf(head.settings).FieldByIndex(field.Index)
		if slices.Contains(gateSettings, key) && setting(was) != setting(is) {
			add(config.FileName, "changes %s from %s to %s", key, setting(was), setting(is))
		}
	}
	return found
}

func setting(value reflect.Value) string {
	if d, ok := value.Interface().(config.Duration); ok && d != 0 {
		return time.Duration(d).String()
	} else if value.IsZero() {
		return "its default"
	}
	return fmt.Sprint(value)
}

// baselineWaivers returns the lines that were added to the baseline or removed from it.
func (g *gatherer) baselineWaivers() (found []delta.Waiver) {
	if g.Run.Baseline == "" {
		return nil
	}
	name := g.name(g.Run.Baseline)
	compare := func(these, those, verb string) {
		known, _ := report.ReadBaseline(strings.NewReader(those)) // If it is damaged, every line counts.
		for line := range strings.Lines(these) {
			ids, _ := report.ReadBaseline(strings.NewReader(line))
			for id := range ids {
				if !known[id] {
					what := verb + " the baseline line " + strings.TrimSpace(line)
					found = append(found, delta.Waiver{File: name, What: what})
				}
			}
		}
	}
	compare(g.headText[name], g.baseText[name], "adds")
	compare(g.baseText[name], g.headText[name], "removes")
	return found
}
