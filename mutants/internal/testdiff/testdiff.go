// Package testdiff finds the tests that a change may have weakened.
package testdiff

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
)

// A Diff says which old tests of a package may no longer catch what they did.
type Diff struct {
	// Tests is the set of tests that were edited or removed.
	Tests map[string]bool
	// All is set if the change can affect any test, as an edited helper can.
	All bool
}

// Affects reports whether the change may have weakened the named test.
func (d Diff) Affects(test string) bool { return d.All || d.Tests[test] }

// Empty reports whether the change can have weakened no test. That is so if it
// only adds tests, moves them between files, or changes the layout.
func (d Diff) Empty() bool { return !d.All && len(d.Tests) == 0 }

// Compare takes the old and the new texts of the changed test files of a package.
func Compare(oldFiles, newFiles []string) Diff {
	before, after := declarations(oldFiles), declarations(newFiles)
	d := Diff{Tests: map[string]bool{}}
	for text, name := range before {
		if _, kept := after[text]; kept {
			continue
		}
		if name != "TestMain" && testName.MatchString(name) {
			d.Tests[name] = true
		} else {
			d.All = true
		}
	}
	for text, name := range after {
		// A new function with one of these names runs before every test.
		if _, existed := before[text]; !existed && (name == "TestMain" || name == "init") {
			d.All = true
		}
	}
	return d
}

var testName = regexp.MustCompile(`^(Test|Fuzz|Example|Benchmark)($|\P{Ll})`)

// declarations maps the text of each top-level declaration, except for imports,
// to the name of the function that it declares, if any. The text has its spacing
// normalized. It keeps inner comments, because they hold the output of examples.
func declarations(files []string) map[string]string {
	decls := map[string]string{}
	for _, text := range files {
		file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			name := ""
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
				continue
			} else if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				name = fn.Name.Name
			}
			start := int(decl.Pos() - file.FileStart)
			end := max(start, min(int(decl.End()-file.FileStart), len(text))) // the file may have syntax errors
			decls[strings.Join(strings.Fields(text[start:end]), " ")] = name
		}
	}
	return decls
}
