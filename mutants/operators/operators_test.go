package operators_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var want = regexp.MustCompile("`([^`]*)`")

// Each operator has a file in testdata. A comment "want `a` `b`" gives the
// replacements of all its mutants that begin on that line.
func TestOperators(t *testing.T) {
	for _, op := range operators.All() {
		t.Run(op.Name, func(t *testing.T) {
			t.Parallel()
			assert.NotEmpty(t, op.Doc)
			result, err := mutants.List(t.Context(), mutants.Options{Dir: "testdata", Operators: []string{op.Name}})
			require.NoError(t, err)
			for _, file := range []string{op.Name + ".go", "noise.go"} {
				source, err := os.ReadFile(filepath.Join("testdata", file))
				require.NoError(t, err)
				wanted, got := map[int][]string{}, map[int][]string{}
				for i, line := range strings.Split(string(source), "\n") {
					_, comment, _ := strings.Cut(line, "// want ")
					for _, match := range want.FindAllStringSubmatch(comment, -1) {
						wanted[i+1] = append(wanted[i+1], match[1])
					}
				}
				for _, o := range result.Outcomes {
					if edit := o.Edits[0]; edit.File == file {
						line := 1 + strings.Count(string(source[:edit.Start]), "\n")
						text := regexp.MustCompile("//.*").ReplaceAllString(edit.Text, "")
						got[line] = append(got[line], strings.Join(strings.Fields(text), " "))
					}
				}
				for line := range got {
					slices.Sort(got[line])
					slices.Sort(wanted[line])
				}
				assert.Equal(t, wanted, got, file)
			}
		})
	}
}
