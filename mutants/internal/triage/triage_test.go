package triage_test

import (
	"fmt"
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
		"1 of v < 7: no test gets here with `v == 7`",
		"1 of -1: no test makes `atoi(s)` fail",
		"1 of n > limit: it differs only with `n == limit`",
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

func TestASourceThatDoesNotParseStillGetsGaps(t *testing.T) {
	cutOff, _, _ := strings.Cut(source, "return n, nil")
	for _, text := range []string{"not Go" + source[6:], cutOff} {
		require.Len(t, rank(text,
			missed("Parse", "error", "errEmpty", "nil", ""),
			missed("Parse", "statement", "audit(n)", "", differed),
		), 2)
	}
}
