package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
)

type files = map[string]string

func tree(t *testing.T, content files) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range content {
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	return root
}

// entry returns a valid entry that is four lines long.
func entry(name string) string {
	return "[[mutant]]\nname = '" + name + "'\nfind = 'a'\nreplace = 'b'\n"
}

func TestLoad(t *testing.T) {
	text, err := os.ReadFile("testdata/full.toml")
	require.NoError(t, err)
	unix := strings.ReplaceAll(string(text), "\r\n", "\n")
	for _, saved := range []string{unix, "\uFEFF" + strings.ReplaceAll(unix, "\n", "\r\n")} {
		root := tree(t, files{"mutants.toml": saved})
		c, err := config.Load(root, []string{root})
		require.NoError(t, err)
		settings := config.Settings{
			Only: "named", MinScore: 80, Jobs: 2, Race: true, Exclude: []string{"gen/**"},
			Timeout: config.Duration(90 * time.Second), Memory: 2 << 30, Reset: []string{"make", "db"},
		}
		assert.Equal(t, &config.Config{
			Settings: settings,
			Suites: map[string]config.Suite{
				"unit": {Packages: []string{"./..."}, Env: []string{"A=1"}},
				"soak": {Run: "Soak", Env: []string{"A=1", "B=2"}, Timeout: config.Duration(time.Hour)},
			},
			Rules: []config.Rule{{Name: "no-floor", Find: "max($x, $y)", Replace: "$x", File: "mutants.toml", Line: 19}},
			Entries: []config.Entry{{
				Name: "one", Why: "Café.", Edit: config.Edit{Find: "a()\nb()\n", Replace: new("")}, Suites: []string{"unit", "soak"},
				Path: "mutants.toml", Dir: ".", Module: ".", Line: 24,
			}, {
				Name: "two", Edit: config.Edit{File: "a.go"}, KilledBy: []string{"TestA/b"},
				Edits: []config.Edit{{Find: "a", Replace: new("b")}, {File: "q.sql", Text: "c", Replace: new("d")}},
				Path:  "mutants.toml", Dir: ".", Module: ".", Line: 34,
			}},
		}, c)
		assert.Equal(t, "a.go", c.Entries[1].AllEdits()[0].File)
		alone, err := config.LoadSettings(root)
		require.NoError(t, err)
		assert.Equal(t, settings, alone)
	}
}

func TestNumbers(t *testing.T) {
	s, err := config.LoadSettings(tree(t, files{"mutants.toml": "min-score = 79.5\nmemory = 1_048_576"}))
	require.NoError(t, err)
	assert.Equal(t, config.Settings{MinScore: 79.5, Memory: 1 << 20}, s)
}

func TestWhichDirectoriesAreRead(t *testing.T) {
	content := files{"member/go.mod": "", "nested/go.mod": ""}
	for _, dir := range []string{"a", "a/é", "member", "member/b", "nested", "other", "vendor/v", "a/testdata", ".git", "_old"} {
		content[dir+"/mutants.toml"] = entry(dir)
	}
	root := tree(t, content)
	c, err := config.Load(root, []string{filepath.Join(root, "member")})
	require.NoError(t, err)
	modules := files{}
	for _, e := range c.Entries {
		modules[e.Dir] = e.Module
	}
	assert.Equal(t, files{"a": ".", "a/é": ".", "member": "member", "member/b": "member", "other": "."}, modules)
}

