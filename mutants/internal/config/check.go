package config

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
)

// check returns an error for the first invalid value or combination of keys.
func (d *document) check() error {
	top := d.top()
	errs := []error{d.Settings.check(top)}
	for i, e := range d.Mutants {
		errs = append(errs, e.check(top.key("mutant").index(i)))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Suites)) {
		if _, ok := d.Suites[name].env(); !ok {
			errs = append(errs, top.key("suite").key(name).key("env").errorf(`each item of env must be "NAME=value"`))
		}
	}
	rules := map[string]bool{}
	for i, r := range d.Rules {
		at := top.key("rule").index(i)
		errs = append(errs, r.check(at))
		if rules[r.Name] {
			errs = append(errs, at.key("name").errorf("two rules are named %q: rename one of them", r.Name))
		}
		rules[r.Name] = true
	}
	return cmp.Or(errs...)
}

func (s Settings) check(at position) error {
	switch {
	case !(s.MinScore >= 0 && s.MinScore <= 100):
		return at.key("min-score").errorf("min-score is %v: give a percentage from 0 to 100", s.MinScore)
	case s.Jobs < 0:
		return at.key("jobs").errorf("jobs is %d: give 1 or more, or leave it out", s.Jobs)
	case s.Memory < 0:
		return at.key("memory").errorf(`memory is %d: give a size such as "2GiB"`, s.Memory)
	}
	return cmp.Or(
		oneOf(at, "only", s.Only, "all", "named", "generated"),
		oneOf(at, "engine", s.Engine, "auto", "switch", "compile"),
		oneOf(at, "isolate", s.Isolate, "auto", "require", "off"),
		checkGlobs(at, "exclude", s.Exclude),
		checkGlobs(at, "exclude-funcs", s.ExcludeFuncs),
		checkGlobs(at, "exclude-calls", s.ExcludeCalls),
		checkGlobs(at, "test-support", s.TestSupport),
	)
}

func oneOf(at position, key, value string, allowed ...string) error {
	if at.key(key).present() && !slices.Contains(allowed, value) {
		return at.key(key).errorf("%s is %q: use one of %s", key, value, strings.Join(allowed, ", "))
	}
	return nil
}

func checkGlobs(at position, key string, globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return at.key(key).errorf("%s has %q, which is not a glob: close its brackets, or put \\ before them",
				key, glob)
		}
	}
	return nil
}

func (e Entry) check(at position) error {
	hasEdit := e.Find != "" || e.Text != "" || e.Replace != nil
	switch {
	case strings.TrimSpace(e.Name) == "":
		return at.errorf(`this mutant has no name: add one, as in name = "refund-twice"`)
	case strings.ContainsFunc(e.Name, unicode.IsControl):
		return at.key("name").errorf("the name %q has a control character: keep it to one line of text", e.Name)
	case e.Patch != "" && (hasEdit || e.File != "" || len(e.Edits) > 0):
		return at.key("patch").errorf(
			"%s has a patch, which says what to change: remove file, find, text, replace and edit", e.Name)
	case len(e.Edits) > 0 && hasEdit:
		return at.errorf("%s has edits, and one of its own too: move that into a [[mutant.edit]]", e.Name)
	case at.key("command").present() && (len(e.Command) == 0 || e.Command[0] == ""):
		return at.key("command").errorf("the command of %s is empty: name a program, or remove the key", e.Name)
	case len(e.Command) > 0 && len(e.KilledBy)+len(e.Suites) > 0:
		return at.key("command").errorf("a command judges %s in place of go test: remove it, or killed_by and suites",
			e.Name)
	case slices.Contains(e.KilledBy, ""):
		return at.key("killed_by").errorf("killed_by of %s has an empty name: name a test", e.Name)
	case e.Survives() && len(e.KilledBy) > 0:
		return at.key("expect").errorf("%s cannot both survive and be killed: remove expect or killed_by", e.Name)
	case e.Survives() && strings.TrimSpace(e.Why) == "":
		return at.key("expect").errorf("%s is expected to survive, but does not say why: add a why", e.Name)
	}
	errs := []error{oneOf(at, "expect", e.Expect, "survives", "killed")}
	for i, edit := range e.AllEdits() {
		errs = append(errs, edit.check(e.editAt(at, i), e.Name))
	}
	return cmp.Or(errs...)
}

