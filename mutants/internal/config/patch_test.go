package config_test

import (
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
