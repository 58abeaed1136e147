package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
)

func diffOf(file string) string {
	return "diff --git a/" + file + " b/" + file + "\n--- a/" + file + "\n+++ b/" + file + "\n@@ -1 +1 @@\n-a\n+b\n"
}

func readPatch(t *testing.T, text string) ([]config.FilePatch, error) {
	root := tree(t, files{"m/pkg/p": text, "m/pkg/a.go": "", "m/a.go": "", "a.go": "", "m/b.go": "", "m/pkg/sub/a.go": "", "m/pkg/b.go/file": ""})
	return config.Entry{Name: "m", Patch: "p", Dir: "m/pkg", Module: "m"}.ReadPatch(root)
}

func TestANameInAPatchMeansTheNearestFileFirst(t *testing.T) {
	for name, want := range map[string][]string{
		"a.go":              {"m/pkg/a.go", "m/a.go", "a.go"},
		"b.go":              {"m/b.go"},
		"sub/a.go":          {"m/pkg/sub/a.go"},
		"m/pkg/a.go":        {"m/pkg/a.go"},
		"around/m/pkg/a.go": {"m/pkg/a.go"},
		"gone.go":           nil,
	} {
		patches, err := readPatch(t, diffOf(name))
		require.NoError(t, err)
		require.Len(t, patches, 1)
		assert.Equal(t, want, patches[0].Files, name)
	}
}

func TestNoPartOfAPatchIsLost(t *testing.T) {
	const mode = "diff --git a/x b/x\nold mode 100644\nnew mode 100755\n"
	patches, err := readPatch(t, "Subject: why\n\n"+diffOf("a.go")+mode+diffOf("b.go")+"-- \n2.43.0\n\n")
	require.NoError(t, err)
	require.Len(t, patches, 2)
	assert.Equal(t, "b.go", patches[1].Name)
	assert.Equal(t, "-a\n+b\n", string(patches[1].Hunks[0].Body))

	const header = "diff --git a/x b/y\n"
	for text, want := range map[string]string{
		mode:                                  "no hunk",
		"--- a/a.go\n+++ b/a.go\n@@ broken\n": "is broken",
		"--- a/a.go\n+++ /a.go\n@@ -1 +1 @@\n-a\n+b\n":                                     "leaves the module",
		diffOf("a.go") + "diff --git a/x b/x\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n": "adds, removes or renames",
		diffOf("a.go") + header + "similarity index 100%\nrename from x\nrename to y\n":    "adds, removes or renames",
		diffOf("a.go") + header + "similarity index 100%\ncopy from x\ncopy to y\n":        "adds, removes or renames",
		diffOf("a.go") + header + "index 1..2 100644\nBinary files a/x and b/y differ\n":   "a binary one",
		diffOf("a.go") + header + "index 1..2 100644\nGIT binary patch\nliteral 0\n":       "a binary one",
	} {
		_, err := readPatch(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAHunkEndsWhereItsCountsEnd(t *testing.T) {
	const header = "--- a/a.go\n+++ b/a.go\n"
	bodies := func(text string) (all []string) {
		patches, err := readPatch(t, text)
		require.NoError(t, err, text)
		for _, p := range patches {
			for _, hunk := range p.Hunks {
				all = append(all, string(hunk.Body))
			}
		}
		return all
	}
	for _, prose := range []string{
		"-- \nAnn\nPayments team\n\n", "\nSeen in March.\n", "- seen in March\n- fixed\n", "+1\n", " indented\n", "```\n", "---\nNotes\n",
		"\nFrom 1a2b\nSubject: next\n---\n a.go | 2 +-\n\n", "diff --git is how\n",
	} {
		text := header + "@@ -1,3 +1,3 @@\n x\n-a\n+b\n y\n" + prose + "@@ -9,0 +10 @@\n+c\n" + prose + diffOf("b.go") + prose
		assert.Equal(t, []string{" x\n-a\n+b\n y\n", "+c\n", "-a\n+b\n"}, bodies(text), prose)
	}
	// A hunk that was edited by hand keeps all its lines.
	for _, body := range []string{" x\n-a\n+b\n+more\n y\n", " x\n-a\n y\n"} {
		assert.Equal(t, []string{body}, bodies(header+"@@ -1,3 +1,3 @@\n"+body+"-- \n2.43.0\n"))
	}
}

func TestAnUnreadablePatchIsRefusedWithItsCause(t *testing.T) {
	wide := strings.Join(strings.Split(diffOf("a.go"), ""), "\x00")
	for text, want := range map[string]string{
		"\xff\xfe" + wide + "\x00":                     "UTF-16",
		strings.ReplaceAll(diffOf("a.go"), "\n", "\r"): "carriage return",
		"\x00" + wide: "UTF-16",
		"\x1b[1m" + strings.ReplaceAll(diffOf("a.go"), "\n", "\x1b[m\n\x1b[1m"): "--no-color",
	} {
		_, err := readPatch(t, text)
		assert.ErrorContains(t, err, want)
	}
	_, err := readPatch(t, "\x1b[31mFAIL\x1b[m was in the log.\n"+diffOf("a.go"))
	assert.NoError(t, err)
}
