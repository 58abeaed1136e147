package named_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/named"
)

type files = map[string]string

// packages is shared between tests, because the first import of each package runs the go command.
var packages = importer.Default()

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

// source leaves out the files for Plan 9.
func source(root string, content files) named.Source {
	built := func(file string) bool { return !strings.HasSuffix(file, "_plan9.go") }
	return named.Source{Root: root, Built: built, Check: func(changed files) (errs []types.Error) {
		var dir string
		for name := range changed {
			dir = path.Dir(name)
		}
		fset := token.NewFileSet()
		var syntax []*ast.File
		for name, text := range content {
			if mutated, ok := changed[name]; ok {
				text = mutated
			}
			if path.Dir(name) == dir && path.Ext(name) == ".go" && built(name) {
				f, err := parser.ParseFile(fset, filepath.Join(root, name), text, 0)
				if err != nil {
					return []types.Error{{Msg: err.Error()}}
				}
				syntax = append(syntax, f)
			}
		}
		conf := types.Config{Importer: packages, Error: func(err error) {
			typeErr, _ := errors.AsType[types.Error](err)
			errs = append(errs, typeErr)
		}}
		_, _ = conf.Check("p", fset, syntax, nil)
		return errs
	}}
}

// resolve resolves the one entry in content.
func resolve(t *testing.T, content files) named.Resolved {
	t.Helper()
	root := tree(t, content)
	c, err := config.Load(root, nil)
	require.NoError(t, err)
	require.Len(t, c.Entries, 1)
	r, err := named.NewResolver(source(root, content)).Resolve(c.Entries[0])
	require.NoError(t, err)
	return r
}

func mutated(t *testing.T, r named.Resolved, file string) string {
	t.Helper()
	require.Empty(t, r.Mutant.Named.Stale)
	require.Contains(t, r.Sources, file)
	return r.Mutant.Apply(file, r.Sources[file])
}

const head = "[[mutant]]\nname = 'm'\n"

func swap(find, replace string) string {
	return fmt.Sprintf("find = %q\nreplace = %q\n", find, replace)
}

const queue = `package p

type Queue struct{ size, limit int }

// Full was once q.size > q.limit.
func (q Queue) Full() bool { return q.size >= q.limit }

type Stack[T any] struct{ size, limit int }

func (q *Stack[T]) Full() bool { return q.size >= q.limit }

func (q Queue) Empty() bool { return q.size == 0 }
`

func TestFind(t *testing.T) {
	for _, function := range []string{"Stack.Full", "(*Stack[T]).Full"} {
		r := resolve(t, files{
			"q.go": queue, "q_test.go": queue,
			"mutants.toml": head + "why = 'w'\nkilled_by = ['T']\nfunc = '" + function + "'\n" + swap("q.size>=q.limit", "false"),
		})
		assert.Contains(t, mutated(t, r, "q.go"), "(q *Stack[T]) Full() bool { return false }")
		m := r.Mutant
		assert.Equal(t, []string{"m", "named", "Stack.Full", "q.size >= q.limit", "false", "w", "T"},
			[]string{m.ID, m.Operator, m.Func, m.Before, m.After, m.Named.Why, m.Named.KilledBy[0]})
	}
}