// AllEdits returns the entry's Edits with their defaults filled in, or else its embedded Edit. It
// returns nothing for a patch.
func (e Entry) AllEdits() []Edit {
	if e.Patch == "" && len(e.Edits) == 0 {
		return []Edit{e.Edit}
	}
	edits := slices.Clone(e.Edits)
	for i := range edits {
		edits[i].Func = cmp.Or(edits[i].Func, e.Func)
		edits[i].File = cmp.Or(edits[i].File, e.File)
	}
	return edits
}

func (e Entry) editAt(at position, i int) position {
	if len(e.Edits) == 0 {
		return at
	}
	return at.key("edit").index(i)
}

func (e Edit) check(at position, name string) error {
	switch {
	case e.Find == "" && e.Text == "":
		return at.errorf("%s does not say what to change: give find, or file and text, or a patch", name)
	case e.Find != "" && e.Text != "":
		return at.key("text").errorf("%s has both find and text: keep find for Go syntax, or text for plain text", name)
	case e.Replace == nil:
		return at.errorf(`%s has no replace: add one, or replace = "" to delete`, name)
	case e.Text != "" && e.File == "":
		return at.key("text").errorf("%s has text but no file: name the file that holds the text", name)
	case e.File != "" && !strings.HasSuffix(e.File, ".go") && (e.Find != "" || e.Func != ""):
		return at.key("file").errorf("find and func need Go, which %q is not: give %s a text, and no func",
			e.File, name)
	case e.Find != "" && strings.HasSuffix(e.File, "_test.go"):
		return at.key("file").errorf("find does not search tests, such as %q: put %s in the code under test",
			e.File, name)
	case e.Find != "":
		return checkPattern(at, name, e.Find, *e.Replace)
	}
	return nil
}

func (r ruleTable) check(at position) error {
	isSeparator := func(c rune) bool { return c == ',' || c == ':' || unicode.IsSpace(c) || unicode.IsControl(c) }
	switch {
	case r.Name == "" || r.Find == "" || r.Replace == nil:
		return at.errorf("a rule needs a name, a find and a replace: add what is missing")
	case strings.ContainsFunc(r.Name, isSeparator):
		return at.key("name").errorf(
			"the name %q cannot be used in a list of operators: leave out spaces, commas and colons", r.Name)
	}
	return checkPattern(at, r.Name, r.Find, *r.Replace)
}

func checkPattern(at position, name, find, replace string) error {
	if _, err := match.Parse(find); err != nil {
		return at.key("find").errorf("the find of %s is not Go syntax (%w): "+
			"give an expression, statement or declaration, or use file and text", name, err)
	}
	bound := match.Wildcards(find)
	for _, wildcard := range match.Wildcards(replace) {
		if !slices.Contains(bound, wildcard) {
			return at.key("replace").errorf(
				"the replace of %s has $%s, which is not in its find: use the same wildcards in both", name, wildcard)
		}
	}
	return nil
}

func (e Entry) checkSuites(at position, suites map[string]Suite) error {
	for _, name := range e.Suites {
		if _, ok := suites[name]; !ok {
			return at.key("suites").errorf("%s names the unknown suite %q: add [suite.%s] to the root %s",
				e.Name, name, name, FileName)
		}
	}
	return nil
}

func (e Entry) checkPaths(at position, root string) error {
	check := func(at position, file string) error {
		if isAbs(file) || !e.Reaches(root, path.Join(e.Dir, file)) {
			return at.errorf("%s names %q, which is absolute or leaves the module: "+
				"give a path within it, relative to this file", e.Name, file)
		}
		return nil
	}
	for i, edit := range e.AllEdits() {
		if err := check(e.editAt(at, i).key("file"), edit.File); err != nil {
			return err
		}
	}
	if e.Patch == "" {
		return nil
	}
	if err := check(at.key("patch"), e.Patch); err != nil {
		return err
	}
	if _, err := e.ReadPatch(root); err != nil {
		return at.key("patch").errorf("%w", err)
	}
	return nil
}