func TestRefusals(t *testing.T) {
	const head = "[[mutant]]\nname = 'm'\n"
	for _, c := range []struct{ text, want string }{
		{entry("m") + "kiled_by = ['T']", `:5: unknown key "kiled_by": the keys here are name, why`},
		{entry("m") + "Find = 'c'", `:5: unknown key "Find"`},
		{entry("m") + "only = 'named'", `:5: unknown key "only" in mutant: a setting goes above`},
		{"name = 'm'", `:1: unknown key "name": it belongs below a [[mutant]]`},
		{"[[mutants]]", `:1: unknown key "mutants"`},
		{"mutant = [\n{name = 'm',\nfnd = 'a'}]", `:3: unknown key "fnd"`},
		{head + "[[mutant.edit]]\nkilled_by = ['T']", ":4: unknown key \"killed_by\" in an edit"},
		{"[mutant]\nname = 'm'", ":1: mutant must be written as [[mutant]]"},
		{"[[mutant.edit]]", ":1: mutant must be written as [[mutant]]"},
		{entry("m") + "expect = 'survives", ":5: not valid TOML"},
		{entry("m") + "find = 'c'", ":5: not valid TOML"},
		{entry("m") + "killed_by = 'T'", ":5: killed_by must be a list of strings"},
		{entry("m") + "killed_by = [1]", ":5: killed_by must be a list of strings"},
		{"only =\u00a0'named'", ":1: not valid TOML: U+00A0 is not allowed here"},
		{"# é\nonly = “named”", ":2: not valid TOML: U+201C '“' is not allowed here"},
		{"\xff\xfeo\x00", ": not UTF-8"},
		{"jobs = 1\rrace = true\r", ":1: not valid TOML: a line ends in a carriage return alone"},
		{"o\x00n\x00", ": not UTF-8"},
		{strings.Repeat("#\n", 1<<20+1), ": larger than the limit of 2 MiB"},
		{"\ntimeout = 30", ":2: timeout must be a duration"},
		{"timeout = 'soon'", `:1: timeout: "soon" is not a duration`},
		{"memory = 'lots'", `:1: memory: "lots" is not a size`},
		{"memory = -1", ":1: memory is -1"},
		{"jobs = -1", ":1: jobs is -1"},
		{"race = 'true'", ":1: race must be true or false"},
		{"min-score = 101", ":1: min-score is 101"},
		{"min-score = -1", ":1: min-score is -1"},
		{"min-score = '80'", ":1: min-score must be a number"},
		{"jobs = '2'", ":1: jobs must be a whole number"},
		{"timeout = '-1ns'", `:1: timeout: "-1ns" is not a duration`},
		{"min-score = nan", ":1: min-score is NaN"},
		{"only = 'nmaed'", `:1: only is "nmaed": use one of all, named, generated`},
		{"exclude = ['[']", ":1: exclude has"},
		{"baseline = '../b'", `:1: baseline "../b" leaves`},
		{entry("m") + entry("m"), `:6: the name "m" is already used at mutants.toml:1`},
		{entry(""), ":1: this mutant has no name"},
		{head, ":1: m does not say what to change"},
		{head + "find = 'a'", ":1: m has no replace"},
		{head + "find = 'if a {'\nreplace = ''", ":3: the find of m is not Go syntax"},
		{head + "find = 'f($x)'\nreplace = '$y'", ":4: the replace of m has $y"},
		{head + "text = 'a'\nreplace = ''", ":3: m has text but no file"},
		{head + "[[mutant.edit]]\nfind = 'a'\nreplace = ''\n[[mutant.edit]]\nfind = 'a'", ":6: m has no replace"},
		{entry("m") + "text = 'a'", ":5: m has both find and text"},
		{entry("m") + "patch = 'p'", ":5: m has a patch"},
		{head + "patch = 'p'\nfind = 'a'", ":3: m has a patch"},
		{head + "patch = 'p'\ntext = 'a'", ":3: m has a patch"},
		{head + "patch = 'p'\nreplace = 'a'", ":3: m has a patch"},
		{head + "patch = 'p'\nfile = 'a'", ":3: m has a patch"},
		{head + "patch = 'p'\n[[mutant.edit]]", ":3: m has a patch"},
		{head + "patch = '../p'", `:3: m names "../p"`},
		{head + "patch = '.'", `:3: patch "." of m: not a regular file`},
		{entry("m") + "killed_by = ['']", ":5: killed_by of m has an empty name"},
		{entry("m") + "command = ['']", ":5: the command of m is empty"},
		{entry("m") + "command = ['x']\nsuites = ['s']", ":5: a command judges m"},
		{entry("a\tb"), ":2: the name \"a\\tb\" has a control character"},
		{"[suite.s]\nenv = {A = 1}", ":2: "},
		{"[[rule]]\nname = 'r'\nfind = 'a'", ":1: a rule needs"},
		{"[[rule]]\nfind = 'a'\nreplace = 'b'", ":1: a rule needs"},
		{"[[rule]]\nname = 'a,b'\nfind = 'a'\nreplace = 'b'", `:2: the name "a,b" cannot be used`},
		{"[[rule]]\nname = 'r'\nfind = 'a'\nreplace = '$b'", ":4: the replace of r has $b"},
		{entry("m") + "[[mutant.edit]]", ":1: m has edits, and one of its own"},
		{entry("m") + "file = 'q.sql'", ":5: find and func need Go"},
		{entry("m") + "file = 'a_test.go'", ":5: find does not search tests"},
		{entry("m") + "file = '../a.go'", `:5: m names "../a.go"`},
		{entry("m") + "file = '/a.go'", `:5: m names "/a.go"`},
		{entry("m") + "command = []", ":5: the command of m is empty"},
		{entry("m") + "command = ['x']\nkilled_by = ['T']", ":5: a command judges m"},
		{entry("m") + "expect = 'survive'", `:5: expect is "survive"`},
		{entry("m") + "expect = 'survives'", ":5: m is expected to survive, but does not say why"},
		{entry("m") + "expect = 'survives'\nkilled_by = ['T']", ":5: m cannot both"},
		{entry("m") + "suites = ['soak']", `:5: m names the unknown suite "soak"`},
		{"[suite.s]\nenv = ['A']", ":2: each item of env"},
		{"[[rule]]\nname = 'r'", ":1: a rule needs"},
		{strings.Repeat("[[rule]]\nname = 'r'\nfind = 'a'\nreplace = 'b'\n", 2), `:6: two rules are named "r"`},
		{head + "patch = 'gone'", `:3: patch "gone" of m: `},
		{head + "patch = 'prose'", `:3: patch "prose" of m: it holds no diff`},
		{head + "patch = 'out'", `:3: patch "out" of m: it changes "b/../a.go", which leaves`},
		{head + "patch = 'new'", `:3: patch "new" of m: it adds, removes or renames`},
	} {
		_, err := config.Load(tree(t, files{
			"mutants.toml": c.text,
			"prose":        "Only words.\n",
			"out":          "--- a/../a.go\n+++ b/../a.go\n@@ -1 +1 @@\n-a\n+b\n",
			"new":          "--- /dev/null\n+++ b/a.go\n@@ -0,0 +1 @@\n+b\n",
		}), nil)
		assert.ErrorContains(t, err, "mutants.toml"+c.want)
	}
}