func TestStale(t *testing.T) {
	const edit = "[[mutant.edit]]\n"
	for _, c := range []struct{ entry, want string }{
		{"func = 'Queue.Full'\n" + swap("q.size > q.limit", "false"), "no match in Queue.Full\nwanted   q.size > q.limit\nnearest  q.size >= q.limit  q.go:6"},
		{swap("nothing(alike)", "x"), "no match\nwanted   nothing(alike)"},
		{swap("q.size >= q.limit", "false"), "2 matches: add func, or more of what is around it\nwanted   q.size >= q.limit\n" +
			"found    q.size >= q.limit  q.go:6  Queue.Full\nfound    q.size >= q.limit  q.go:10  Stack.Full"},
		{"func = 'Ring.Empty'\n" + swap("q.size == 0", "false"), "there is no func Ring.Empty\nwanted   q.size == 0\nnearest  q.size == 0  q.go:12"},
		{swap("q.size == 0", "(q.size==0) /* same */"), "the replacement changes nothing\nfound    q.size == 0  q.go:12  Queue.Empty"},
		{"file = 'gone.go'\n" + swap("a", "b"), "there is no file gone.go"},
		{"file = 'q.go'\ntext = 'was once'\nreplace = 'is'", "the replacement changes nothing\nfound    was once  q.go:5"},
		{"file = 'q.sql'\ntext = 'aa'\nreplace = 'b'", "2 matches in q.sql: add more of what is around it\nwanted   aa\nfound    aa  q.sql:1\nfound    aa  q.sql:1"},
		{"file = 'q.sql'\ntext = 'WHERE id = 1'\nreplace = ''", "no match in q.sql\nwanted   WHERE id = 1\nnearest  WHERE id = 2  q.sql:2"},
		{"file = 'q.sql'\ntext = 'id'\nreplace = 'id'", "the replacement changes nothing\nfound    id  q.sql:2"},
		{"file = '.'\ntext = 'a'\nreplace = 'b'", "there is no file ."},
		{edit + "file = 'q.sql'\ntext = 'id ='\nreplace = 'id'\n" + edit + "file = 'q.sql'\ntext = ' 2'\nreplace = ' = 2'", "the edits change nothing"},
		{edit + swap("q.size == 0", "true") + edit + swap("zzz", "b"), "edit 2: no match\nwanted   zzz"},
		{edit + swap("q.size == 0", "true") + edit + swap("0", "1"), "two edits overlap\nfound    q.size == 0  q.go:12  Queue.Empty\nfound    0  q.go:12  Queue.Empty"},
	} {
		toml := "# Bugs.\r\n" + head + c.entry
		r := resolve(t, files{"q.go": queue, "q.sql": "aaa\nWHERE id = 2\n", "mutants.toml": toml})
		assert.Equal(t, c.want, r.Mutant.Named.Stale)
		require.Len(t, r.Mutant.Edits, 1)
		assert.Equal(t, len("# Bugs.\r\n"), r.Mutant.Edits[0].Start)
		assert.Equal(t, files{"mutants.toml": r.Mutant.Apply("mutants.toml", toml)}, r.Sources)
	}
}

func TestWhereFindLooks(t *testing.T) {
	const yes, no = "package p\nvar _ = 1 + 2\n", "package p\n"
	for _, c := range []struct {
		name, dir string
		content   files
		want      string
		leftOut   bool
	}{
		{"own directory first", ".", files{"a.go": yes, "b/b.go": yes}, "a.go", false},
		{"below the root", ".", files{"a.go": no, "broken.go": "(", ".a.go": yes, "b/b.go": yes, "testdata/c.go": yes, "_d.go": yes, "e/go.mod": "", "e/e.go": yes}, "b/b.go", false},
		{"below a directory without code", "a", files{"a/b/b.go": yes, "c/c.go": yes}, "a/b/b.go", false},
		{"not below a package", "a", files{"a/a.go": no, "a/b/b.go": yes}, "a/mutants.toml", false},
		{"members of a workspace", ".", files{"go.work": "", "e/go.mod": "", "e/e.go": yes}, "e/e.go", false},
		{"the version that is built", ".", files{"a_plan9.go": yes, "b.go": yes}, "b.go", false},
		{"left out", ".", files{"a_plan9.go": yes, "b.go": no}, "a_plan9.go", true},
	} {
		c.content[c.dir+"/mutants.toml"] = head + swap("1 + 2", "3")
		r := resolve(t, c.content)
		assert.Equal(t, []string{c.want}, r.Mutant.Files(), c.name)
		assert.Equal(t, c.leftOut, r.LeftOut, c.name)
	}
}

func TestFuncNamesAnyDeclaration(t *testing.T) {
	const code = "package p\nvar A = 1 + 2\nconst (\nB = 1 + 2\nC = 1 + 2\n)\ntype D [1 + 2]int\nfunc (D) E() int { return 1 + 2 }\nfunc (D) A() int { return 1 + 2 }\n"
	for function, want := range map[string]string{"A": "A = 3", "C": "C = 3", "D": "D [3]", "E": "E() int { return 3"} {
		r := resolve(t, files{"a.go": "package p\n", "b.go": code, "mutants.toml": head + "func = '" + function + "'\n" + swap("1 + 2", "3")})
		assert.Contains(t, mutated(t, r, "b.go"), want)
	}
}

