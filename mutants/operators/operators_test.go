package operators_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var want = regexp.MustCompile("`([^`]*)`")

// Each operator has a file in testdata. A comment "want `a` `b`" gives the
// replacements of all its mutants that begin on that line.
func TestOperators(t *testing.T) {
	program := modtest.Load(t, "testdata")
	assert.Len(t, operators.All(), len(program.Files)-1, "each file but noise.go has its operator")
	for _, op := range operators.All() {
		t.Run(op.Name, func(t *testing.T) {
			assert.NotEmpty(t, op.Doc)
			mutants := modtest.Generate(t, program, modtest.Request(op))
			for _, file := range []string{op.Name + ".go", "noise.go"} {
				source := program.Files[file].Text
				wanted, got := map[int][]string{}, map[int][]string{}
				for i, line := range strings.Split(source, "\n") {
					_, comment, _ := strings.Cut(line, "// want ")
					for _, match := range want.FindAllStringSubmatch(comment, -1) {
						wanted[i+1] = append(wanted[i+1], match[1])
					}
				}
				for _, m := range mutants {
					if edit := m.Edits[0]; edit.File == file {
						line := 1 + strings.Count(source[:edit.Start], "\n")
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
