package generate

import (
	"go/ast"
	"go/token"
	"hash/maphash"
	"sort"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/recheck"
)

// A file is a source file with the indexes that are needed to generate its mutants.
type file struct {
	*load.File
	*load.Checked
	tokens []lexeme
	// prefixes[i] is the hash of the first i tokens, and powers[i] is base^i.
	prefixes, powers []uint64
	programs         map[uint64]bool
	// uses counts the uses of each variable, label and import that the compiler requires to be
	// used.
	uses    map[token.Pos]int
	ignores *Ignores
	checker *recheck.Checker
}

func newFile(source *load.File, req Request) *file {
	f := &file{File: source, Checked: source.Package.Checked(), checker: req.Checker, tokens: tokenize(source.Text)}
	f.prefixes, f.powers = []uint64{0}, []uint64{1}
	for i, t := range f.tokens {
		hash, power := extend(f.prefixes[i], f.powers[i], t)
		f.prefixes, f.powers = append(f.prefixes, hash), append(f.powers, power)
	}
	f.programs = map[uint64]bool{f.prefixes[len(f.tokens)]: true}
	f.uses = f.countUses(source.Syntax)
	f.ignores = ReadIgnores(source, req.Known, req.Warn)
	return f
}

// span returns the range of n's tokens in f.tokens.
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

// Token lists have a polynomial hash with this base. The hash of a mutated file can therefore be
// computed from the hashes of its parts, without scanning the file again.
const base = 0x9e3779b97f4a7c15

var seed = maphash.MakeSeed()

// extend adds a token to a hash. It ignores semicolons, because a dropped statement leaves one.
func extend(hash, power uint64, t lexeme) (uint64, uint64) {
	if t.kind == token.SEMICOLON {
		return hash, power
	}
	return hash + power*maphash.String(seed, t.text), power * base
}

// isNew reports whether p gives a program that differs from the original and from earlier
// proposals.
func (f *file) isNew(p *proposal) bool {
	from, to := f.span(p.path.Node())
	hash, power := f.prefixes[from], f.powers[from]
	for _, t := range p.tokens {
		hash, power = extend(hash, power, t)
	}
	hash += (f.prefixes[len(f.tokens)] - f.prefixes[to]) * power * inverse(f.powers[to])
	known := f.programs[hash]
	f.programs[hash] = true
	return !known
}

// inverse returns the multiplicative inverse of the odd number x, modulo 2^64.
func inverse(x uint64) uint64 {
	y := x
	for range 5 {
		y *= 2 - x*y // Newton's method doubles the correct bits
	}
	return y
}