func TestACommentThatTheBuildReadsIsAChange(t *testing.T) {
	for code, stale := range map[string]bool{
		"//go:embed old\nvar s string": false, "// int old;\nimport \"C\"": false, "// int old;\nimport \"os\"": true,
	} {
		r := resolve(t, files{"a.go": "package p\n" + code, "mutants.toml": head + "file = 'a.go'\ntext = 'old'\nreplace = 'new'"})
		assert.Equal(t, stale, r.Mutant.Named.Stale != "", code)
	}
}

func TestAReplacementIsIndentedUnlessItHasARawString(t *testing.T) {
	for replace, want := range map[string]string{"f(1,\n2)": "f(1,\n\t2)", "f(`1\n2`)": "f(`1\n2`)"} {
		r := resolve(t, files{"a.go": "package p\nfunc f(...any) {\n\tf(0)\n}\n", "mutants.toml": head + swap("f(0)", replace)})
		assert.Contains(t, mutated(t, r, "a.go"), want)
	}
}

// A mutant that is left out is never tested, and passes the gate.
func TestAMutantIsLeftOutOnlyIfAllOfItIs(t *testing.T) {
	for _, other := range []string{"b.go", "b.sql", "b_plan9_test.go", "testdata/b_plan9.go"} {
		edit := func(file string) string { return "[[mutant.edit]]\nfile = '" + file + "'\ntext = '1'\nreplace = '2'\n" }
		const code = "package p\nvar _ = 1\n"
		r := resolve(t, files{"a_plan9.go": code, other: code, "c_plan9.go": code, "mutants.toml": head + edit("c_plan9.go") + edit(other) + edit("a_plan9.go")})
		assert.False(t, r.LeftOut, other)
		require.Len(t, r.Mutant.Edits, 3)
		assert.Equal(t, other, r.Mutant.Edits[0].File)
		assert.ElementsMatch(t, []string{"a_plan9.go", other, "c_plan9.go"}, r.Mutant.Files())
	}
}

// The unreadable file could contain a second match.
func TestAFileThatCannotBeReadIsAnError(t *testing.T) {
	for _, link := range []string{"b.go", "sub/b.go"} {
		root := tree(t, files{"a.go": "package p", "sub/a.go": queue, "mutants.toml": head + swap("q.size == 0", "true")})
		require.NoError(t, os.Symlink("gone", filepath.Join(root, link)))
		c, err := config.Load(root, nil)
		require.NoError(t, err)
		_, err = named.NewResolver(named.Source{Root: root}).Resolve(c.Entries[0])
		assert.ErrorIs(t, err, os.ErrNotExist, link)
	}
}

func TestLinkOutOfTheModule(t *testing.T) {
	root := filepath.Join(tree(t, files{"q.go": queue, "root/mutants.toml": head + swap("q.size == 0", "true")}), "root")
	require.NoError(t, os.Symlink("../q.go", filepath.Join(root, "q.go")))
	c, err := config.Load(root, nil)
	require.NoError(t, err)
	_, err = named.NewResolver(named.Source{Root: root}).Resolve(c.Entries[0])
	assert.ErrorContains(t, err, "mutants.toml:1: m: q.go is a link that leaves the module")
}

func TestText(t *testing.T) {
	r := resolve(t, files{
		"sql/q.sql":    "-- q\r\nSET a = $1\r\nWHERE (b);\r\n",
		"mutants.toml": head + "file = 'sql/q.sql'\n" + `text = "$1\nWHERE (b)"` + "\n" + `replace = "$2\n\nWHERE c"`,
	})
	assert.Equal(t, "-- q\r\nSET a = $2\r\n\r\nWHERE c;\r\n", mutated(t, r, "sql/q.sql"))

	r = resolve(t, files{"q.go": queue, "mutants.toml": head + "file = 'q.go'\nfunc = 'Queue.Full'\ntext = '>='\nreplace = '<'"})
	assert.Contains(t, mutated(t, r, "q.go"), "(q Queue) Full() bool { return q.size < q.limit }")
}