func TestValuesAtTheLimitsAreAllowed(t *testing.T) {
	for _, text := range []string{
		"min-score = 100\ntimeout = '0s'\nbaseline = 'ci/baseline'",
		entry("m") + "command = ['x']",
		entry("m") + "expect = 'survives'\nwhy = 'so'",
		"[[mutant]]\nname = 'm'\nfile = 'a_test.go'\ntext = 'a'\nreplace = ''",
	} {
		_, err := config.Load(tree(t, files{"mutants.toml": text}), nil)
		assert.NoError(t, err, text)
	}
}

func TestAnEditLooksInTheFunctionOfItsEntry(t *testing.T) {
	e := config.Entry{Edit: config.Edit{Func: "F"}, Edits: []config.Edit{{}, {Func: "G"}}}
	assert.Equal(t, []config.Edit{{Func: "F"}, {Func: "G"}}, e.AllEdits())
}

// Skipping the file would silently remove its named mutants from the gate.
func TestAFileThatCannotBeReadIsAnError(t *testing.T) {
	for _, file := range []string{"mutants.toml", "a/mutants.toml"} {
		root := tree(t, files{"a/a.go": ""})
		require.NoError(t, os.Symlink("gone", filepath.Join(root, file)))
		_, err := config.Load(root, nil)
		assert.ErrorIs(t, err, os.ErrNotExist, file)
	}
	root := tree(t, files{"mutants.toml": "min-score = 101"})
	_, err := config.Load(root, []string{filepath.Join(root, "gone")})
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = config.LoadSettings(root)
	assert.ErrorContains(t, err, "min-score is 101")
}

