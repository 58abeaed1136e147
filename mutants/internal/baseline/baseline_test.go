package baseline_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/baseline"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

type files map[string]string

var (
	site     = regexp.MustCompile(`«(.*?)»`)
	funcName = regexp.MustCompile(`func (?:\(\w+ \*?(\w+)\) )?(\w+)`)
)

// survivors writes the files, and returns a result in which dropping each piece
// of code between « and » is a survivor. As in a real run, an ID depends on the
// package, the function and the code, and only files with mutants are sources.
func survivors(t *testing.T, all files) *mutant.Result {
	r := &mutant.Result{Root: t.TempDir(), Sources: map[string]string{}}
	alike := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text := "package p\n\n" + all[name] + "\n"
		for at := site.FindStringIndex(text); at != nil; at = site.FindStringIndex(text) {
			code := strings.Trim(text[at[0]:at[1]], "«»")
			text = text[:at[0]] + code + text[at[1]:]
			headers := funcName.FindAllStringSubmatch(text[:at[0]], -1)
			header := headers[len(headers)-1]
			fn := strings.TrimPrefix(header[1]+"."+header[2], ".")
			key := path.Dir(name) + fn + code
			alike[key]++
			r.Outcomes = append(r.Outcomes, mutant.Outcome{
				Mutant: mutant.Mutant{
					ID: fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, key, alike[key]))), Operator: "statement", Func: fn, Before: code,
					Edits: []mutant.Edit{{File: name, Start: at[0], End: at[0] + len(code)}},
				},
				Verdict: mutant.Verdict{Status: mutant.Survived},
			})
			r.Sources[name] = text
		}
		require.NoError(t, os.MkdirAll(filepath.Join(r.Root, path.Dir(name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(r.Root, name), []byte(text), 0o644))
	}
	return r
}

func content(t *testing.T, f *baseline.File) string {
	var out strings.Builder
	require.NoError(t, f.Write(&out))
	return out.String()
}

func parse(t *testing.T, text string) *baseline.File {
	f, err := baseline.Parse(strings.NewReader(text))
	require.NoError(t, err)
	return f
}

func TestRenamed(t *testing.T) {
	const save = "func save(n int) {}"
	before := files{"a/a.go": "func Pay(n int) {\n\t«save(n)»\n}", "a/save.go": save}
	for title, c := range map[string]struct {
		after files
		// How many survivors are accepted, by an entry with a fingerprint and by one without.
		accepted, acceptedWithout int
	}{
		"renamed":                  {files{"a/a.go": "func Charge(n int) {\n\t«save(n)»\n}", "a/save.go": save}, 1, 1},
		"renamed and edited":       {files{"a/a.go": "func Charge(n int) {\n\t«n++»\n\t«save(n)»\n}", "a/save.go": save}, 1, 1},
		"made a method":            {files{"a/a.go": "func (t *T) Pay(n int) { «save(n)» }", "a/save.go": save}, 1, 1},
		"moved":                    {files{"b/b.go": "func Pay(n int) {\n\t«save(n)»\n}\n" + save}, 1, 1},
		"moved and renamed":        {files{"b/b.go": "func Charge(n int) {\n\t«save(n)»\n}\n" + save}, 1, 0},
		"callee renamed":           {files{"a/a.go": "func Pay(n int) {\n\t«store(n)»\n}", "a/save.go": "func store(n int) {}"}, 1, 1},
		"renamed, a second site":   {files{"a/a.go": "func Charge(n int) {\n\t«save(n)»\n\t«save(n)»\n}", "a/save.go": save}, 1, 1},
		"renamed twice":            {files{"a/a.go": "func A(n int) { «save(n)» }\nfunc B(n int) { «save(n)» }", "a/save.go": save}, 1, 1},
		"copied":                   {files{"a/a.go": "func Pay(n int) {\n\tsave(n)\n}", "a/b.go": "func Charge(n int) { «save(n)» }\n" + save}, 0, 0},
		"another callee":           {files{"a/a.go": "func Pay(n int) {\n\t«erase(n)»\n}", "a/save.go": save + "\nfunc erase(n int) {}"}, 0, 0},
		"another function":         {files{"a/a.go": "func Undo(id string, n int) {\n\t«save(n)»\n}", "a/save.go": save}, 0, 1},
		"another line":             {files{"a/b.go": "func Undo(n int) {\n\tif n < 0 { «save(n)» }\n}", "a/save.go": save}, 0, 0},
		"renamed, changed as well": {files{"a/a.go": "func Charge(n int) {\n\t«save(-n)»\n}", "a/save.go": save}, 0, 0},
	} {
		t.Run(title, func(t *testing.T) {
			with, without := baseline.New(), baseline.New()
			with.Refresh(survivors(t, before), true)
			without.Update(survivors(t, before), true)
			after := survivors(t, c.after)
			assert.Len(t, parse(t, content(t, with)).Renamed(after), c.accepted)
			assert.Len(t, parse(t, content(t, without)).Renamed(after), c.acceptedWithout)
		})
	}
}

func TestRenamedWithoutTheSourceTree(t *testing.T) {
	f := baseline.New()
	f.Refresh(survivors(t, files{"a.go": "func Pay(n int) { «n++» }"}), true)
	for file, want := range map[string]int{"a.go": 1, "b.go": 0} {
		r := survivors(t, files{file: "func Charge(n int) { «n++» }"})
		r.Root = t.TempDir()
		assert.Len(t, f.Renamed(r), want, "only the old file can show that Pay is gone")
	}
}

func TestRefreshMovesAnEntryWithItsComment(t *testing.T) {
	f := baseline.New()
	f.Refresh(survivors(t, files{"a.go": "func Pay(n int) { «n++» }"}), true)
	f = parse(t, strings.TrimSpace(content(t, f))+"  n is not used")
	after := survivors(t, files{"a.go": "func Charge(n int) { «n++» }"})
	f.Refresh(after, false)
	assert.Regexp(t, `^`+after.Outcomes[0].ID+`  # a.go Charge: drop n\+\+  \[\w{8}\]  n is not used\n$`, content(t, f))
}

func TestAFlakyMutantStaysListedWhenItIsKilled(t *testing.T) {
	r := survivors(t, files{"a.go": "func Pay(n int) { «n++»; «n--» }"})
	f := baseline.New()
	r.Outcomes[0].Verdict = mutant.Verdict{Status: mutant.Killed, Flaky: true}
	f.Update(r, true)
	assert.Len(t, f.IDs(), 2)
	r.Outcomes[0].Flaky = false
	r.Outcomes[1].Status = mutant.Killed
	f.Update(r, true)
	assert.Equal(t, map[string]bool{r.Outcomes[0].ID: true}, f.IDs())
}

func TestOnlyAWholeRunDropsEntriesThatItLacks(t *testing.T) {
	f := parse(t, "gone\n")
	f.Update(&mutant.Result{}, false)
	f.Update(&mutant.Result{Shard: &mutant.Shard{Count: 2}}, true)
	assert.Len(t, f.IDs(), 1)
	f.Update(&mutant.Result{}, true)
	assert.Empty(t, f.IDs())
}

func TestAnyLineEnd(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		assert.Equal(t, "# A note.\na\nb # x\n", content(t, parse(t, strings.Join([]string{"# A note.", "b # x", "a"}, end))), "%q", end)
	}
}
