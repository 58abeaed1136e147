package named_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	take = `
func Take(left int) bool {
	left--

	if left < 0 {
		return false
	}
	return true
}
`
	pool    = "package p\n" + take
	header  = "diff --git a/pool.go b/pool.go\nindex 1a2b3c4..5d6e7f8 100644\n--- a/pool.go\n+++ b/pool.go\n"
	context = "@@ -4,5 +4,5 @@ func Take(left int) bool {\n \tleft--\n \n-\tif left < 0 {\n+\tif left < -1 {\n \t\treturn false\n \t}\n"
	bare    = "@@ -6 +6 @@ func Take(left int) bool {\n-\tif left < 0 {\n+\tif left < -1 {\n"
)

func TestPatch(t *testing.T) {
	from := func(dir string) string { return strings.ReplaceAll(header, "/pool.go", "/"+dir+"/pool.go") }
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for _, c := range []struct{ name, patch, code string }{
		{"plain", header + context, pool},
		{"no context", header + bare, pool},
		{"moved", header + bare, "// A.\n// B.\n" + pool},
		{"prose", "Why:\n--- it matters\n+ a lot\n@@ really\ndiff --git is how\n\n" + header + context + "\n\n", pool},
		{"mail", "From 1a2b\nSubject: x\n---\n pool.go | 2 +-\n\n" + header + context + "-- \n2.39.5\n\n", pool},
		{"prose below", header + context + "\nThat is all.\n", pool},
		{"trimmed by an editor", strings.TrimSpace(strings.ReplaceAll(header+context, "\n \n", "\n\n")), pool},
		{"no final line break", strings.TrimSpace(header + bare), pool},
		{"patch from Windows", "\uFEFF" + crlf(header+context), pool},
		{"code from Windows", header + context, crlf(pool)},
		{"indented differently", header + strings.ReplaceAll(context, "\tleft--", "    left--"), pool},
		{"from the module", from("sub") + context, pool},
		{"from the repository", from("go/mod/sub") + context, pool},
		{"no prefix", "--- pool.go\n+++ pool.go\n" + context, pool},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := resolve(t, files{"sub/pool.go": c.code, "sub/x.patch": c.patch, "sub/mutants.toml": head + "patch = 'x.patch'"})
			assert.Equal(t, strings.Replace(c.code, "< 0", "< -1", 1), mutated(t, r, "sub/pool.go"))
			assert.Equal(t, []string{"Take", "if left < 0 {", "if left < -1 {"}, []string{r.Mutant.Func, r.Mutant.Before, r.Mutant.After})
		})
	}
}

func TestPatchPlaces(t *testing.T) {
	similar := strings.Replace(take, "Take", "Borrow", 1)
	const add = "@@ -4,0 +5 @@ func Take(left int) bool {\n+\tleft++\n"
	for _, c := range []struct{ name, function, hunks, code, stale, want string }{
		{"two places", "", context, pool + similar, "hunk 1 fits 2 places", ""},
		{"func decides", "Borrow", context, pool + similar, "", pool + strings.Replace(similar, "< 0", "< -1", 1)},
		{"only the similar is left", "Take", context, "package p\n" + similar, "no hunk fits in Take", ""},
		{"nowhere", "", context, strings.Replace(pool, "< 0", "<= 0", 1), "hunk 1 fits nowhere in pool.go\nwanted   if left < 0 {\nnearest  if left <= 0 {  pool.go:6", ""},
		{"only a comment", "", "@@ -4 +4 @@\n-\tleft--\n+\tleft-- // less\n", pool, "the edits change nothing", ""},
		{"added line", "", add, pool, "", "left--\n\tleft++\n\n\t/*line :6:2*/if left < 0"},
		{"added line follows another hunk", "", add + bare, "//\n//\n//\n" + pool, "", "left--\n\tleft++\n\n\tif left < -1 {\n\t\t/*line :10:3*/return"},
		{"added line has lost its place", "", add, "//\n//\n//\n" + pool, "hunk 1 only adds lines", ""},
		{"added line is past the end", "", "@@ -40,0 +41 @@\n+var a int\n", pool, "hunk 1 only adds lines", ""},
		{"added line is the last", "", "@@ -10,0 +11 @@\n+var a int\n", pool, "", "true\n}\nvar a int\n"},
		{"an exact fit comes first", "", bare, pool + strings.Replace(similar, "\tif", "  if", 1), "", "-1 {\n\t\treturn false\n\t}\n\treturn true\n}\n\nfunc Borrow"},
		{"dropped lines", "", "@@ -6,3 +5,0 @@\n-\tif left < 0 {\n-\t\treturn false\n-\t}\n", pool, "", "left--\n\n\n\n\n\treturn true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := resolve(t, files{"pool.go": c.code, "x.patch": header + c.hunks, "mutants.toml": head + "patch = 'x.patch'\nfunc = '" + c.function + "'"})
			if c.stale != "" {
				assert.Contains(t, r.Mutant.Named.Stale, c.stale)
			} else {
				assert.Contains(t, mutated(t, r, "pool.go"), c.want)
			}
		})
	}
}

func TestPatchGoesToAnotherFileOnlyIfItFitsNowhereInTheFirst(t *testing.T) {
	for near, want := range map[string]string{"package p\n": "pool.go", pool: "sub/pool.go", pool + take: "sub/mutants.toml"} {
		r := resolve(t, files{"pool.go": pool, "sub/pool.go": near, "sub/x.patch": header + bare, "sub/mutants.toml": head + "patch = 'x.patch'"})
		assert.Equal(t, []string{want}, r.Mutant.Files())
	}
}

func TestSpacesMatterInAPatchOfANonGoFile(t *testing.T) {
	r := resolve(t, files{"a.yaml": "a:\n  b: 1\n", "x.patch": "--- a/a.yaml\n+++ b/a.yaml\n@@ -2 +2 @@\n-b: 1\n+b: 2\n", "mutants.toml": head + "patch = 'x.patch'"})
	assert.Contains(t, r.Mutant.Named.Stale, "fits nowhere")
}

func TestPatchIsShownByItsCodeNotItsImports(t *testing.T) {
	const imports = "@@ -2 +2 @@\n-import _ \"io\"\n+import _ \"os\"\n"
	r := resolve(t, files{"pool.go": "package p\nimport _ \"io\"" + take, "x.patch": header + imports + bare, "mutants.toml": head + "patch = 'x.patch'"})
	assert.Equal(t, "if left < 0 {", r.Mutant.Before)
	assert.Contains(t, mutated(t, r, "pool.go"), `"os"`)
}

func TestPatchOfSeveralFiles(t *testing.T) {
	const sql = `diff --git "a/\303\251.sql" "b/\303\251.sql"
--- "a/\303\251.sql"
+++ "b/\303\251.sql"
@@ -1,2 +1,2 @@
--- old
+-- new
-a
\ No newline at end of file
+b
\ No newline at end of file
`
	r := resolve(t, files{"pool.go": pool, "é.sql": "-- old\na", "x.patch": header + bare + sql, "mutants.toml": head + "patch = 'x.patch'"})
	assert.Contains(t, mutated(t, r, "pool.go"), "left < -1")
	assert.Equal(t, "-- new\nb", mutated(t, r, "é.sql"))
}