func TestAcrossFiles(t *testing.T) {
	for text, want := range map[string]string{
		entry("m"):       `a/mutants.toml:2: the name "m" is already used at a/b/mutants.toml:1`,
		"only = 'named'": "a/mutants.toml:1: only counts only in the mutants.toml at the root",
		"[suite.s]":      "a/mutants.toml:1: suite counts only",
	} {
		_, err := config.Load(tree(t, files{"a/b/mutants.toml": entry("m"), "a/mutants.toml": text}), nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestLinks(t *testing.T) {
	outer := tree(t, files{"root/a/mutants.toml": entry("m") + "file = '../link/a.go'", "root/in/a.go": "", "out/a.go": ""})
	root := filepath.Join(outer, "root")
	load := func(target string) error {
		link := filepath.Join(root, "link")
		require.NoError(t, os.Symlink(target, link))
		defer os.Remove(link)
		_, err := config.Load(root, nil)
		return err
	}
	assert.NoError(t, load("in"))
	assert.ErrorContains(t, load("../out"), "leaves the module")
}

func TestAppend(t *testing.T) {
	e := config.Entry{Name: "new", Edit: config.Edit{Func: "F", Find: "if a {\n\tb()\n}", Replace: new(`f("x")`)}}
	const added = "[[mutant]]\nname    = \"new\"\nwhy     = \"\"\nfunc    = \"F\"\nfind    = '''\nif a {\n\tb()\n}'''\nreplace = 'f(\"x\")'\n"
	for old, want := range map[string]string{
		"":               added,
		"# Ours.":        "\n\n" + added,
		"\uFEFF# Us\r\n": strings.ReplaceAll("\n"+added, "\n", "\r\n"),
	} {
		name := filepath.Join(t.TempDir(), "mutants.toml")
		if old != "" {
			require.NoError(t, os.WriteFile(name, []byte(old), 0o600))
		}
		require.NoError(t, config.Append(name, e))
		require.ErrorContains(t, config.Append(name, e), "already used")
		require.ErrorContains(t, config.Append(name, config.Entry{Name: "bad"}), "does not say what")
		got, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, old+want, string(got))
		left, err := os.ReadDir(filepath.Dir(name))
		require.NoError(t, err)
		assert.Len(t, left, 1)
	}
}

func TestAppendRefusesTheInlineForm(t *testing.T) {
	const inline = "# Ours.\nmutant = [{name = 'm', find = 'a', replace = 'b'}]\n"
	name := filepath.Join(tree(t, files{"mutants.toml": inline}), "mutants.toml")
	err := config.Append(name, config.Entry{Name: "new", Edit: config.Edit{Find: "c", Replace: new("d")}})
	assert.ErrorContains(t, err, "mutants.toml:2: cannot append to the inline form mutant = [...]")
	got, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, inline, string(got))
}

func TestAppendKeepsEveryKeyAndTheFileItself(t *testing.T) {
	root := tree(t, files{"real.toml": ""})
	require.NoError(t, os.Chmod(filepath.Join(root, "real.toml"), 0o444))
	require.NoError(t, os.Symlink("real.toml", filepath.Join(root, "mutants.toml")))
	e := config.Entry{
		Name: "m", KilledBy: []string{"TestA", "TestB"}, Edits: []config.Edit{{Find: "a", Replace: new("b")}, {Find: "c", Replace: new("'''\n")}},
		Path: "mutants.toml", Dir: ".", Module: ".", Line: 1,
	}
	require.NoError(t, config.Append(filepath.Join(root, "mutants.toml"), e))
	c, err := config.Load(root, nil)
	require.NoError(t, err)
	assert.Equal(t, []config.Entry{e}, c.Entries)
	info, err := os.Stat(filepath.Join(root, "real.toml"))
	require.NoError(t, err)
	assert.NotZero(t, info.Size())
	assert.EqualValues(t, 0o444, info.Mode())

	assert.ErrorIs(t, config.Append(filepath.Join(root, "gone", "mutants.toml"), e), os.ErrNotExist)
	large := filepath.Join(tree(t, files{"mutants.toml": strings.Repeat("#", 3<<20)}), "mutants.toml")
	assert.ErrorContains(t, config.Append(large, e), "larger than the limit", "what cannot be read is not overwritten")
}

func TestAppendKeepsAnyText(t *testing.T) {
	root := t.TempDir()
	name := filepath.Join(root, "mutants.toml")
	texts := rapid.StringOfN(rapid.RuneFrom([]rune("a'''\"\\\n\n\r\t\x00\x7fé #")), 1, 8, -1)
	for seed := range 100 {
		edit := config.Edit{File: "a.txt", Text: texts.Example(seed), Replace: new(texts.Example(seed + 100))}
		require.NoError(t, config.Append(name, config.Entry{Name: "m", Edit: edit}))
		c, err := config.Load(root, nil)
		require.NoError(t, err)
		require.Equal(t, edit, c.Entries[0].Edit)
		require.NoError(t, os.Remove(name))
	}
}

func TestFilesMayBeAsLargeAsTheLimit(t *testing.T) {
	const diff = "--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-a\n+b\n"
	padded := func(text string, size int) string { return strings.Repeat("#", size-len(text)-1) + "\n" + text }
	load := func(toml, patch int) error {
		_, err := config.Load(tree(t, files{"mutants.toml": padded("[[mutant]]\nname = 'm'\npatch = 'p'\n", toml), "p": padded(diff, patch)}), nil)
		return err
	}
	assert.NoError(t, load(2<<20, 2<<20))
	assert.ErrorContains(t, load(2<<20+1, 100), "mutants.toml: larger than the limit of 2 MiB")
	assert.ErrorContains(t, load(100, 2<<20+1), `patch "p" of m: larger than the limit of 2 MiB`)
}