func TestRepairs(t *testing.T) {
	for _, c := range []struct{ name, body, find, replace, want string }{
		{"new import", "use(7)", "7", "math.MaxInt32 + math.MinInt8", `package p; import math "math"` + "\n"},
		{"the likelier import", "use(7)", "7", "rand.Int", `import rand "math/rand"`},
		{"import by its member", "use(7)", "7", "rand.Reader", `import rand "crypto/rand"`},
		{"import of a sibling", "use(7)", "7", "u8.RuneError", `import u8 "unicode/utf8"`},
		{"unused import", "", `str.ToUpper("")`, `""`, `_ "strings"`},
		{"unused plain import", "", `strconv.Itoa(0)`, `""`, `_ "strconv"`},
		{"variables", "a, b := 1, 2 // two\nuse(a + b)", "use(a + b)", "", "a, b := 1, 2; _ = a; _ = b // two"},
		{"variable and import", "a := 1\nuse(a)", "use(a)", "use(math.Pi)", "a := 1; _ = a"},
		{"variable of the replacement", "use(7)", "use(7)", "a := 7; use(8)", "a := 7; _ = a; use(8)"},
		{"var group", "var (\na = 1\n)\nuse(a)", "use(a)", "", "); _ = a"},
		{"if", "if a := 1; a > 0 {\n}", "a > 0", "true", "true { _ = a;"},
		{"for", "for a := 1; a > 0; {}", "a > 0", "true", "{ _ = a;}"},
		{"range", "for _, a := range \"\" { use(a) }", "use(a)", "", "{ _ = a;"},
		{"switch", "switch a := 1; a + 1 {}", "a + 1", "2", "{ default: _ = a;}"},
		{"type switch", "switch a := any(1).(type) { case int: use(a) }", "use(a)", "", "case int: _ = a;"},
		{"select", "select { case a := <-make(chan int): use(a) }", "use(a)", "", "int): _ = a;"},
		{"closure", "if func() bool { a := 1; return a > 0 }() {}", "a > 0", "true", "a := 1; _ = a; return"},
		{"label", "outer:\nfor { break outer }", "break outer", "break", "{\n\nfor { break }"},
	} {
		t.Run(c.name, func(t *testing.T) {
			content := files{
				"a.go":         "package p\nimport (\n\"strconv\"\nstr \"strings\"\n)\nvar _, _ = str.ToUpper(\"\"), strconv.Itoa(0)\nfunc f() {\n" + c.body + "\n}\n",
				"b.go":         "package p\nimport u8 \"unicode/utf8\"\nvar _ = u8.UTFMax\nfunc use(any) {}\n",
				"mutants.toml": head + swap(c.find, c.replace),
			}
			r := resolve(t, content)
			text := mutated(t, r, "a.go")
			assert.Contains(t, text, c.want)
			assert.Empty(t, source("", content).Check(files{"a.go": text}))
			assert.Equal(t, strings.Count(content["a.go"], "\n"), strings.Count(text, "\n"))
			assert.Equal(t, c.replace, r.Mutant.After)
		})
	}
}

func TestOtherErrorsAreLeft(t *testing.T) {
	for _, replace := range []string{"q.Gone", "nosuch.Thing", "not go ("} {
		r := resolve(t, files{"q.go": queue, "mutants.toml": head + swap("q.size == 0", replace)})
		assert.Equal(t, strings.Replace(queue, "q.size == 0", replace, 1), mutated(t, r, "q.go"))
	}
}

func TestLineNumbersStay(t *testing.T) {
	const program = `package main

import "runtime"

func here(...any) int { _, file, line, _ := runtime.Caller(1); println(file[len(file)-7:], line); return 1 }

func main() {
	if false {
		panic(1)
	}
	here()
	_ = min(1,
		2)/here()
	print()
	here()
	_ = ` + "`a\nb`" + `
	here()
}
`
	const edit = "[[mutant.edit]]\n"
	toml := head + edit + swap("if false { panic(1) }", "") + edit + swap("min(1, 2)", "3") +
		edit + swap("print()", "if true {\n\tprint() // more\n}") + edit + "file = 'main.go'\ntext = \"a\\nb\"\nreplace = 'c'"
	for _, text := range []string{program, "\uFEFF" + strings.ReplaceAll(program, "\n", "\r\n")} {
		r := resolve(t, files{"main.go": text, "mutants.toml": toml})
		assert.Equal(t, "if false {\n\tpanic(1)\n}", r.Mutant.Before)
		run := exec.Command("go", "run", "main.go")
		run.Dir = tree(t, files{"main.go": mutated(t, r, "main.go")})
		out, err := run.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Equal(t, "main.go 11\nmain.go 13\nmain.go 15\nmain.go 18\n", string(out))
	}
}
