// Package delta compares two versions of Go source, the base and the head. It finds
// which declarations changed, how to undo each change, and which tests are new. It
// uses only syntax. It reads no files and has no type information.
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

// A Change matches the declarations of the base with those of the head.
type Change struct {
	base, head []*file
	// pairs are the declarations that both versions have.
	pairs []pair
	// removed are only in the base, and added are only in the head.
	removed, added []*decl
	// renamed maps the old names of declarations and fields to their new ones.
	renamed  map[string]string
	packages map[string]string
	builds   func(name, text string) bool
}

type pair struct{ base, head *decl }

// Input has the two versions to compare.
type Input struct {
	// Base and Head have the text of each Go file that differs, by name. A file
	// that was added or deleted is in only one of them.
	Base, Head map[string]string
	// ForTests reports whether a file belongs to the tests.
	ForTests func(name string) bool
	// Builds reports whether go test would compile a file. If it is nil, every file is compiled.
	Builds func(name, text string) bool
	// Packages has the names of packages by import path, as far as they are known.
	Packages map[string]string
}

// Compare pairs the declarations of the two versions.
func Compare(in Input) *Change {
	c := &Change{renamed: map[string]string{}, packages: in.Packages, builds: in.Builds}
	c.base, c.removed = parseAll(in.Base, in.ForTests)
	c.head, c.added = parseAll(in.Head, in.ForTests)

	// A name does not identify a declaration. Files for two platforms declare the
	// same names, and a file may have several init functions. So the most certain
	// matches are made first.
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
		return byTokens(d) // This finds a test that moved to another package.
	})
	return c
}

func parseAll(texts map[string]string, forTests func(string) bool) (files []*file, decls []*decl) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if f := parse(name, texts[name]); f != nil {
			f.forTests = forTests(name)
			files = append(files, f)
			decls = append(decls, f.decls...)
		}
	}
	return files, decls
}

// keys returns the names that d declares, each qualified by its receiver as the head names it.
func (c *Change) keys(d *decl) (keys []string) {
	for _, id := range d.names {
		if id.Name != "_" {
			keys = append(keys, cmp.Or(c.renamed[d.receiver], d.receiver)+"."+id.Name)
		}
	}
	return keys
}

// pairBy pairs a removed declaration with an added one if they are of the same
// kind, have the same scope and share a key. It returns the new pairs.
func (c *Change) pairBy(scope func(*decl) string, keys func(*decl) []string) (found []pair) {
	type key struct {
		scope, name string
		kind        reflect.Type
	}
	waiting, taken := map[key][]*decl{}, map[*decl]bool{}
	for _, d := range c.removed {
		for _, name := range keys(d) {
			k := key{scope(d), name, reflect.TypeOf(d.node)}
			waiting[k] = append(waiting[k], d)
		}
	}
	for _, d := range c.added {
		for _, name := range keys(d) {
			k := key{scope(d), name, reflect.TypeOf(d.node)}
			for ; len(waiting[k]) > 0 && !taken[d]; waiting[k] = waiting[k][1:] {
				if old := waiting[k][0]; !taken[old] {
					found = append(found, pair{old, d})
					taken[old], taken[d] = true, true
				}
			}
		}
	}
	isTaken := func(d *decl) bool { return taken[d] }
	c.pairs = append(c.pairs, found...)
	c.removed = slices.DeleteFunc(c.removed, isTaken)
	c.added = slices.DeleteFunc(c.added, isTaken)
	return found
}

// older returns the base's declaration of a pair, rewritten to use the head's
// names. It returns nil if the two declarations differ only in names.
func (c *Change) older(p pair) *decl {
	if p.base.tokens == p.head.tokens {
		return nil
	}
	f := parse(p.base.file.name, "package p;"+p.base.keyword()+c.withHeadNames(p))
	if f == nil || len(f.decls) != 1 || match.Equal(f.decls[0].node, p.head.node) {
		return nil
	}
	return f.decls[0]
}

var decoration = regexp.MustCompile(`^go-|[.-]go$|[./]v\d+$`)

// packageName returns the name of an imported package. It guesses from the import
// path if the head no longer imports the package.
func (c *Change) packageName(importPath string) string {
	guess := decoration.ReplaceAllString(path.Base(decoration.ReplaceAllString(importPath, "")), "")
	return cmp.Or(c.packages[importPath], strings.ReplaceAll(guess, "-", ""))
}
