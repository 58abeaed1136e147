// Package delta compares two versions of Go source by their syntax: which
// declarations changed, how to undo each, and which tests are new. It knows of
// neither files on disk nor types.
package delta

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
)

// A Change is what became of the declarations in some files.
type Change struct {
	base, head []*file
	// pairs are declarations that both sides have. gone are only in the base,
	// and fresh only in the head.
	pairs       []pair
	gone, fresh []*decl
	// renamed maps the old names of declarations and fields to their new ones.
	renamed  map[string]string
	packages map[string]string
	builds   func(name, text string) bool
}

type pair struct{ base, head *decl }

// Input is the two sides of a change.
type Input struct {
	// Base and Head have the Go files that differ, by name. A side lacks those
	// that it does not have.
	Base, Head map[string]string
	// ForTests reports whether a file belongs to the tests.
	ForTests func(name string) bool
	// Builds reports whether go test would compile a file. If it is nil, every file is compiled.
	Builds func(name, text string) bool
	// Packages has the names of packages by import path, as far as they are known.
	Packages map[string]string
}

// Compare pairs the declarations of the two sides.
func Compare(in Input) *Change {
	c := &Change{renamed: map[string]string{}, packages: in.Packages, builds: in.Builds}
	c.base, c.gone = parseAll(in.Base, in.ForTests)
	c.head, c.fresh = parseAll(in.Head, in.ForTests)

	// Files for two platforms declare the same names, and any file may have
	// several init functions, so the surest pairs are taken first.
	inFile := func(d *decl) string { return d.file.name }
	inPackage := func(d *decl) string {
		if d.forTests {
			return d.dir() + " tests"
		}
		return d.dir() + " package " + d.syntax.Name.Name
	}
	byTokens := func(d *decl) []string { return []string{d.tokens} }
	c.pairBy(inFile, byTokens)
	c.pairBy(inPackage, byTokens)
	c.pairBy(inFile, c.keys)
	c.pairBy(inPackage, c.keys)
	c.findRenames(inPackage)
	c.pairBy(inPackage, c.keys)
	c.pairBy(func(*decl) string { return "" }, func(d *decl) []string {
		if !d.forTests {
			return nil
		}
		return byTokens(d) // a test that moved to another package
	})
	return c
}

func parseAll(texts map[string]string, forTests func(string) bool) (files []*file, decls []*decl) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if f := parse(name, texts[name]); f != nil {
			f.forTests = forTests(name)
			files, decls = append(files, f), append(decls, f.decls...)
		}
	}
	return files, decls
}

// keys are the names by which d is known in the head.
func (c *Change) keys(d *decl) (keys []string) {
	for _, id := range d.names {
		if id.Name != "_" {
			keys = append(keys, cmp.Or(c.renamed[d.receiver], d.receiver)+"."+id.Name)
		}
	}
	return keys
}

// pairBy pairs what is left where it is of one kind, in one scope, and shares a key.
func (c *Change) pairBy(scope func(*decl) string, keys func(*decl) []string) (found []pair) {
	type key struct {
		scope, name string
		kind        reflect.Type
	}
	waiting, taken := map[key][]*decl{}, map[*decl]bool{}
	for _, d := range c.gone {
		for _, name := range keys(d) {
			k := key{scope(d), name, reflect.TypeOf(d.node)}
			waiting[k] = append(waiting[k], d)
		}
	}
	for _, d := range c.fresh {
		for _, name := range keys(d) {
			k := key{scope(d), name, reflect.TypeOf(d.node)}
			for ; len(waiting[k]) > 0 && !taken[d]; waiting[k] = waiting[k][1:] {
				if old := waiting[k][0]; !taken[old] {
					found, taken[old], taken[d] = append(found, pair{old, d}), true, true
				}
			}
		}
	}
	isTaken := func(d *decl) bool { return taken[d] }
	c.pairs, c.gone, c.fresh = append(c.pairs, found...), slices.DeleteFunc(c.gone, isTaken), slices.DeleteFunc(c.fresh, isTaken)
	return found
}

// older returns the base's side of a pair with the head's names, or nil if the
// two are then the same code.
func (c *Change) older(p pair) *decl {
	if p.base.tokens == p.head.tokens {
		return nil
	}
	f := parse(p.base.file.name, "package p;"+p.base.keyword()+c.retold(p))
	if f == nil || len(f.decls) != 1 || match.Equal(f.decls[0].node, p.head.node) {
		return nil
	}
	return f.decls[0]
}

var decoration = regexp.MustCompile(`^go-|[.-]go$|[./]v\d+$`)

// packageName guesses for a package that the head no longer imports.
func (c *Change) packageName(importPath string) string {
	guess := decoration.ReplaceAllString(path.Base(decoration.ReplaceAllString(importPath, "")), "")
	return cmp.Or(c.packages[importPath], strings.ReplaceAll(guess, "-", ""))
}
