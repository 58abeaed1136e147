// Package mutant holds the plain values that pass through a mutation run: a
// [Mutant], its [Verdict], and the [Result] of the whole run.
package mutant

import (
	"cmp"
	"slices"
	"strings"
)

// Names in [Mutant.Operator] for mutants that no operator generated.
const (
	// NamedOperator is the operator of every mutant from a mutants.toml.
	NamedOperator = "named"
	// RevertOperator is the operator of a mutant that undoes part of a change.
	RevertOperator = "revert"
)

// A Mutant is one bug, put into the source on purpose.
type Mutant struct {
	// ID is a named mutant's name, or a short hash that does not depend on
	// line numbers, other functions or the working directory.
	ID       string
	Operator string
	// Func is the enclosing declaration, as "Fee" or "Ledger.Refund".
	Func string
	// Edits are the changes to the source. They do not overlap. Reports show the
	// mutant at its first edit. A stale named mutant has a single empty edit,
	// which is at its entry in mutants.toml.
	Edits []Edit
	// Before and After are the first edit as a person should read it, without
	// the code that is there only to keep the program compiling. After is
	// empty when code is dropped.
	Before, After string
	// Named is nil for a generated mutant.
	Named *Named
}

// Named holds a mutant's entry in mutants.toml, apart from its edits.
type Named struct {
	// File and Line locate the entry.
	File string
	Line int
	Why  string
	// KilledBy lists the tests that must each fail.
	KilledBy []string
	// Command is run in place of go test, in the directory of File.
	Command []string
	// Suites names configured suites, which are tried in order until one fails.
	Suites []string
	// Survives marks a known gap: the gate fails once the mutant is killed.
	Survives bool
	// Stale, if not empty, says why the entry no longer fits the source. Its
	// first line is the cause. Further lines show the most similar code.
	Stale string
}

// An Edit replaces the bytes from Start up to End of a file with Text.
type Edit struct {
	// File has forward slashes and starts at the module or workspace root.
	File       string
	Start, End int
	Text       string
}

// Apply returns source, the text of file, with the mutant's edits to that file.
func (m Mutant) Apply(file, source string) string {
	edits := slices.SortedStableFunc(slices.Values(m.Edits), func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.File == file {
			out.WriteString(source[done:e.Start])
			out.WriteString(e.Text)
			done = e.End
		}
	}
	out.WriteString(source[done:])
	return out.String()
}

// Files returns the files that the mutant edits, sorted.
func (m Mutant) Files() []string {
	var files []string
	for _, e := range m.Edits {
		files = append(files, e.File)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Generated reports whether an operator or a rule made the mutant. Only such
// mutants count in the score and in a baseline.
func (m Mutant) Generated() bool { return m.Named == nil && m.Operator != RevertOperator }

// Compare orders mutants by the file and the position of their first edits, and
// then by ID. Mutants without edits come first.
func Compare(a, b Mutant) int {
	x, y := a.firstEdit(), b.firstEdit()
	return cmp.Or(
		cmp.Compare(x.File, y.File),
		cmp.Compare(x.Start, y.Start),
		cmp.Compare(x.End, y.End),
		cmp.Compare(a.ID, b.ID),
	)
}

func (m Mutant) firstEdit() Edit {
	if len(m.Edits) == 0 {
		return Edit{}
	}
	return m.Edits[0]
}
