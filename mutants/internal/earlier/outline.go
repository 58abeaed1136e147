package earlier

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// An Outline lists the parts that a suite is built from: the packages that it links,
// and the imports and declarations of its test files.
type Outline struct {
	suite *load.Suite
	parts []part
}

type part struct {
	hash string
	// inert is set if adding the part changes nothing until new code uses it.
	inert bool
	// decl is the declaration, unless the part is a package or an import.
	decl load.Decl
}

// NewOutline returns the outline of a suite. withoutTests returns a hash of all that a
// package is built from, apart from its test files.
func NewOutline(s *load.Suite, withoutTests func(*packages.Package) string) *Outline {
	o := &Outline{suite: s}
	o.addPackages(withoutTests)
	byName := func(a, b *load.File) int { return strings.Compare(a.Name, b.Name) }
	for _, f := range slices.SortedFunc(maps.Keys(s.Files), byName) {
		if f.IsTest() {
			o.addFile(f)
		}
	}
	return o
}

func (o *Outline) add(inert bool, decl load.Decl, text ...string) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", text))
	o.parts = append(o.parts, part{hex.EncodeToString(sum[:16]), inert, decl})
}

func (o *Outline) addPackages(withoutTests func(*packages.Package) string) {
	// A package that the package under test comes to import is initialized before it.
	imported := map[*packages.Package]bool{}
	for _, pkg := range o.suite.Deps {
		if pkg.PkgPath == o.suite.Package {
			for dep := range packages.Postorder([]*packages.Package{pkg}) {
				imported[dep] = dep.Module != nil
			}
		}
	}
	byPath := func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) }
	for _, pkg := range slices.SortedFunc(slices.Values(o.suite.Deps), byPath) {
		inert := isInertPackage(pkg) || pkg.PkgPath == o.suite.Package+"_test"
		o.add(inert, load.Decl{}, pkg.PkgPath, withoutTests(pkg), fmt.Sprint(imported[pkg]))
	}
}

func (o *Outline) addFile(f *load.File) {
	file := fmt.Sprint(f.Name, " ", f.Syntax.Name.Name, " ", f.Syntax.GoVersion)
	for _, spec := range f.Syntax.Imports {
		o.add(isInertImport(f, spec), load.Decl{}, file, f.Source(spec))
	}
	// A directive counts as part of the declaration that it is in, or that follows it.
	pending := directives(f.Syntax)
	takeBefore := func(end token.Pos) (text string) {
		for ; len(pending) > 0 && pending[0].Pos() < end; pending = pending[1:] {
			text += pending[0].Text + "\n"
		}
		return text
	}
	for i, decl := range f.Syntax.Decls {
		if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.IMPORT {
			directed := takeBefore(decl.End())
			o.add(directed == "" && isInertDecl(f, decl), load.Decl{File: f, Index: i}, file, directed, f.Source(decl))
		}
	}
	if rest := takeBefore(f.Syntax.FileEnd); rest != "" {
		o.add(false, load.Decl{}, file, rest)
	}
}

// directives returns the comments that can change what a file compiles to.
func directives(f *ast.File) (found []*ast.Comment) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			word, _, _ := strings.Cut(c.Text[len("//"):], " ")
			if word == "line" || strings.HasPrefix(word, "go:") && word != "go:build" && word != "go:generate" {
				found = append(found, c)
			}
		}
	}
	return found
}

// Hashes returns the form in which the outline is stored.
func (o *Outline) Hashes() []string {
	hashes := make([]string, len(o.parts))
	for i, p := range o.parts {
		hashes[i] = p.hash
	}
	return hashes
}

// Since returns what the suite has gained since it had the given hashes. It returns
// false if anything was changed, moved or removed, or if an addition could affect a run
// of the old tests alone.
func (o *Outline) Since(hashes []string) (Additions, bool) {
	added := map[load.Decl]bool{}
	gained := len(o.parts) > len(hashes)
	for _, p := range o.parts {
		switch {
		case len(hashes) > 0 && p.hash == hashes[0]:
			hashes = hashes[1:]
		case !p.inert:
			return Additions{}, false
		case p.decl.File != nil:
			added[p.decl] = true
		}
	}
	if len(hashes) > 0 || extendsOldType(added) {
		return Additions{}, false
	}
	additions := Additions{Any: gained}
	names := map[string]int{}
	for _, test := range o.suite.Tests {
		names[test.Name]++
	}
	for test, decl := range o.suite.Decls {
		if !added[decl] {
			continue
		}
		if names[o.suite.Tests[test].Name] > 1 {
			return Additions{}, false // the other test of that name cannot run without it
		}
		additions.Tests = append(additions.Tests, test)
	}
	return additions, true
}
