package mutants

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// checkMarks generates the mutants of source. For each comment such as
// "// noise: a → b", the mutant on that line must be of that kind. With compile
// set, the machine code of every mutant is compared first.
func checkMarks(t *testing.T, source, settings string, compile bool, kindOf func(*generate.Mutant) string) {
	dir := modtest.New(t, "-- code.go --\n"+source+"-- mutants.toml --\n"+settings)
	type change struct {
		line int
		text string
	}
	kinds := map[change]string{}
	require.NoError(t, with(t.Context(), Options{Dir: dir, Jobs: 1}, func(s *session) error {
		list, err := s.mutants(t.Context())
		if compile {
			require.NoError(t, s.compareCode(t.Context(), list))
		}
		for _, m := range list {
			before, _, _ := strings.Cut(m.Before, "//")
			text := strings.Join(strings.Fields(before+" → "+m.After), " ")
			kinds[change{strings.Count(source[:m.Edits[0].Start], "\n"), text}] = kindOf(m)
		}
		return err
	}))
	mark := regexp.MustCompile(`// (\w+): (.* →.*)`)
	require.Regexp(t, mark, source)
	for i, line := range strings.Split(source, "\n") {
		if parts := mark.FindStringSubmatch(line); parts != nil {
			assert.Equal(t, parts[1], kinds[change{i, parts[2]}], "line %d: %s", i+1, line)
		}
	}
}

func TestEachRuleForSettingAsideKeepsItsNearMisses(t *testing.T) {
	source, err := os.ReadFile("testdata/setaside/code.go")
	require.NoError(t, err)
	checkMarks(t, string(source), "", false, func(m *generate.Mutant) string {
		if kind, _, found := strings.Cut(m.SetAside, ":"); found {
			return kind
		}
		return "kept"
	})
}

func TestOnlyTheSameMachineCodeIsAProof(t *testing.T) {
	source, err := os.ReadFile("testdata/samecode/code.go")
	require.NoError(t, err)
	checkMarks(t, string(source), "", true, func(m *generate.Mutant) string {
		if m.SetAside == sameCode {
			return "same"
		}
		return "kept"
	})
}

func TestARunSetsAsideTheSameCodeAndRemembersIt(t *testing.T) {
	const code = "\uFEFFpackage a\r\n\r\nfunc Small(n uint) bool { return n&7 < 8 && n < 100 } // no newline"
	dir := modtest.New(t, `-- a_test.go --
package a

import "testing"

func TestSmall(t *testing.T) { Small(1) }
`)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.go"), []byte(code), 0o666))
	opts := Options{Dir: dir, Cache: t.TempDir(), Operators: []string{"boundary"}, Warn: func(m string) { t.Error(m) }}
	for range 2 {
		result, err := Run(t.Context(), opts)
		require.NoError(t, err)
		require.Len(t, result.Outcomes, 2)
		assert.Equal(t, sameCode, result.Outcomes[0].Reason)
		assert.Equal(t, mutant.Survived, result.Outcomes[1].Status)
	}
	require.NoError(t, with(t.Context(), opts, func(s *session) error {
		list, err := s.mutants(t.Context())
		stored := s.openCache()
		defer stored.Close()
		for i, m := range list {
			same, known := stored.SameCode(m)
			assert.True(t, known)
			assert.Equal(t, i == 0, same)
		}
		return err
	}))
}

var module = flag.String("module", "", "the directory of a module whose tests must miss all that is set aside")

func TestNoKilledMutantIsEquivalent(t *testing.T) {
	if *module == "" {
		t.Skip("skipped the real module: -module names none")
	}
	opts := Options{Dir: *module, NoCache: true, Only: Generated}
	reasons := map[string]string{}
	require.NoError(t, with(t.Context(), opts, func(s *session) error {
		list, err := s.mutants(t.Context())
		require.NoError(t, s.compareCode(t.Context(), list))
		for _, m := range list {
			if strings.HasPrefix(m.SetAside, "equivalent:") {
				reasons[m.ID] = m.SetAside
				opts.IDs = append(opts.IDs, m.ID)
			}
		}
		start := time.Now()
		s.findUnkillable(list)
		t.Logf("%d of %d mutants are equivalent; the rules took %v", len(reasons), len(list), time.Since(start))
		return err
	}))
	if len(reasons) == 0 {
		t.Skip("skipped the run: no mutant is equivalent")
	}
	result, err := Run(t.Context(), opts)
	require.NoError(t, err)
	for _, o := range result.Outcomes {
		assert.False(t, o.Status.Caught() || o.Flaky, "%s in %s: %s", o.ID, o.Func, reasons[o.ID])
	}
}

func TestOnlyAMutantThatIsAlwaysMissedIsSetAside(t *testing.T) {
	m := &generate.Mutant{SetAside: "noise: why"}
	for _, status := range []mutant.Status{mutant.Survived, mutant.NoCoverage} {
		assert.Equal(t, mutant.Verdict{Status: mutant.Ignored, Reason: "noise: why"}, setAside(m, mutant.Verdict{Status: status}))
	}
	for _, v := range []mutant.Verdict{{Status: mutant.Killed}, {Status: mutant.Pending}, {Status: mutant.Survived, Flaky: true}} {
		assert.Equal(t, v, setAside(m, v))
	}
}

func TestSettingsExcludeFunctionsAndCalls(t *testing.T) {
	const source = `package code

import "sync"

type T struct{ mu sync.Mutex }

func (*T) String() string { return "t" } // ignored: "t" → ""

func (*T) Stringer() string { return "t" } // kept: "t" → ""

func count(n int, f func() int) {}

func (t *T) Work(n int) {
	t.mu.Lock()         // kept: t.mu.Lock() →
	defer t.mu.Unlock() // ignored: defer t.mu.Unlock() →
	count(n+1, nil)     // ignored: n+1 → n-1
	count(n, func() int {
		return n * 2 // kept: n * 2 → n / 2
	})
}
`
	const settings = `exclude-funcs = ["String"]
exclude-calls = ["sync.*.Unlock", "cou*"]
`
	checkMarks(t, source, settings, false, func(m *generate.Mutant) string {
		if m.Ignored != "" {
			return "ignored"
		}
		return "kept"
	})
}
