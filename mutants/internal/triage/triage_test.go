package triage_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const source = `package p

func Parse(s string) (int, error) {
	if s == "" && strict {
		return 0, errEmpty
	}
	n, err := atoi(s)
	if err != nil {
		return -1, err
	}
	low = n
	high = n
	audit(n)
	if n > limit {
		count++
	}
	return n, nil
}

func Unused(a int) int {
	b := a + 1
	if b > 2 {
		return 3
	}
	return b
}

func private(list []int) (found bool) {
	for _, v := range list {
		if v < 7 {
			found = true
			break
		}
	}
	return found
}

func sign(x int) int {
	if x != 0 {
		return 1
	} else {
		return 404
	}
}
`

const (
	same     = "no test made it differ from the original"
	differed = "it differed and no test noticed"
)

// missed returns a mutant of the first occurrence of before. An empty reason stands
// for NoCoverage.
func missed(fn, operator, before, after, reason string) mutant.Outcome {
	start := strings.Index(source, before)
	var o mutant.Outcome
	o.Mutant = mutant.Mutant{ID: before, Func: fn, Operator: operator, Before: before, After: after}
	o.Edits = []mutant.Edit{{File: "p.go", Start: start, End: start + len(before), Text: after}}
	o.Verdict = mutant.Verdict{Status: mutant.Survived, Reason: reason}
	if reason == "" {
		o.Status = mutant.NoCoverage
	}
	return o
}

// rank returns a line for each gap, with its size, its leading mutant and its advice.
func rank(text string, outcomes ...mutant.Outcome) (lines []string) {
	r := &mutant.Result{Sources: map[string]string{"p.go": text}, Outcomes: outcomes}
	triage.Rank(r)
	for _, gap := range r.Gaps() {
		lines = append(lines, fmt.Sprintf("%d of %s: %s", len(gap.Mutants), gap.Mutants[0].ID, gap.Advice))
	}
	return lines
}

func TestGapsAreFoldedRankedAndAdvised(t *testing.T) {
	assert.Equal(t, []string{
		"3 of a + 1: no test calls `Unused`",
		"2 of errEmpty: no test gets here with `s == \"\" && strict` true",
		"2 of low = n: in every test, `low` already has this value",
		"1 of -1: no test makes `atoi(s)` fail",
		"1 of n > limit: it differs only with `n == limit`",
		"1 of v < 7: no test gets here with `v == 7`",
		"1 of break: ",
	}, rank(source,
		missed("Parse", "logic", `s == "" && strict`, `s == ""`, same),
		missed("Parse", "error", "errEmpty", "nil", ""),
		missed("Parse", "literal", "-1", "0", ""),
		missed("Parse", "statement", "low = n", "", same),
		missed("Parse", "statement", "high = n", "", same),
		missed("Parse", "boundary", "n > limit", "n >= limit", differed),
		missed("Unused", "arithmetic", "a + 1", "a - 1", ""),
		missed("Unused", "negate", "b > 2", "b <= 2", ""),
		missed("Unused", "literal", "3", "4", ""),
		missed("private", "boundary", "v < 7", "v <= 7", same),
		missed("private", "loop", "break", "continue", differed),
	))
}

func TestAdviceClaimsOnlyWhatTheRunHasShown(t *testing.T) {
	for want, o := range map[string]mutant.Outcome{
		"":                                    missed("Parse", "statement", "audit(n)", "", differed),
		"no test reaches `strict`":            missed("Parse", "negate", "strict", "!strict", ""),
		"no test gets here with `b > 2` true": missed("Unused", "literal", "3", "4", ""),
		"every test leaves this block before it gets here":           missed("Parse", "statement", "audit(n)", "", ""),
		"no test gets here with `strict` true and `s == \"\"` false": missed("Parse", "logic", `s == "" && strict`, "strict", same),
	} {
		assert.Equal(t, []string{"1 of " + o.ID + ": " + want}, rank(source, o))
	}
}

func TestALoopDoesNotSplitAFunctionThatNoTestCalls(t *testing.T) {
	assert.Equal(t, []string{"2 of v < 7: no test calls `private`"}, rank(source,
		missed("private", "negate", "v < 7", "v >= 7", ""), missed("private", "return", "return found", "return false", "")))
}

func TestAConditionJoinsAnElseBranchThatNoTestReaches(t *testing.T) {
	assert.Equal(t, []string{"2 of 404: no test gets here with `x != 0` false"}, rank(source,
		missed("sign", "literal", "x != 0", "x != 1", same), missed("sign", "literal", "404", "405", "")))
}

func TestANegatedConditionJoinsItsOnlyStatement(t *testing.T) {
	dropped := missed("Parse", "statement", "count++", "", differed)
	assert.Len(t, rank(source, missed("Parse", "negate", "n > limit", "n <= limit", differed), dropped), 1)
	assert.Len(t, rank(source, missed("Parse", "boundary", "n > limit", "n >= limit", same), dropped), 2)
}

func TestHelpersOfTestsAndFurtherUncalledFunctionsComeLater(t *testing.T) {
	order := func(sources map[string]string) (files string) {
		r := &mutant.Result{Sources: sources}
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			o := missed("F", "return", "x + y", "0", "")
			if strings.Contains(sources[name], "if") {
				o = missed("F", "arithmetic", "x + y", "x - y", differed)
			}
			start := strings.Index(sources[name], o.Before)
			o.Edits = []mutant.Edit{{File: name, Start: start, End: start + len(o.Before)}}
			r.Outcomes = append(r.Outcomes, o)
		}
		triage.Rank(r)
		for _, gap := range r.Gaps() {
			files += gap.Mutants[0].Edits[0].File
		}
		return files
	}
	const uncalled, survivor = "func F() int { return x + y }", "package p; func F() { if x + y > 0 { g() } }"
	const plain = "package p; " + uncalled
	assert.Equal(t, "ab", order(map[string]string{"a": `package p; import "fmt"; ` + uncalled, "b": survivor}))
	assert.Equal(t, "ba", order(map[string]string{"a": `package p; import "testing"; ` + uncalled, "b": survivor}))
	assert.Equal(t, "abfcde", order(map[string]string{"a": plain, "b": plain, "c": plain, "d": plain, "e": plain, "f": survivor}))
}

func TestASourceThatDoesNotParseStillGetsGaps(t *testing.T) {
	cutOff, _, _ := strings.Cut(source, "return n, nil")
	for _, text := range []string{"not Go" + source[6:], cutOff} {
		require.Len(t, rank(text,
			missed("Parse", "error", "errEmpty", "nil", ""),
			missed("Parse", "statement", "audit(n)", "", differed),
		), 2)
	}
}
