package draft

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/types"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// buildLine returns the build constraint of a test file, or "" if it needs none. The tests need
// the files of their mutants, and those that declare a name which they mention.
func (s *sheet) buildLine(tests *ast.File, tables []*table) string {
	mentioned, mutated := map[string]bool{}, map[string]bool{}
	for n := range ast.Preorder(tests) {
		if id, ok := n.(*ast.Ident); ok {
			mentioned[id.Name] = true
		}
	}
	for _, t := range tables {
		for _, r := range t.rows {
			for _, kill := range r.Kills {
				mutated[s.mutants[kill.Mutant].Edits[0].File] = true
			}
		}
	}
	var terms []constraint.Expr
	for _, tag := range s.style.tags {
		terms = append(terms, &constraint.TagExpr{Tag: tag})
	}
	for _, f := range s.files {
		if !f.IsTest() && (mutated[f.Name] || declaresAny(f, mentioned)) {
			terms = append(terms, constraintsOf(f)...)
		}
	}
	var all constraint.Expr
	seen := map[string]bool{}
	for _, term := range terms {
		if all == nil {
			all = term
		} else if !seen[term.String()] {
			all = &constraint.AndExpr{X: all, Y: term}
		}
		seen[term.String()] = true
	}
	if all == nil {
		return ""
	}
	return "//go:build " + all.String() + "\n\n"
}

// declaresAny reports whether a file declares one of the names, at the top level or as a method.
func declaresAny(f *load.File, names map[string]bool) bool {
	checked := f.Package.Checked()
	for id, obj := range checked.Info.Defs {
		_, isFunc := obj.(*types.Func)
		isMember := obj != nil && (isFunc || obj.Parent() == checked.Types.Scope())
		if isMember && names[id.Name] && f.Syntax.FileStart <= id.Pos() && id.Pos() < f.Syntax.FileEnd {
			return true
		}
	}
	return false
}

// constraintsOf returns the conditions under which a file is built, from its name and its header.
func constraintsOf(f *load.File) (terms []constraint.Expr) {
	// The name matches on no system until the tags hold the system and the architecture at its end.
	nowhere := build.Context{OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	name := path.Base(f.Name)
	stem, _, _ := strings.Cut(name, ".")
	for _, word := range slices.Backward(strings.Split(stem, "_")) {
		if matches, _ := nowhere.MatchFile("", name); matches { // OpenFile does not fail
			break
		}
		nowhere.BuildTags = append(nowhere.BuildTags, word)
		terms = slices.Insert(terms, 0, constraint.Expr(&constraint.TagExpr{Tag: word}))
	}
	header := strings.TrimPrefix(f.Text[:f.Offset(f.Syntax.Package)], "\ufeff")
	for line := range strings.Lines(header) {
		line = strings.TrimSpace(line)
		if expr, err := constraint.Parse(line); err == nil && constraint.IsGoBuild(line) {
			terms = append(terms, expr)
		}
	}
	return terms
}
