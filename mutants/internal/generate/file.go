package generate

import (
	"go/ast"
	"go/token"
	"hash/maphash"
	"sort"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A file is a file with the indexes that generating its mutants needs.
type file struct {
	*load.File
	*load.Checked
	tokens []lexeme
	// prefixes[i] is the hash of the first i tokens, and powers[i] is base^i.
	prefixes, powers []uint64
	programs         map[uint64]bool
	// uses counts the uses of each variable, label and import that must have one.
	uses    map[token.Pos]int
	ignores *Ignores
}

func newFile(source *load.File, req Request) *file {
	f := &file{File: source, Checked: source.Package.Checked(), tokens: tokenize(source.Text), prefixes: []uint64{0}, powers: []uint64{1}}
	for i, t := range f.tokens {
		hash, power := extend(f.prefixes[i], f.powers[i], t)
		f.prefixes, f.powers = append(f.prefixes, hash), append(f.powers, power)
	}
	f.programs = map[uint64]bool{f.prefixes[len(f.tokens)]: true}
	f.uses = f.countUses(source.Syntax)
	f.ignores = ReadIgnores(source, req.Known, req.Warn)
	return f
}

func (f *file) line(pos token.Pos) int { return f.Token.PositionFor(pos, false).Line }

// span returns the indexes of a node's first token and of the one after its last.
func (f *file) span(n ast.Node) (from, to int) {
	at := func(pos token.Pos) int {
		offset := f.Offset(pos)
		return sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].start >= offset })
	}
	return at(n.Pos()), at(n.End())
}

func (f *file) tokensOf(n ast.Node) []lexeme {
	from, to := f.span(n)
	return f.tokens[from:to]
}

// The hash of a list of tokens is a polynomial, so that of a mutated file
// follows from those of its parts, without reading the file again.
const base = 0x9e3779b97f4a7c15

var seed = maphash.MakeSeed()

// extend adds a token to a hash. A semicolon adds nothing, since a dropped
// statement leaves its own behind.
func extend(hash, power uint64, t lexeme) (uint64, uint64) {
	if t.kind == token.SEMICOLON {
		return hash, power
	}
	return hash + power*maphash.String(seed, t.text), power * base
}

// isNew reports whether no earlier proposal, nor the file itself, is the same program.
func (f *file) isNew(p *proposal) bool {
	from, to := f.span(p.node())
	hash, power := f.prefixes[from], f.powers[from]
	for _, t := range p.tokens {
		hash, power = extend(hash, power, t)
	}
	hash += (f.prefixes[len(f.tokens)] - f.prefixes[to]) * power * inverse(f.powers[to])
	known := f.programs[hash]
	f.programs[hash] = true
	return !known
}

// inverse returns the y for which x*y overflows to 1. x is odd.
func inverse(x uint64) uint64 {
	y := x
	for range 5 {
		y *= 2 - x*y // Newton's method doubles the correct bits
	}
	return y
}
