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

// A declared is what the changed mutants.toml files of one side say.
type declared struct {
	settings config.Settings
	// entries and rules are by name. Of an entry, Path is set.
	entries map[string]config.Entry
	rules   map[string]bool
}

// readDeclared takes what it can, since the base's files need not be valid.
func readDeclared(texts map[string]string) declared {
	d := declared{entries: map[string]config.Entry{}, rules: map[string]bool{}}
	for name, text := range texts {
		var file struct {
			config.Settings
			Mutant []config.Entry
			Rule   []struct{ Name string }
		}
		if path.Base(name) != config.FileName || toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &file) != nil {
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

// gateSettings decide which mutants and tests there are, and what passes.
var gateSettings = strings.Fields("only operators exclude min-score baseline tags short tests test-flags timeout memory test-support")

func (g *gatherer) configWaivers() (found []delta.Waiver) {
	add := func(file, format string, args ...any) {
		found = append(found, delta.Waiver{File: file, What: fmt.Sprintf(format, args...)})
	}
	base, head := readDeclared(g.was), readDeclared(g.is)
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

func (g *gatherer) baselineWaivers() (found []delta.Waiver) {
	if g.Run.Baseline == "" {
		return nil
	}
	name := g.name(g.Run.Baseline)
	compare := func(these, those, verb string) {
		known, _ := report.ReadBaseline(strings.NewReader(those)) // if it is damaged, every line is news
		for line := range strings.Lines(these) {
			ids, _ := report.ReadBaseline(strings.NewReader(line))
			for id := range ids {
				if !known[id] {
					found = append(found, delta.Waiver{File: name, What: verb + " the baseline line " + strings.TrimSpace(line)})
				}
			}
		}
	}
	compare(g.is[name], g.was[name], "adds")
	compare(g.was[name], g.is[name], "removes")
	return found
}
