package draft

import (
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

const header = `// These tests were drafted by mutate. They record what the code does today, which
// may be a bug: check each expected result before you keep it.

`

// A sheet holds what is needed to write the test file of one package.
type sheet struct {
	style style
	// imports maps the name of each package that the tests may use to its path.
	imports map[string]string
	// mutants are those that the cases refer to.
	mutants []*generate.Mutant
	// files are those of the package.
	files []*load.File
}

// render returns the formatted source of a test file.
func (s *sheet) render(tables []*table) (string, error) {
	clause := "package " + s.style.name
	if s.style.outer {
		clause += "_test"
	}
	var body strings.Builder
	for _, t := range tables {
		body.WriteString(s.style.test(t))
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", clause+"\n"+body.String(), 0)
	if err != nil {
		return "", err
	}
	var standard, others []string
	for _, name := range file.Unresolved {
		importPath, ok := s.imports[name.Name]
		if !ok {
			continue
		}
		spec := strconv.Quote(importPath) + "\n"
		if first, _, _ := strings.Cut(importPath, "/"); strings.Contains(first, ".") || name.Name == s.style.name {
			if path.Base(importPath) != name.Name && !strings.Contains(importPath, "/"+name.Name+"/v") {
				spec = name.Name + " " + spec
			}
			others = append(others, spec)
		} else {
			standard = append(standard, spec)
		}
	}
	list := func(specs []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(specs))), "")
	}
	imports := list(standard) + "\n" + list(others)
	if strings.Count(imports, `"`) > 2 {
		imports = "(\n" + imports + ")"
	}
	clause = s.buildLine(file, tables) + clause
	text, err := format.Source(fmt.Appendf(nil, "%s%s\n\nimport %s\n%s", header, clause, imports, body.String()))
	return string(text), err
}
