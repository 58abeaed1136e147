package search

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The functions below are woven by hand. Mutant n is variant 1 of switch point n.
var (
	states    [6]int8
	seen      [6]uint64
	stepsLeft [1]int64
	onLimit   func(bool)
	errEmpty  = errors.New("empty")
)

const (
	longName = iota
	wrongWording
	secondPush
	byChance
	equivalent
	endless
)

func on(point int) bool {
	if states[point] < 0 {
		seen[point] |= 1
	}
	return states[point] > 0
}

func check(name string) (int, error) {
	switch {
	case name == "" && on(wrongWording):
		return 0, errors.Join(errEmpty, errors.New("other words"))
	case name == "":
		return 0, errEmpty
	case on(longName) && strings.Contains(name, "\t"):
		return 2, nil
	}
	on(equivalent)
	return 1, nil
}

type Stack struct{ items []int }

func (s *Stack) Push(n int) {
	if len(s.items) == 0 || !on(secondPush) {
		s.items = append(s.items, n)
	}
}

func (s *Stack) Len() int { return len(s.items) }

// Pop must not be used to look at a stack.
func (s *Stack) Pop() int {
	n := len(s.items)
	s.items = s.items[:max(n-1, 0)]
	return n
}

func anyKey() (key int) {
	for key = range map[int]bool{1: true, 2: true, 3: true, 4: true} {
		break
	}
	if on(byChance) {
		key += 10
	}
	return key
}

func halve(n int) (rounds int) {
	for ; n != 1 || on(endless); n /= 2 {
		if stepsLeft[0]--; stepsLeft[0] < 0 {
			onLimit(true)
		}
		rounds++
	}
	return rounds
}

func first(text string) byte { return text[0] }

func newAPI(t *testing.T) *API {
	api := &API{
		Dir: t.TempDir(), State: states[:], Sentinels: []Object{{"ErrEmpty", errEmpty}},
		Attach: func(overLimit func(bool)) ([]uint64, []int64) {
			onLimit = overLimit
			return seen[:], stepsLeft[:]
		},
		Funcs: []Func{
			{Name: "Check", Call: "Check", Value: check, Params: []string{"name"}},
			{Name: "Stack.Push", Call: "Push", Value: (*Stack).Push, Params: []string{"s", "n"}, Method: true},
			{Name: "Stack.Pop", Call: "Pop", Value: (*Stack).Pop, Params: []string{"s"}, Method: true},
			{Name: "Stack.Len", Call: "Len", Value: (*Stack).Len, Params: []string{"s"}, Method: true},
			{Name: "AnyKey", Call: "AnyKey", Value: anyKey},
			{Name: "Halve", Call: "Halve", Value: halve, Params: []string{"n"}},
			{Name: "First", Call: "First", Value: first, Params: []string{"text"}},
			{Name: "Wait", Call: "Wait", Value: func(chan int) {}, Params: []string{"c"}},
		},
	}
	job := Job{Seed: 1, Deadline: time.Now().Add(time.Hour), Examples: [][]byte{[]byte("a rather long name")}}
	job.Finish = job.Deadline
	for point, name := range []string{"Check", "Check", "Stack.Push", "AnyKey", "Check", "Halve"} {
		job.Mutants = append(job.Mutants, Mutant{name, []Setting{{Point: point, Variant: 1}}})
	}
	require.NoError(t, store(api.Dir, JobFile, job))
	return api
}

func reportOf(t *testing.T, api *API) (r Report) {
	defer func() { searching = false }()
	require.NoError(t, Main(api))
	require.NoError(t, load(api.Dir, ReportFile, &r))
	return r
}

func killerOf(t *testing.T, r Report, mutant int) Case {
	i := slices.IndexFunc(r.Cases, func(c Case) bool {
		return slices.ContainsFunc(c.Kills, func(k Kill) bool { return k.Mutant == mutant })
	})
	require.GreaterOrEqual(t, i, 0, "no case kills mutant %d", mutant)
	return r.Cases[i]
}

func TestSearchFindsSmallSteadyKillers(t *testing.T) {
	r := reportOf(t, newAPI(t))
	assert.Equal(t, []Progress{Visible, Differed, Visible, Differed, Differed, Visible}, r.Progress,
		"wording, chance and equivalent code must kill nothing")
	assert.Equal(t, `"\t"`, killerOf(t, r, longName).Inputs[0].Value)
	assert.Equal(t, "no end", killerOf(t, r, endless).Kills[0].Gives)

	pushes := killerOf(t, r, secondPush)
	assert.Equal(t, "s.Push(tt.n2)", pushes.Call)
	require.Len(t, pushes.Checks, 1)
	assert.Equal(t, "s.Len()", pushes.Checks[0].Expr)
	assert.Equal(t, "2", pushes.Checks[0].Want.Value)

	assert.Equal(t, map[string]string{"Wait": "chan int"}, r.Uncallable)
	require.Len(t, r.Findings, 2)
	assert.Contains(t, r.Findings[0].Problem, "still in a loop")
	assert.Equal(t, "0", r.Findings[0].Inputs[0].Value)
	assert.Contains(t, r.Findings[1].Problem, "index out of range")
	assert.Equal(t, `""`, r.Findings[1].Inputs[0].Value)

	assert.Equal(t, r, reportOf(t, newAPI(t)), "the same seed gives the same report")
}

func TestSearchBlamesTheMutantThatEndedTheLastProcess(t *testing.T) {
	api := newAPI(t)
	journal, _, err := openJournal(api.Dir)
	require.NoError(t, err)
	c := newCatalog(api)
	journal.note(&input{Call: &value{Form: call, Parts: []*value{{Type: c.index[stringType], Text: []byte("x")}}}}, equivalent)
	require.NoError(t, journal.file.Close())

	kills := killerOf(t, reportOf(t, api), equivalent).Kills
	assert.Contains(t, kills, Kill{Mutant: equivalent, Gives: "a crash or a hang", Instead: kills[0].Instead})
}

func TestATreeShrinksToOneOfItsBranches(t *testing.T) {
	type Tree struct{ Left, Right *Tree }
	c := newCatalog(&API{Funcs: []Func{{Value: func(*Tree) {}}}})
	node := func(left, right *value) *value {
		fields := &value{Form: composite, Type: c.index[reflect.TypeFor[Tree]()], Parts: []*value{left, right}}
		return &value{Form: composite, Type: c.index[reflect.TypeFor[*Tree]()], Parts: []*value{fields}}
	}
	branch := node(node(nil, nil), node(nil, nil))
	whole := &input{Call: &value{Form: call, Parts: []*value{node(nil, branch)}}}
	assert.Contains(t, slices.Collect(c.simpler(whole)), &input{Call: &value{Form: call, Parts: []*value{branch}}})
}

func TestRecordKeepsTheCallsOfTests(t *testing.T) {
	api := newAPI(t)
	Declare(api)
	defer func() { recorder.catalog = nil }()
	Record(0, strings.Repeat("ab", 3))
	Record(7, make(chan int))
	inputs := recorded(api.Dir)
	require.Len(t, inputs, 1)
	script, _ := newCatalog(api).script(inputs[0])
	assert.Equal(t, `"ababab"`, script.Inputs[0].Value)

	require.NoError(t, os.WriteFile(filepath.Join(api.Dir, recordsFile), []byte(`{"Call":{"Fo`), 0o600))
	assert.Empty(t, recorded(api.Dir), "a test may be killed in the middle of a record")
}
